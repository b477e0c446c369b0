#include "policy/allowance.h"

#include "policy/window.h"

/* After its reset, for a quota that is no longer announced. */
#define REMEMBERED_US (30 * SY_SECOND)

int64_t sy_allowance_held_until_us(const struct sy_allowance *allowance)
{
    return allowance->remaining == 0 ? allowance->reset_us : 0;
}

int64_t sy_allowance_concurrency(const struct sy_allowance *allowance, int64_t now_us)
{
    if (allowance->reset_us == 0 || sy_span_us(allowance->reset_us, now_us) >= REMEMBERED_US)
        return INT64_MAX;
    return sy_max(allowance->remaining, 1);
}

void sy_allowance_note(struct sy_allowance *allowance, struct sy_quota quota, int64_t started_us,
                       int64_t now_us)
{
    /* Replies overtake each other, so only an attempt that began later can bring better news. */
    if (quota.remaining > allowance->remaining && started_us < allowance->noted_us)
        return;
    *allowance = (struct sy_allowance){.noted_us = now_us,
                                       .reset_us = sy_add(now_us, sy_max(quota.reset_us, 0)),
                                       .remaining = quota.remaining};
}
