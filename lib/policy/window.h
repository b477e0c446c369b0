/* A count over the latest ten ticks of a clock. Zeroed, it is empty. */
#ifndef SY_POLICY_WINDOW_H
#define SY_POLICY_WINDOW_H

#include "base/common.h"

enum {
    SY_WINDOW_TICKS = 10
};

struct sy_window {
    uint64_t tick; /* the latest one */
    uint64_t total;
    uint64_t counts[SY_WINDOW_TICKS];
};

/* Forgets what is too old at this tick, and returns what is left. The window never moves back. */
uint64_t sy_window_advance(struct sy_window *window, int64_t tick);

/* Advances, then counts under the latest tick. */
void sy_window_add(struct sy_window *window, int64_t tick, uint64_t amount);

/* Takes up to this amount from the count of one tick, if it is still held. Returns what it took. */
uint64_t sy_window_take(struct sy_window *window, uint64_t tick, uint64_t amount);

/* The time from one reading to another, or 0 if that is negative. Stored times may be damaged, and
 * readings reach a shared guard slightly out of order, so the guard never subtracts them itself. */
static inline int64_t sy_span_us(int64_t from_us, int64_t to_us)
{
    return sy_max(sy_max(to_us, 0) - sy_max(from_us, 0), 0);
}

#endif
