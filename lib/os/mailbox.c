#include "os/mailbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Notices keep it alive, so that a late post never writes to a descriptor that was reused. */
struct sy_mailbox {
    atomic_uint references;
    int fd;
    _Atomic(struct sy_notice *) newest;
    struct sy_notice *unread; /* taken in, oldest first */
    struct sy_notice closed;  /* stands in newest once the mailbox is closed */
};

static int new_descriptor(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

struct sy_mailbox *sy_mailbox_new(void)
{
    struct sy_mailbox *mailbox = calloc(1, sizeof *mailbox);
    if (!mailbox)
        return NULL;
    atomic_init(&mailbox->references, 1);
    mailbox->fd = new_descriptor();
    if (mailbox->fd >= 0)
        return mailbox;
    free(mailbox);
    return NULL;
}

static void release_mailbox(struct sy_mailbox *mailbox)
{
    if (atomic_fetch_sub(&mailbox->references, 1) > 1)
        return;
    close(mailbox->fd);
    free(mailbox);
}

static void take_in(struct sy_mailbox *mailbox, struct sy_notice *replacement)
{
    struct sy_notice **end = &mailbox->unread;
    while (*end)
        end = &(*end)->next;
    struct sy_notice *notice = atomic_exchange(&mailbox->newest, replacement);
    while (notice) {
        struct sy_notice *older = notice->next;
        notice->next = *end;
        *end = notice;
        notice = older;
    }
}

void sy_mailbox_close(struct sy_mailbox *mailbox)
{
    take_in(mailbox, &mailbox->closed);
    for (struct sy_notice *notice = mailbox->unread, *next = NULL; notice; notice = next) {
        next = notice->next;
        sy_notice_release(notice);
    }
    release_mailbox(mailbox);
}

int sy_mailbox_fd(const struct sy_mailbox *mailbox)
{
    return mailbox->fd;
}

void sy_mailbox_signal(const struct sy_mailbox *mailbox)
{
    eventfd_write(mailbox->fd, 1);
}

void sy_mailbox_quiet(const struct sy_mailbox *mailbox)
{
    eventfd_t posts = 0;
    eventfd_read(mailbox->fd, &posts);
}

bool sy_mailbox_has_mail(const struct sy_mailbox *mailbox)
{
    return mailbox->unread || atomic_load(&mailbox->newest);
}

/* A delivery may turn the loop, which comes back here, so no notice waits in a local variable. */
void sy_mailbox_deliver(struct sy_mailbox *mailbox)
{
    if (!sy_mailbox_has_mail(mailbox))
        return;
    take_in(mailbox, NULL);
    while (mailbox->unread) {
        struct sy_notice *notice = mailbox->unread;
        mailbox->unread = notice->next;
        atomic_exchange(&notice->posted, false);
        notice->deliver(notice);
        sy_notice_release(notice);
    }
}

void sy_mailbox_wait(const struct sy_mailbox *mailbox, int timeout_ms)
{
    struct pollfd watched = {.fd = mailbox->fd, .events = POLLIN};
    if (poll(&watched, 1, timeout_ms) > 0)
        sy_mailbox_quiet(mailbox);
}

bool sy_mailbox_after_fork(struct sy_mailbox *mailbox)
{
    const int fresh = new_descriptor();
    if (fresh < 0)
        return false;
    const bool replaced = dup3(fresh, mailbox->fd, O_CLOEXEC) >= 0;
    close(fresh);
    return replaced;
}

void sy_notice_init(struct sy_notice *notice, struct sy_mailbox *mailbox,
                    void (*deliver)(struct sy_notice *notice))
{
    atomic_init(&notice->references, 1);
    atomic_init(&notice->posted, false);
    notice->next = NULL;
    notice->mailbox = mailbox;
    notice->deliver = deliver;
    atomic_fetch_add(&mailbox->references, 1);
}

void sy_notice_retain(struct sy_notice *notice)
{
    atomic_fetch_add(&notice->references, 1);
}

void sy_notice_release(struct sy_notice *notice)
{
    if (!notice || atomic_fetch_sub(&notice->references, 1) > 1)
        return;
    release_mailbox(notice->mailbox);
    free(notice);
}

void sy_notice_post(struct sy_notice *notice)
{
    if (atomic_exchange(&notice->posted, true))
        return;
    struct sy_mailbox *mailbox = notice->mailbox;
    const int fd = mailbox->fd;
    sy_notice_retain(notice);
    struct sy_notice *older = atomic_load(&mailbox->newest);
    do {
        if (older == &mailbox->closed) {
            /* The caller still has a reference, so nothing needs freeing. */
            atomic_fetch_sub(&notice->references, 1);
            return;
        }
        notice->next = older;
    } while (!atomic_compare_exchange_weak(&mailbox->newest, &older, notice));
    const int saved_errno = errno;
    eventfd_write(fd, 1);
    errno = saved_errno;
}
