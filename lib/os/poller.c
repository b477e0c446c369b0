#include "os/poller.h"

#include <sys/epoll.h>

int sy_poller_new(void)
{
    return epoll_create1(EPOLL_CLOEXEC);
}

bool sy_poller_change(int poller, int fd, unsigned from, unsigned to)
{
    if (from == to)
        return true;
    struct epoll_event event = {
        .events = (to & SY_READABLE ? EPOLLIN : 0U) | (to & SY_WRITABLE ? EPOLLOUT : 0U),
        .data.fd = fd,
    };
    const int change = to ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;
    return epoll_ctl(poller, from ? change : EPOLL_CTL_ADD, fd, &event) == 0;
}

size_t sy_poller_wait(int poller, struct sy_ready ready[SY_POLL_BATCH], int timeout_ms)
{
    struct epoll_event events[SY_POLL_BATCH];
    const int count = epoll_wait(poller, events, SY_POLL_BATCH, timeout_ms);
    for (int i = 0; i < count; i++) {
        const uint32_t flags = events[i].events;
        const bool is_broken = flags & (EPOLLERR | EPOLLHUP);
        ready[i].fd = events[i].data.fd;
        ready[i].events = (is_broken || flags & EPOLLIN ? SY_READABLE : 0U) |
                          (is_broken || flags & EPOLLOUT ? SY_WRITABLE : 0U);
    }
    return count > 0 ? (size_t)count : 0;
}
