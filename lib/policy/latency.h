/* An origin's recent reply times, for hedging. Zeroed, it is empty. */
#ifndef SY_POLICY_LATENCY_H
#define SY_POLICY_LATENCY_H

#include "base/common.h"

enum {
    SY_LATENCY_BUCKETS = 79 /* four per doubling, up to two minutes */
};

struct sy_latency {
    uint16_t total;
    uint16_t counts[SY_LATENCY_BUCKETS];
};

/* Older replies fade: their weight halves with every 500 or so. latency_us is not negative. */
void sy_latency_add(struct sy_latency *latency, int64_t latency_us);

/* The 95th percentile, rounded up to its bucket's end; SY_NEVER before 20 replies. */
int64_t sy_latency_p95_us(const struct sy_latency *latency);

#endif
