#include "client/view.h"

#include "base/random.h"

bool sy_call_is_cancelled(const struct sy_call *call)
{
    const steady_client *client = call->client;
    const steady_cancel *cancel = (const steady_cancel *)call->plan.request->extras->cancel;
    if (call->is_clients_own)
        return client->is_closing;
    return client->is_closing || call->id <= atomic_load(&client->cancelled_through) ||
           (call->id <= client->unstarted_cancelled_through && call->result.attempt_count == 0) ||
           (cancel && atomic_load(&cancel->is_triggered));
}

steady_fault sy_call_interruption(const struct sy_call *call)
{
    if (sy_call_is_cancelled(call))
        return STEADY_FAULT_CANCELLED;
    return sy_loop_now_us(call->client->loop) < call->facts.deadline_us ? STEADY_FAULT_NONE
                                                                        : STEADY_FAULT_TIMEOUT;
}

int64_t sy_call_due_us(const struct sy_call *call)
{
    const struct sy_running *running = call->running;
    if (call->state == SY_BACKING_OFF)
        return call->facts.not_before_us;
    if (running && (running->is_released || running->next))
        return sy_min(call->facts.deadline_us, running->second_at_us);
    return sy_add(call->facts.start_by_us, 1);
}

static int64_t counted_attempts(const struct sy_call *call)
{
    return sy_result_attempts_made(&call->result) - call->uncounted_attempts;
}

bool sy_call_renews_deadline(const struct sy_call *call)
{
    return call->plan.settings->deadline_per_attempt && call->plan.settings->deadline_us == SY_AUTO;
}

/* Only a call that is in no hurry, and a duration holds once anything has been sent. */
bool sy_call_was_stalled(const struct sy_call *call, int64_t now_us)
{
    const struct sy_settings *settings = call->plan.settings;
    if (!call->facts.is_patient || !call->facts.is_counting ||
        now_us - SY_STALL_US <= call->facts.runs_out_us)
        return false;
    const struct sy_attempt *latest = call->running ? &call->running->attempt : NULL;
    return settings->deadline_us == SY_AUTO ||
           !(steady_result_was_sent(&call->result) ||
             (latest && (latest->was_sent || latest->exchange.sent)));
}

static int64_t hedge_delay_us(const struct sy_running *running, int64_t now_us)
{
    const struct sy_plan *plan = &running->call->plan;
    if (!running->call->facts.safety.is_read || plan->request->body.stream ||
        plan->request->extras->hold)
        return SY_NEVER;
    return plan->settings->hedge_us == SY_AUTO
               ? sy_group_usual_latency_us(&running->slot.origin->guard, now_us)
               : plan->settings->hedge_us;
}

int64_t sy_call_second_at_us(const struct sy_running *running, int64_t now_us)
{
    const struct sy_call *call = running->call;
    if (running->next || sy_plan_is_work(&call->plan) ||
        counted_attempts(call) >= call->plan.settings->max_attempts)
        return SY_NEVER;
    return sy_add(
        now_us, sy_min(hedge_delay_us(running, now_us), sy_call_silence_us(&call->facts, now_us)));
}

int64_t sy_call_second_again_at_us(const struct sy_call *call, const struct sy_attempt_end *end,
                                   int64_t now_us)
{
    /* Any other answer, such as "in flight", is likely to come again. */
    const struct sy_classification *ended = &end->classification;
    const bool may_help = ended->retryability == SY_TRANSIENT &&
                          (ended->health == SY_HEALTH_FAILED || ended->pushed_back);
    if (!may_help || call->was_told_no ||
        counted_attempts(call) >= call->plan.settings->max_attempts)
        return SY_NEVER;
    return sy_max(sy_add(now_us, sy_call_silence_us(&call->facts, now_us)),
                  call->facts.not_before_us);
}

int64_t sy_call_second_due_us(const struct sy_running *running, int64_t now_us)
{
    const struct sy_call *call = running->call;
    const struct sy_attempt *attempt = &running->attempt;
    const int64_t started_us =
        call->submitted_us + sy_result_record(&call->result, attempt->number)->started_us;
    if (attempt->is_streaming)
        return SY_NEVER;
    if (sy_add(started_us, hedge_delay_us(running, now_us)) <= now_us)
        return now_us;
    if (attempt->is_uploading)
        return sy_add(now_us, sy_max(sy_call_silence_us(&call->facts, now_us), 1));
    if (!sy_attempt_is_silent(attempt))
        return SY_NEVER;
    const int64_t usual_us = sy_group_usual_latency_us(&running->slot.origin->guard, now_us);
    return usual_us == SY_NEVER ? now_us : sy_max(started_us + usual_us, now_us);
}

bool sy_call_may_start_second(const struct sy_call *call, int64_t now_us)
{
    const struct sy_call_facts *facts = &call->facts;
    return now_us <= facts->start_by_us && now_us >= facts->not_before_us &&
           (!call->plan.bearer || now_us < call->plan.bearer->send_by_us) &&
           (facts->safety.is_read ||
            sy_is_repeatable(&facts->safety, facts->key_expires_us, now_us)) &&
           !call->running->attempt.is_streaming && !call->running->attempt.is_uploading &&
           !sy_call_is_cancelled(call);
}

bool sy_call_stays(const struct sy_call *call)
{
    return sy_stays_with_endpoint(&call->facts, call->running != NULL,
                                  call->plan.settings->endpoints_share_keys);
}

struct sy_endpoint_wish sy_call_endpoint_wish(const struct sy_call *call, int64_t now_us)
{
    return (struct sy_endpoint_wish){
        .allowed = sy_allowed_endpoints(&call->endpoints, call->waiter.home->endpoint_count,
                                        sy_call_stays(call), now_us),
        .tried = call->endpoints.tried,
        .balance = call->plan.settings->balance,
    };
}

static bool pay(const struct sy_retry_input *input)
{
    const struct sy_waiter *waiter = input->budget;
    return sy_group_pay(&waiter->home->guard, waiter->rules, input->now_us);
}

struct sy_retry_input sy_call_retry_input(const struct sy_running *running,
                                          const struct sy_attempt_end *end, int64_t now_us)
{
    const struct sy_call *call = running->call;
    const struct sy_settings *settings = call->plan.settings;
    const struct sy_waiter *waiter = &call->waiter;
    const steady_attempt *record = sy_result_record(&call->result, running->attempt.number);
    const bool is_late =
        record->sent ? now_us >= call->facts.deadline_us : now_us > call->facts.start_by_us;
    return (struct sy_retry_input){
        .call = call->facts,
        .classification = end->classification,
        .was_told_no = call->was_told_no,
        .was_cancelled = record->fault == STEADY_FAULT_CANCELLED,
        .was_cut_off = record->fault == STEADY_FAULT_TIMEOUT && is_late,
        .renews_token = running->attempt.bearer_number && record->status == 401 &&
                        end->classification.effect == SY_REJECTED && !call->has_renewed_bearer,
        .goes_on = end->has_advanced,
        .retry_by_us = sy_add(call->submitted_us, settings->retry_max_time_us),
        .attempts = counted_attempts(call),
        .max_attempts = settings->max_attempts,
        .is_forgiven = settings->forgives_refusals && end->classification.pushed_back &&
                       end->classification.effect == SY_REFUSED,
        .is_in_outage = sy_stops_in_outage(&call->facts, waiter->rules, &waiter->queue->facts,
                                           now_us, &(steady_stop){0}),
        .refusals = call->refusals,
        .max_wait_us = settings->guard.max_wait_us,
        .backoff = settings->backoff,
        .hint_us = end->hint_us,
        .least_wait_us = end->reconnect_us,
        .now_us = now_us,
        .random = sy_random_fraction(&call->client->loop->jitter),
        .obstacle = sy_waiter_obstacle(waiter, sy_call_endpoint_wish(call, now_us).allowed),
        .wait_for_ready = settings->guard.wait_for_ready,
        .budget_is_owed = waiter->home->awaiting_budget > waiter->home->saved_tokens,
        .budget_may_grow = waiter->home->pending_firsts > waiter->is_pending_first,
        .pay = pay,
        .budget = waiter,
    };
}
