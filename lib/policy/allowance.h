/* What is left of the quota that an origin announces, kept to before the first refusal. */
#ifndef SY_POLICY_ALLOWANCE_H
#define SY_POLICY_ALLOWANCE_H

#include "policy/quota.h"

/* Zeroed, none is known. */
struct sy_allowance {
    int64_t noted_us;
    int64_t reset_us;
    int64_t remaining;
};

/* Until when nothing is left; 0 or a past time if something is. */
int64_t sy_allowance_held_until_us(const struct sy_allowance *allowance);

/* The most attempts that may be in flight. After a reset, one finds out what is left. */
int64_t sy_allowance_concurrency(const struct sy_allowance *allowance, int64_t now_us);

/* Takes in a reply's quota, whose remaining is not negative. */
void sy_allowance_note(struct sy_allowance *allowance, struct sy_quota quota, int64_t started_us,
                       int64_t now_us);

#endif
