/* The two usual ways in which a server limits its rate. */
#ifndef TESTS_GUARD_LIMITER_H
#define TESTS_GUARD_LIMITER_H

#include <stdbool.h>

struct limiter {
    double per_s;
    double burst; /* of a leaky bucket, as in nginx; 0 for fixed windows of one second */
    double used;
    double counted_ms;
};

bool limiter_accepts(struct limiter *limiter, double now_ms);

#endif
