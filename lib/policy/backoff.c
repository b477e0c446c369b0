#include "policy/backoff.h"

/* A random part of the span. A double cannot hold every span, so the product may round past it. */
static int64_t part_of(int64_t span_us, double random)
{
    const double part_us = (double)span_us * random;
    return part_us < (double)span_us ? (int64_t)part_us : span_us;
}

static int64_t uniform(int64_t low_us, int64_t high_us, double random)
{
    return low_us + part_of(high_us - low_us, random);
}

int64_t sy_backoff_us(const struct sy_backoff *backoff, int64_t retry, int64_t previous_us,
                      double random)
{
    const int64_t factor = retry < 63 ? INT64_C(1) << retry : INT64_MAX;
    const int64_t ceiling_us = sy_min(backoff->max_us, sy_multiply(backoff->base_us, factor));
    switch (backoff->jitter) {
    case SY_JITTER_FULL:
        return uniform(0, ceiling_us, random);
    case SY_JITTER_EQUAL:
        return uniform(ceiling_us / 2, ceiling_us, random);
    case SY_JITTER_DECORRELATED: {
        const int64_t high_us = sy_multiply(sy_max(previous_us, backoff->base_us), 3);
        return sy_min(backoff->max_us, uniform(backoff->base_us, high_us, random));
    }
    default:
        return ceiling_us;
    }
}

int64_t sy_hinted_wait_us(int64_t hint_us, double random)
{
    return sy_add(hint_us, part_of(hint_us / 5, random));
}
