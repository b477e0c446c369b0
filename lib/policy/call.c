#include "policy/call.h"

#include "policy/deadline.h"

static void set_deadline(struct sy_call_facts *call, int64_t now_us)
{
    call->deadline_us = sy_min(call->is_counting ? call->runs_out_us : SY_NEVER, call->limit_us);
    const int64_t least_us = sy_min_attempt_us(
        call->min_attempt_us, call->safety.is_read || call->safety.is_fetching_receipt,
        sy_span_us(now_us, call->deadline_us));
    /* No time left means expired, even if no least time is asked for. */
    call->start_by_us = call->deadline_us == SY_NEVER
                            ? SY_NEVER
                            : sy_max(call->deadline_us, 0) - sy_max(least_us, 1);
}

void sy_call_start_deadline(struct sy_call_facts *call, int64_t now_us)
{
    if (call->is_counting)
        return;
    call->is_counting = true;
    call->runs_out_us = sy_add(now_us, call->left_us);
    set_deadline(call, now_us);
}

void sy_call_stop_deadline(struct sy_call_facts *call, int64_t now_us)
{
    if (call->is_counting && call->runs_out_us != SY_NEVER)
        call->left_us = sy_span_us(now_us, call->runs_out_us);
    call->is_counting = false;
    set_deadline(call, now_us);
}

void sy_call_renew_deadline(struct sy_call_facts *call, int64_t now_us)
{
    sy_call_stop_deadline(call, now_us);
    call->left_us = call->span_us;
}

void sy_call_put_off_deadline(struct sy_call_facts *call, int64_t wait_us, int64_t now_us)
{
    call->runs_out_us = sy_add(call->runs_out_us, wait_us);
    set_deadline(call, now_us);
}

void sy_call_turn_to_receipt(struct sy_call_facts *call)
{
    call->may_be_applied = true;
    call->safety.is_fetching_receipt = true;
    if (call->deadline_us != SY_NEVER)
        call->start_by_us =
            sy_max(call->start_by_us,
                   call->deadline_us - sy_min_attempt_us(call->min_attempt_us, true, SY_NEVER));
}

int64_t sy_call_silence_us(const struct sy_call_facts *call, int64_t now_us)
{
    const int64_t whole_us = sy_min(
        call->span_us, call->limit_us == SY_NEVER ? SY_NEVER : sy_span_us(now_us, call->limit_us));
    return whole_us != SY_NEVER && sy_is_repeatable(&call->safety, call->key_expires_us, now_us)
               ? whole_us / 3
               : SY_NEVER;
}

bool sy_call_is_settled_by(const struct sy_call_facts *call,
                           const struct sy_classification *attempt)
{
    return attempt->retryability == SY_SUCCESS ||
           (attempt->retryability == SY_PERMANENT &&
            (call->safety.is_read || attempt->effect == SY_NEVER_APPLIED));
}
