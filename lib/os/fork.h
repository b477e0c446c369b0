/* Noticing a fork, with no process-wide handler and no system call per look. */
#ifndef SY_OS_FORK_H
#define SY_OS_FORK_H

#include "base/common.h"

#include <sys/types.h>

struct sy_fork_mark {
    pid_t *page; /* holds the process id, and the kernel wipes it in a child */
    bool is_wiped_on_fork;
};

/* False with errno set. */
bool sy_fork_mark_init(struct sy_fork_mark *mark);
void sy_fork_mark_free(struct sy_fork_mark *mark);

/* Whether the mark was last set by another process. */
bool sy_fork_happened(const struct sy_fork_mark *mark);
void sy_fork_mark_set(struct sy_fork_mark *mark);

#endif
