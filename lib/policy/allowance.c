#include "policy/quota.h"
#include "policy/throttle.h"

int64_t sy_allowance_held_until_us(const struct sy_allowance *allowance)
{
    return allowance->remaining == 0 ? allowance->reset_at_us : 0;
}

uint64_t sy_allowance_in_flight(struct sy_allowance *allowance, int64_t now_us)
{
    return sy_window_advance(&allowance->in_flight, now_us / SY_SECOND);
}

bool sy_allowance_is_taken(struct sy_allowance *allowance, int64_t now_us)
{
    if (allowance->reset_at_us == 0 ||
        sy_span_us(allowance->reset_at_us, now_us) >= SY_LONGEST_HOLD_US)
        return false;
    const uint64_t left = now_us < allowance->reset_at_us ? allowance->remaining
                                                          : allowance->most_remaining + UINT64_C(1);
    return sy_allowance_in_flight(allowance, now_us) >= left;
}

void sy_allowance_start(struct sy_allowance *allowance, int64_t now_us)
{
    sy_window_add(&allowance->in_flight, now_us / SY_SECOND, 1);
}

void sy_allowance_end(struct sy_allowance *allowance, int64_t started_us)
{
    /* A start that reached the guard late was counted under the next second. */
    const uint64_t second = (uint64_t)(started_us / SY_SECOND);
    if (sy_window_take(&allowance->in_flight, second, 1) == 0)
        sy_window_take(&allowance->in_flight, second + 1, 1);
}

void sy_allowance_note(struct sy_allowance *allowance, struct sy_quota quota, int64_t started_us,
                       int64_t now_us)
{
    const uint32_t remaining = (uint32_t)sy_min(quota.remaining, UINT32_MAX);
    if (remaining > allowance->most_remaining)
        allowance->most_remaining = remaining;

    /* Replies overtake each other, so only an attempt that began later can bring better news. */
    if (remaining > allowance->remaining && started_us < allowance->noted_at_us)
        return;
    allowance->remaining = remaining;
    allowance->noted_at_us = now_us;
    allowance->reset_at_us = sy_add(now_us, sy_min(sy_max(quota.reset_us, 0), SY_LONGEST_HOLD_US));

    /* When a hold is cut short the quota will still be spent: one attempt is enough to ask. */
    if (remaining == 0 && quota.reset_us > SY_LONGEST_HOLD_US)
        allowance->most_remaining = 0;
}
