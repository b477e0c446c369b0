/* Messages to a loop's thread from other threads and from signal handlers. */
#ifndef SY_OS_MAILBOX_H
#define SY_OS_MAILBOX_H

#include "base/common.h"

#include <stdatomic.h>

struct sy_mailbox;

/* The first member of a malloc'ed object, which is freed with the notice's last reference. */
struct sy_notice {
    atomic_uint references;
    atomic_bool posted;
    struct sy_notice *next;
    struct sy_mailbox *mailbox;
    void (*deliver)(struct sy_notice *notice);
};

/* NULL with errno set. */
struct sy_mailbox *sy_mailbox_new(void);

/* Drops undelivered notices, and any posted later. */
void sy_mailbox_close(struct sy_mailbox *mailbox);

/* Readable after a post, until sy_mailbox_quiet. */
int sy_mailbox_fd(const struct sy_mailbox *mailbox);
void sy_mailbox_signal(const struct sy_mailbox *mailbox);
void sy_mailbox_quiet(const struct sy_mailbox *mailbox);

bool sy_mailbox_has_mail(const struct sy_mailbox *mailbox);
void sy_mailbox_deliver(struct sy_mailbox *mailbox);

/* Sleeps until there is mail or a signal, at most timeout_ms (-1: no limit). */
void sy_mailbox_wait(const struct sy_mailbox *mailbox, int timeout_ms);

/* In a forked child: stops sharing the descriptor with the parent. False with errno set. */
bool sy_mailbox_after_fork(struct sy_mailbox *mailbox);

void sy_notice_init(struct sy_notice *notice, struct sy_mailbox *mailbox,
                    void (*deliver)(struct sy_notice *notice));
void sy_notice_retain(struct sy_notice *notice);
void sy_notice_release(struct sy_notice *notice);

/* Async-signal-safe. A notice that is already waiting is delivered once. */
void sy_notice_post(struct sy_notice *notice);

#endif
