/* How long to wait before a retry. */
#ifndef SY_POLICY_BACKOFF_H
#define SY_POLICY_BACKOFF_H

#include "base/common.h"

enum sy_jitter {
    SY_JITTER_FULL,
    SY_JITTER_EQUAL,
    SY_JITTER_DECORRELATED,
    SY_JITTER_NONE
};

struct sy_backoff {
    int64_t base_us;
    int64_t max_us;
    enum sy_jitter jitter;
};

/* retry counts from 0. previous_us is the last backoff, or 0. random is uniform in [0, 1). */
int64_t sy_backoff_us(const struct sy_backoff *backoff, int64_t retry, int64_t previous_us,
                      double random);

/* The server's hint plus at most 20%, so that those who were told the same do not return together.
 */
int64_t sy_hinted_wait_us(int64_t hint_us, double random);

#endif
