#include "policy/latency.h"

enum {
    FINEST_US = 64,
    PER_DOUBLING = 4,
    FEWEST_REPLIES = 20,
    MOST_REPLIES = 1000,
    TAIL_DIVISOR = 20
};

/* A bucket's number is a small floating-point number: an exponent and two bits of mantissa. */
static size_t bucket_of(int64_t latency_us)
{
    int64_t mantissa = latency_us / FINEST_US;
    int64_t exponent = 0;
    for (; mantissa / 2 >= PER_DOUBLING; mantissa /= 2)
        exponent++;
    return (size_t)sy_min(exponent * PER_DOUBLING + mantissa, SY_LATENCY_BUCKETS - 1);
}

static int64_t end_of_us(size_t bucket)
{
    const size_t exponent = bucket < PER_DOUBLING ? 0 : bucket / PER_DOUBLING - 1;
    const size_t mantissa = bucket - exponent * PER_DOUBLING;
    return (int64_t)((mantissa + 1) << exponent) * FINEST_US;
}

void sy_latency_add(struct sy_latency *latency, int64_t latency_us)
{
    latency->counts[bucket_of(latency_us)]++;
    if (++latency->total < MOST_REPLIES)
        return;
    latency->total = 0;
    for (size_t i = 0; i < SY_LATENCY_BUCKETS; i++) {
        latency->counts[i] /= 2;
        latency->total = (uint16_t)(latency->total + latency->counts[i]);
    }
}

int64_t sy_latency_p95_us(const struct sy_latency *latency)
{
    if (latency->total < FEWEST_REPLIES)
        return SY_NEVER;
    int slower = 0;
    for (size_t i = SY_LATENCY_BUCKETS; i-- > 0;) {
        slower += latency->counts[i];
        if (slower > latency->total / TAIL_DIVISOR)
            return end_of_us(i);
    }
    return SY_NEVER;
}
