/* The quota that a reply announces. */
#ifndef SY_POLICY_QUOTA_H
#define SY_POLICY_QUOTA_H

#include "base/headers.h"

/* What a reply's rate-limit headers said. */
struct sy_quota {
    int64_t remaining; /* negative if the reply had none */
    int64_t reset_us;  /* from now; a second unless has_reset */
    bool has_reset;
};

/* Of several quotas, the one with least left. wall_us is used only when the reply has no Date. */
struct sy_quota sy_quota_parse(const steady_headers *headers, int64_t wall_us);

/* Whether the reply says that nothing is left, and until when. */
static inline bool sy_quota_is_spent(struct sy_quota quota)
{
    return quota.remaining == 0 && quota.has_reset;
}

/* The wait that a refusal asks for: its Retry-After, else the reset of a quota that is spent or has
 * no count. Negative if neither. */
static inline int64_t sy_refusal_hint_us(int64_t retry_after_us, struct sy_quota quota)
{
    return retry_after_us < 0 && quota.remaining <= 0 && quota.has_reset ? quota.reset_us
                                                                         : retry_after_us;
}

#endif
