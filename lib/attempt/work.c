#include "attempt/work.h"

#include "policy/retry_after.h"

struct steady_work {
    struct sy_attempt *attempt;
    struct sy_buffer detail;
};

void sy_work_run(struct sy_attempt *attempt)
{
    const struct sy_extras *asked = attempt->plan->request->extras;
    steady_work work = {.attempt = attempt};
    attempt->work_hint_us = SY_NO_HINT;
    attempt->work_status = asked->work(&work, asked->work_user);
    attempt->has_worked = true;
    attempt->exchange.sent = true;
    if (attempt->work_status != STEADY_WORK_DONE)
        sy_exchange_fail(&attempt->exchange, STEADY_FAULT_WORK, "%s",
                         work.detail.length ? work.detail.bytes : "the work failed");
    sy_buffer_free(&work.detail);
}

size_t steady_work_attempt(const steady_work *work)
{
    return work->attempt->number;
}

int64_t steady_work_remaining_ms(const steady_work *work)
{
    const struct sy_attempt *attempt = work->attempt;
    const int64_t ends_us = sy_min(attempt->ends_us, attempt->call.deadline_us);
    /* Never 0, which many libraries take for "no limit". */
    return sy_max((ends_us - sy_loop_now_us(attempt->loop)) / SY_MILLISECOND, 1);
}

const char *steady_work_idempotency_key(const steady_work *work)
{
    return work->attempt->plan->result->key;
}

void steady_work_set_detail(steady_work *work, const char *detail)
{
    sy_buffer_truncate(&work->detail, 0);
    sy_buffer_append_text(&work->detail, detail ? detail : "");
}

void steady_work_set_retry_after_ms(steady_work *work, int64_t wait_ms)
{
    work->attempt->work_hint_us = sy_from_ms(wait_ms);
}
