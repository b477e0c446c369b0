#include "client/work.h"

#include "client/attempt.h"
#include "policy/retry_after.h"

struct steady_work {
    struct sy_flight *flight;
    struct sy_buffer detail;
};

void sy_work_run(struct sy_flight *flight, int64_t now_us)
{
    const struct sy_extras *asked = flight->call->request->extras;
    steady_work work = {.flight = flight};
    sy_attempt_announce_start(flight, NULL, now_us);
    flight->work_hint_us = SY_NO_HINT;
    flight->work_status = asked->work(&work, asked->work_user);
    flight->has_worked = true;
    flight->exchange.sent = true;
    if (flight->work_status != STEADY_WORK_DONE)
        sy_exchange_fail(&flight->exchange, STEADY_FAULT_WORK, "%s",
                         work.detail.length ? work.detail.bytes : "the work failed");
    sy_buffer_free(&work.detail);
    sy_attempt_land(flight);
}

size_t steady_work_attempt(const steady_work *work)
{
    return sy_flight_attempt(work->flight)->number;
}

int64_t steady_work_remaining_ms(const steady_work *work)
{
    const struct sy_call *call = work->flight->call;
    const int64_t ends_us = sy_min(work->flight->ends_us, call->deadline_us);
    /* Never 0, which many libraries take for "no limit". */
    return sy_max((ends_us - sy_loop_now_us(call->client->loop)) / SY_MILLISECOND, 1);
}

const char *steady_work_idempotency_key(const steady_work *work)
{
    return work->flight->call->result.key;
}

void steady_work_set_detail(steady_work *work, const char *detail)
{
    sy_buffer_truncate(&work->detail, 0);
    sy_buffer_append_text(&work->detail, detail ? detail : "");
}

void steady_work_set_retry_after_ms(steady_work *work, int64_t wait_ms)
{
    work->flight->work_hint_us = sy_from_ms(wait_ms);
}
