/* How long to wait before an event stream is opened again. */
#ifndef SY_POLICY_RECONNECT_H
#define SY_POLICY_RECONNECT_H

#include "policy/backoff.h"

/* Kept for a call. Start with a zeroed one. */
struct sy_reconnection {
    int64_t doublings;
};

/* What an attempt came to. */
struct sy_stream_facts {
    bool has_opened;
    bool has_new_id;
    int64_t lasted_us;
    int64_t retry_us; /* the latest that the server gave, or negative */
};

/* The least wait before the next attempt. random is uniform in [0, 1). */
int64_t sy_reconnect_wait_us(struct sy_reconnection *reconnection,
                             const struct sy_stream_facts *facts, const struct sy_backoff *backoff,
                             double random);

#endif
