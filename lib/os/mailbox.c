#include "os/mailbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Letters keep it alive, so that a late post never writes to a descriptor that was reused. */
struct sy_mailbox {
    atomic_uint references;
    int fd;
    _Atomic(struct sy_letter *) newest;
    struct sy_letter *unread; /* taken in, oldest first */
    struct sy_letter closed;  /* stands in newest once the mailbox is closed */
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

static void take_in(struct sy_mailbox *mailbox, struct sy_letter *replacement)
{
    struct sy_letter **end = &mailbox->unread;
    while (*end)
        end = &(*end)->next;
    struct sy_letter *letter = atomic_exchange(&mailbox->newest, replacement);
    while (letter) {
        struct sy_letter *older = letter->next;
        letter->next = *end;
        *end = letter;
        letter = older;
    }
}

void sy_mailbox_close(struct sy_mailbox *mailbox)
{
    take_in(mailbox, &mailbox->closed);
    for (struct sy_letter *letter = mailbox->unread, *next = NULL; letter; letter = next) {
        next = letter->next;
        sy_letter_release(letter);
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

/* A delivery may turn the loop, which comes back here, so no letter waits in a local variable. */
void sy_mailbox_deliver(struct sy_mailbox *mailbox)
{
    if (!sy_mailbox_has_mail(mailbox))
        return;
    take_in(mailbox, NULL);
    while (mailbox->unread) {
        struct sy_letter *letter = mailbox->unread;
        mailbox->unread = letter->next;
        atomic_exchange(&letter->posted, false);
        letter->deliver(letter);
        sy_letter_release(letter);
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

void sy_letter_init(struct sy_letter *letter, struct sy_mailbox *mailbox,
                    void (*deliver)(struct sy_letter *letter))
{
    atomic_init(&letter->references, 1);
    atomic_init(&letter->posted, false);
    letter->next = NULL;
    letter->mailbox = mailbox;
    letter->deliver = deliver;
    atomic_fetch_add(&mailbox->references, 1);
}

void sy_letter_retain(struct sy_letter *letter)
{
    atomic_fetch_add(&letter->references, 1);
}

void sy_letter_release(struct sy_letter *letter)
{
    if (!letter || atomic_fetch_sub(&letter->references, 1) > 1)
        return;
    release_mailbox(letter->mailbox);
    free(letter);
}

void sy_letter_post(struct sy_letter *letter)
{
    if (atomic_exchange(&letter->posted, true))
        return;
    struct sy_mailbox *mailbox = letter->mailbox;
    const int fd = mailbox->fd;
    sy_letter_retain(letter);
    struct sy_letter *older = atomic_load(&mailbox->newest);
    do {
        if (older == &mailbox->closed) {
            /* The caller still has a reference, so nothing needs freeing. */
            atomic_fetch_sub(&letter->references, 1);
            return;
        }
        letter->next = older;
    } while (!atomic_compare_exchange_weak(&mailbox->newest, &older, letter));
    const int saved_errno = errno;
    eventfd_write(fd, 1);
    errno = saved_errno;
}
