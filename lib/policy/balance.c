#include "policy/balance.h"

enum {
    FAILURES_OF_A_SICK_ENDPOINT = 3,
    /* Above any count of attempts in flight. */
    TRIED_RANK = 1 << 24,
    PASSED_OVER_RANK = 2 * TRIED_RANK
};

#define SHORTEST_REST_US SY_SECOND
#define LONGEST_REST_US (30 * SY_SECOND)

bool sy_stays_with_endpoint(const struct sy_call_facts *call, bool is_beside, bool share_keys)
{
    const struct sy_retry_safety *safety = &call->safety;
    return safety->is_fetching_receipt ||
           ((call->may_be_applied || is_beside) && !safety->is_read && !safety->is_idempotent &&
            !share_keys);
}

uint32_t sy_allowed_endpoints(const struct sy_endpoint_history *history, size_t count, bool stays,
                              int64_t now_us)
{
    if (stays)
        return UINT32_C(1) << history->latest;
    return sy_all_endpoints(count) &
           ~(now_us < history->asked_until_us ? history->asked_to_wait : 0);
}

void sy_note_endpoint(struct sy_endpoint_history *history, size_t count, size_t index)
{
    history->latest = (uint32_t)index;
    history->tried |= UINT32_C(1) << index;
    if (history->tried == sy_all_endpoints(count))
        history->tried = UINT32_C(1) << index;
}

void sy_prefer_endpoint(struct sy_endpoint_history *history, size_t count, size_t index)
{
    history->latest = (uint32_t)index;
    history->tried = sy_all_endpoints(count) & ~(UINT32_C(1) << index);
}

int64_t sy_note_endpoint_hint(struct sy_endpoint_history *history, size_t count, bool stays,
                              int64_t hint_us, int64_t now_us)
{
    if (hint_us < 0)
        return hint_us;
    const uint32_t others =
        sy_allowed_endpoints(history, count, stays, now_us) & ~(UINT32_C(1) << history->latest);
    /* With none left, it waits for this one or for all the rest, whichever is sooner. */
    const int64_t left_us = history->asked_until_us - now_us;
    if (!others && (stays || hint_us <= left_us))
        return hint_us;
    if (!others) {
        history->asked_to_wait = UINT32_C(1) << history->latest;
        history->asked_until_us = sy_add(now_us, hint_us);
        return left_us;
    }
    history->asked_to_wait = sy_all_endpoints(count) & ~others;
    history->asked_until_us = sy_max(history->asked_until_us, sy_add(now_us, hint_us));
    return -1;
}

bool sy_is_passed_over(const struct sy_origin_facts *endpoint, bool is_first_attempt,
                       int64_t now_us)
{
    if (endpoint->failed.count < FAILURES_OF_A_SICK_ENDPOINT)
        return false;
    const int64_t sick_us = endpoint->heard_us - endpoint->failed.since_us;
    const int64_t rest_us = sy_min(sy_max(sick_us / 2, SHORTEST_REST_US), LONGEST_REST_US);
    return !is_first_attempt || endpoint->in_flight > 0 || now_us - endpoint->heard_us < rest_us;
}

int64_t sy_endpoint_rank(const struct sy_origin_facts *endpoint,
                         const struct sy_endpoint_wish *wish, size_t index, int64_t now_us)
{
    return (sy_is_passed_over(endpoint, wish->tried == 0, now_us) ? PASSED_OVER_RANK : 0) +
           (wish->tried >> index & 1U ? TRIED_RANK : 0) +
           (wish->balance == SY_BALANCE_LEAST_BUSY ? endpoint->in_flight : 0);
}

bool sy_tries_next_endpoint(enum sy_verdict verdict, enum sy_balance balance,
                            bool next_is_passed_over)
{
    return verdict == SY_CIRCUIT_OPEN ||
           (!next_is_passed_over && (verdict == SY_HELD || balance == SY_BALANCE_LEAST_BUSY));
}

bool sy_is_milder(const struct sy_admission *one, const struct sy_admission *other)
{
    const bool is_open = one->verdict == SY_CIRCUIT_OPEN;
    if (is_open != (other->verdict == SY_CIRCUIT_OPEN))
        return !is_open;
    return one->until_us < other->until_us;
}
