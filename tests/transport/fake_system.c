#include "transport/fake_system.h"

#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct resolver resolver;
atomic_long wall_shift_s;
atomic_bool interrupts_next_wait;
static atomic_long passed_s;

void let_time_pass_s(long seconds)
{
    passed_s += seconds;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **addresses)
{
    (void)name;
    const bool hangs = resolver.hangs;
    const int error = resolver.error;
    /* libcurl 8 asks for each family of addresses separately. */
    resolver.lookups += hints->ai_family != AF_INET6;
    if (error)
        return error;
    if (hangs)
        pause();
    int (*real)(const char *, const char *, const struct addrinfo *, struct addrinfo **) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real("127.0.0.1", service, hints, addresses);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    const int status = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += passed_s;
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
        now->tv_sec += wall_shift_s;
    return status;
}

time_t time(time_t *result)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (result)
        *result = now.tv_sec;
    return now.tv_sec;
}

int epoll_wait(int poller, struct epoll_event *events, int size, int timeout_ms)
{
    if (!atomic_exchange(&interrupts_next_wait, false))
        return epoll_pwait(poller, events, size, timeout_ms, NULL);
    errno = EINTR;
    return -1;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
