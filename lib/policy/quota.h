/* The quota that replies announce, kept to before the first 429. */
#ifndef SY_POLICY_QUOTA_H
#define SY_POLICY_QUOTA_H

#include "base/headers.h"
#include "policy/window.h"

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

/* What is left of an origin's quota. Zeroed, none is known. */
struct sy_allowance {
    struct sy_window in_flight; /* by their starting second, so a dead process's are forgotten */
    int64_t noted_at_us;
    int64_t reset_at_us;
    uint32_t remaining;
    uint32_t most_remaining; /* stands for the quota's size between a reset and the next reply */
};

/* Until when nothing is left; 0 or a past time if something is. */
int64_t sy_allowance_held_until_us(const struct sy_allowance *allowance);

uint64_t sy_allowance_in_flight(struct sy_allowance *allowance, int64_t now_us);

/* Whether the attempts in flight may use up all that is left. */
bool sy_allowance_is_taken(struct sy_allowance *allowance, int64_t now_us);

void sy_allowance_start(struct sy_allowance *allowance, int64_t now_us);
void sy_allowance_end(struct sy_allowance *allowance, int64_t started_us);

/* Takes in a reply's quota, whose remaining is not negative. */
void sy_allowance_note(struct sy_allowance *allowance, struct sy_quota quota, int64_t started_us,
                       int64_t now_us);

#endif
