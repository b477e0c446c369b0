#include "policy/call.h"

#include "policy/deadline.h"

void sy_call_start_deadline(struct sy_call_facts *call, int64_t from_us, int64_t limit_us,
                            int64_t min_attempt_us)
{
    call->deadline_us =
        sy_min(call->awaits_first_send ? SY_NEVER : sy_add(from_us, call->span_us), limit_us);
    const int64_t left_us = sy_max(call->deadline_us, from_us) - from_us;
    const int64_t least_us = sy_min_attempt_us(min_attempt_us, call->safety.is_read, left_us);
    /* No time left means expired, even if no least time is asked for. */
    call->start_by_us = call->deadline_us == SY_NEVER
                            ? SY_NEVER
                            : sy_max(call->deadline_us, 0) - sy_max(least_us, 1);
}

void sy_call_turn_to_receipt(struct sy_call_facts *call, int64_t min_attempt_us)
{
    call->may_be_applied = true;
    call->safety.is_fetching_receipt = true;
    if (call->deadline_us != SY_NEVER)
        call->start_by_us =
            sy_max(call->start_by_us,
                   call->deadline_us - sy_min_attempt_us(min_attempt_us, true, SY_NEVER));
}
