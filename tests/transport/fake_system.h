/* This program's own resolver, clocks and wait take the place of libc's, also for libcurl. No name
 * ever reaches a name server: each is 127.0.0.1. */
#ifndef TESTS_TRANSPORT_FAKE_SYSTEM_H
#define TESTS_TRANSPORT_FAKE_SYSTEM_H

#include <stdatomic.h>
#include <stdbool.h>

extern struct resolver {
    atomic_int lookups;
    atomic_int error; /* or 0 */
    atomic_bool hangs;
} resolver;

extern atomic_long wall_shift_s;

/* As after SIGSTOP and SIGCONT, the next epoll_wait fails with EINTR. */
extern atomic_bool interrupts_next_wait;

/* Moves every clock on. */
void let_time_pass_s(long seconds);

#endif
