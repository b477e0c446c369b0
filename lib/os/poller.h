/* Waiting for many descriptors through one. */
#ifndef SY_OS_POLLER_H
#define SY_OS_POLLER_H

#include "base/common.h"

enum {
    SY_READABLE = 1U,
    SY_WRITABLE = 2U,
    SY_POLL_BATCH = 64
};

struct sy_ready {
    int fd;
    unsigned events; /* both, after an error or a hang-up */
};

/* A descriptor that is readable while any that it watches is ready, or -1 with errno set. */
int sy_poller_new(void);

/* Changes the events watched on fd; 0 is none. False with errno set. */
bool sy_poller_change(int poller, int fd, unsigned from, unsigned to);

/* Waits at most timeout_ms (-1: no limit), or until a signal. Returns how many are ready. */
size_t sy_poller_wait(int poller, struct sy_ready ready[SY_POLL_BATCH], int timeout_ms);

#endif
