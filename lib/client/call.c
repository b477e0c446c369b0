/* In the order of a call's life: accepted, queued, running, backing off, finished, delivered. */
#include "client/call.h"

#include "attempt/download.h"
#include "attempt/event_output.h"
#include "base/error.h"
#include "client/bearer.h"
#include "client/callout.h"
#include "client/events.h"
#include "client/message.h"
#include "client/prepare.h"
#include "client/view.h"

#include <stdlib.h>

static void enqueue(struct sy_call *call, int64_t now_us);
static void on_attempt_end(struct sy_attempt *attempt);

static struct sy_running *running_of(const struct sy_attempt *attempt)
{
    return SY_OWNER(sy_unconst(attempt), struct sy_running, attempt);
}

static steady_attempt *record_of(const struct sy_running *running)
{
    return sy_result_record(&running->call->result, running->attempt.number);
}

static void set_state(struct sy_call *call, enum sy_call_state state)
{
    call->client->bearer_waiters +=
        (size_t)(state == SY_AWAITING_BEARER) - (size_t)(call->state == SY_AWAITING_BEARER);
    call->state = state;
}

/* A timer that is early is left alone: most calls end before it fires. */
static void arm(struct sy_call *call)
{
    const int64_t at_us = sy_call_due_us(call);
    if (!sy_heap_holds(&call->timer.node) || call->timer.node.key > at_us)
        sy_timer_set(call->client->loop, &call->timer, at_us);
}

/* After a change of the deadline. */
static void pass_deadline_on(struct sy_call *call)
{
    for (struct sy_running *running = call->running; running; running = running->next)
        sy_attempt_set_deadline(&running->attempt, &call->facts);
    arm(call);
}

static bool forgive_stall(struct sy_call *call, int64_t now_us)
{
    if (!sy_call_was_stalled(call, now_us))
        return false;
    sy_call_renew_deadline(&call->facts, now_us);
    sy_call_start_deadline(&call->facts, now_us);
    pass_deadline_on(call);
    return true;
}

/* The end. */

static void fix_result(struct sy_call *call, steady_stop stop, int64_t now_us)
{
    steady_result *result = &call->result;
    result->stop = stop;
    result->outcome = sy_outcome(&call->facts.safety, stop, call->facts.may_be_applied);
    result->is_safe_to_repeat = call->facts.safety.is_idempotent || call->facts.safety.dedupes;
    result->elapsed_us = now_us - call->submitted_us;
    if (call->error)
        result->fault = steady_error_fault(call->error);
    else if (stop == STEADY_STOP_CANCELLED)
        result->fault = STEADY_FAULT_CANCELLED;
    else if (stop == STEADY_STOP_DEADLINE && result->attempt_count == 0)
        result->fault = STEADY_FAULT_TIMEOUT;
    if (call->waiter.home && call->url && !result->url)
        result->url = sy_url_retain(call->url);
}

/* No callback runs from inside, so callbacks may submit, cancel and free without any list changing
 * under its reader. */
static void finish(struct sy_call *call, steady_stop stop, int64_t now_us)
{
    set_state(call, SY_FINISHED);
    fix_result(call, stop, now_us);
    sy_timer_set(call->client->loop, &call->timer, SY_NEVER);
    sy_waiter_finish(&call->waiter, now_us);
    sy_task_schedule(call->client->loop, &call->delivery);
}

steady_result *sy_call_into_result(struct sy_call *call)
{
    sy_plan_free(&call->plan);
    sy_url_release(call->url);
    steady_error_free(call->error);
    return &call->result;
}

static void leave_client(struct sy_call *call)
{
    sy_link_remove(&call->delivery.link);
    sy_link_remove(&call->in_client);
    sy_link_remove(&call->in_cancel);
    sy_waiter_leave(&call->waiter);
    sy_download_close(&call->plan);
    --*(call->is_clients_own ? &call->client->own_pending : &call->client->pending);
    set_state(call, SY_DELIVERED);
}

static void complete(void *argument)
{
    const struct sy_call *call = argument;
    call->done(&call->result, call->user);
}

static void let_go(struct sy_call *call)
{
    struct sy_spares *spares = &call->client->loop->spares;
    if (call->client->pending == 0)
        sy_spares_free(spares);
    else if (!call->wait && call->result.reply)
        sy_spares_keep(spares, &call->result.reply->body);
    if (call->wait)
        sy_wait_end(call->wait);
    else
        steady_result_free(sy_call_into_result(call));
}

void sy_call_deliver(struct sy_call *call)
{
    if (call->result.stop != STEADY_STOP_DONE)
        call->result.message = sy_message_write(call);
    sy_announce_end(call);
    leave_client(call);
    if (call->done)
        sy_client_call_out(call->client, complete, call);
    let_go(call);
}

static void on_delivery(struct sy_task *task)
{
    sy_call_deliver(SY_OWNER(task, struct sy_call, delivery));
}

/* Attempts. */

static void detach(struct sy_running *running)
{
    struct sy_running **place = &running->call->running;
    while (*place != running)
        place = &(*place)->next;
    *place = running->next;
    sy_attempt_stop(&running->attempt);
    sy_waiter_withdraw(&running->call->waiter);
}

static void free_running(struct sy_running *running)
{
    sy_slot_release(&running->slot);
    sy_attempt_clear(&running->attempt);
    free(running);
}

static void on_attempt_start(struct sy_attempt *attempt, const steady_outgoing *outgoing,
                             int64_t now_us)
{
    const struct sy_running *running = running_of(attempt);
    sy_announce(running->call, &(steady_event){.type = STEADY_EVENT_ATTEMPT_STARTED,
                                               .now_us = now_us,
                                               .attempt = record_of(running),
                                               .outgoing = outgoing});
}

static void take_redirects(struct sy_call *call, const struct sy_attempt *attempt)
{
    call->facts.safety.dedupes = call->facts.safety.dedupes && attempt->call.safety.dedupes;
    if (!attempt->receipt_url)
        return;
    sy_call_turn_to_receipt(&call->facts);
    call->has_left_origin = attempt->receipt_is_elsewhere;
    sy_url_release(call->url);
    call->url = sy_url_retain(attempt->receipt_url);
}

enum closing {
    RAN_ITS_COURSE,
    INTERRUPTED,
    OUTRUN
};

/* Takes an attempt's end into the call, the history and its origin's guard. */
static struct sy_attempt_end close_attempt(struct sy_running *running, enum closing closing,
                                           int64_t now_us)
{
    struct sy_call *call = running->call;
    struct sy_attempt *attempt = &running->attempt;
    detach(running);
    if (!attempt->is_started)
        on_attempt_start(attempt, NULL, now_us);
    steady_attempt *record = record_of(running);
    record->elapsed_us = now_us - call->submitted_us - record->started_us;
    const struct sy_attempt_end end =
        sy_attempt_judge(attempt, record, closing == RAN_ITS_COURSE, now_us);
    take_redirects(call, attempt);
    call->facts.may_be_applied =
        sy_may_be_applied(call->facts.may_be_applied, end.classification.effect);
    const steady_outgoing *sent = &attempt->exchange.outgoing;
    sy_announce(call, &(steady_event){.type = STEADY_EVENT_ATTEMPT_ENDED,
                                      .now_us = now_us,
                                      .attempt = record,
                                      .sent = sent->url ? sent : NULL});
    if (closing != OUTRUN)
        sy_attempt_hand_over(attempt, record, &end, &call->result);
    record->reply = NULL;
    sy_slot_record(&running->slot, call->waiter.rules, &end.observation, now_us);
    return end;
}

static void abandon_attempts(struct sy_call *call, enum closing closing, steady_fault fault,
                             int64_t now_us)
{
    const char *why = fault == STEADY_FAULT_TIMEOUT ? "cut off by the deadline" : "cancelled";
    for (struct sy_running *running = call->running, *next = NULL; running; running = next) {
        next = running->next;
        sy_exchange_fail(&running->attempt.exchange, fault, "%s",
                         closing == OUTRUN ? "the other attempt won" : why);
        close_attempt(running, closing, now_us);
        free_running(running);
    }
}

/* Ends the call from outside its attempts: for the deadline, a cancellation or its error. */
static void interrupt(struct sy_call *call, steady_fault fault)
{
    const int64_t now_us = sy_loop_now_us(call->client->loop);
    if (call->running)
        call->result.fault = fault;
    abandon_attempts(call, INTERRUPTED, fault, now_us);
    finish(call, sy_stop_for_fault(fault), now_us);
}

static void back_off(struct sy_call *call, const struct sy_decision *decision, bool goes_on,
                     int64_t now_us)
{
    const struct sy_extras *asked = call->plan.request->extras;
    set_state(call, SY_BACKING_OFF);
    call->facts.backoff_us = decision->backoff_us;
    call->facts.not_before_us = sy_add(now_us, decision->wait_us);
    if (decision->is_asked)
        sy_call_stop_deadline(&call->facts, now_us);
    sy_result_compact(&call->result);
    const enum sy_purpose retry = decision->is_paid ? SY_PAID_ATTEMPT : SY_UNPAID_RETRY;
    sy_waiter_plan_next(&call->waiter, goes_on ? SY_FIRST_ATTEMPT : retry, decision->is_paid);
    if (goes_on) {
        call->uncounted_attempts = sy_result_attempts_made(&call->result);
        call->has_renewed_bearer = false;
    }
    arm(call);
    if (asked->unapplied && !call->facts.may_be_applied)
        asked->unapplied(asked->hold_user);
    sy_announce_wait(call, decision->reason, decision->wait_us, now_us);
}

static bool rewind_streams(struct sy_call *call)
{
    const struct sy_body *body = &call->plan.request->body;
    const bool uploads = body->stream && !call->facts.safety.is_fetching_receipt;
    call->upload_is_spent = uploads && !sy_body_rewind(body, &call->plan.extras->upload);
    call->download_is_spent =
        !sy_download_can_repeat(&call->plan) || sy_event_output_objection(&call->plan);
    return !call->upload_is_spent && !call->download_is_spent;
}

/* Returns the hint that binds the call. */
static int64_t note_endpoint(const struct sy_running *running, const struct sy_attempt_end *end,
                             int64_t now_us)
{
    struct sy_call *call = running->call;
    const size_t count = call->waiter.home->endpoint_count;
    if (count == 0)
        return end->hint_us;
    /* Of two attempts side by side, the one that decides need not have started last. */
    call->endpoints.latest = (uint32_t)running->slot.endpoint;
    /* A stream goes on best where it was. */
    if (end->has_advanced)
        sy_prefer_endpoint(&call->endpoints, count, running->slot.endpoint);
    return sy_note_endpoint_hint(&call->endpoints, count, sy_call_stays(call), end->hint_us,
                                 now_us);
}

static void decide(struct sy_running *running, const struct sy_attempt_end *end, int64_t now_us)
{
    struct sy_call *call = running->call;
    const bool was_too_late =
        record_of(running)->fault == STEADY_FAULT_TIMEOUT && !record_of(running)->sent;
    const bool was_stalled = forgive_stall(call, now_us) && was_too_late;
    if (sy_call_renews_deadline(call) ||
        (end->has_advanced && call->plan.settings->deadline_us == SY_AUTO))
        sy_call_renew_deadline(&call->facts, now_us);
    if (!sy_call_renews_deadline(call))
        sy_call_start_deadline(&call->facts, now_us);
    if (end->reconnect_us > 0 && call->plan.settings->deadline_us == SY_AUTO)
        sy_call_put_off_deadline(&call->facts, sy_min(end->reconnect_us, 3600 * SY_SECOND), now_us);
    const int64_t hint_us = note_endpoint(running, end, now_us);
    struct sy_retry_input input = sy_call_retry_input(running, end, now_us);
    input.hint_us = hint_us;
    input.was_stalled = was_stalled;
    if (input.renews_token && call->client->bearer.number == running->attempt.bearer_number)
        call->client->bearer.send_by_us = call->client->bearer.renew_at_us = 0;
    /* Finding out rewinds them, which is left undone where no retry is in question. */
    input.streams_repeat =
        (end->classification.retryability != SY_TRANSIENT && !input.renews_token) ||
        rewind_streams(call);
    const struct sy_decision decision = sy_decide(&input);
    call->result.fault = record_of(running)->fault;
    free_running(running);
    if (decision.is_free) {
        call->has_renewed_bearer = call->has_renewed_bearer || input.renews_token;
        call->uncounted_attempts++;
        sy_waiter_plan_next(&call->waiter, SY_PAID_ATTEMPT, false);
        enqueue(call, now_us);
    } else if (decision.retries) {
        call->uncounted_attempts += input.is_forgiven;
        call->refusals += input.is_forgiven;
        back_off(call, &decision, input.goes_on, now_us);
    } else {
        if (input.obstacle.until_us > call->facts.start_by_us)
            call->delayed_by = input.obstacle.verdict;
        finish(call, decision.stop, now_us);
    }
}

static void on_attempt_end(struct sy_attempt *attempt)
{
    struct sy_running *running = running_of(attempt);
    struct sy_call *call = running->call;
    const int64_t now_us = sy_loop_now_us(call->client->loop);
    const struct sy_attempt_end end = close_attempt(running, RAN_ITS_COURSE, now_us);
    const bool has_answer = record_of(running)->fault == STEADY_FAULT_NONE;
    const bool is_final = attempt->is_streaming ||
                          (has_answer && sy_call_is_settled_by(&call->facts, &end.classification));
    if (call->running && !is_final) {
        call->was_told_no =
            call->was_told_no || (has_answer && end.classification.retryability == SY_PERMANENT);
        call->facts.not_before_us =
            sy_max(call->facts.not_before_us, sy_add(now_us, sy_max(end.hint_us, 0)));
        free_running(running);
        call->running->second_at_us = sy_call_second_again_at_us(call, &end, now_us);
        arm(call);
        return;
    }
    abandon_attempts(call, OUTRUN, STEADY_FAULT_CANCELLED, now_us);
    /* The server's word on the key covers the other attempt too. */
    call->facts.may_be_applied =
        sy_may_be_applied(call->facts.may_be_applied, end.classification.effect);
    decide(running, &end, now_us);
}

static void start_attempt(struct sy_running *running, int64_t now_us)
{
    struct sy_call *call = running->call;
    /* The server need remember the key only from the first send that it may have applied. */
    if (call->facts.key_expires_us == SY_NEVER || (!call->facts.may_be_applied && !running->next))
        call->facts.key_expires_us = sy_add(now_us, call->plan.settings->contract.key_retention_us);
    running->second_at_us = sy_call_second_at_us(running, now_us);
    running->is_released = true;
    running->attempt.call = call->facts;
    running->attempt.call.may_be_applied = call->facts.may_be_applied || running->next;
    running->attempt.is_second = running->next && sy_attempt_is_silent(&running->next->attempt) &&
                                 call->plan.settings->hedge_us == SY_NEVER;
    arm(call);
    sy_attempt_start(&running->attempt, call->url, now_us);
}

/* Time has passed since the admission, so what was checked then is checked again. */
static void on_attempt_release(struct sy_attempt *attempt)
{
    struct sy_running *running = running_of(attempt);
    struct sy_call *call = running->call;
    const int64_t now_us = sy_loop_now_us(call->client->loop);
    forgive_stall(call, now_us);
    if (sy_call_is_cancelled(call)) {
        interrupt(call, STEADY_FAULT_CANCELLED);
    } else if (now_us <= sy_send_by_us(&call->facts)) {
        start_attempt(running, now_us);
    } else if (running->next) {
        sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TIMEOUT, "held until it was too late");
        on_attempt_end(attempt);
    } else {
        interrupt(call, STEADY_FAULT_TIMEOUT);
    }
}

static void on_attempt_body(struct sy_attempt *attempt, bool is_moving, int64_t now_us)
{
    struct sy_call *call = running_of(attempt)->call;
    (is_moving ? sy_call_stop_deadline : sy_call_start_deadline)(&call->facts, now_us);
    pass_deadline_on(call);
}

/* So that a long stream neither keeps a circuit open nor counts as waiting for its origin. */
static void on_attempt_long_reply(struct sy_attempt *attempt, bool is_open_ended)
{
    struct sy_running *running = running_of(attempt);
    const struct sy_observation observation = sy_attempt_observe_head(attempt);
    sy_slot_record(&running->slot, running->call->waiter.rules, &observation,
                   sy_loop_now_us(attempt->loop));
    if (is_open_ended)
        sy_waiter_open_stream(&running->call->waiter, &running->slot);
    for (struct sy_running *other = running->call->running; other; other = other->next)
        if (other != running)
            sy_attempt_give_way(&other->attempt);
}

static steady_fault on_attempt_interruption(const struct sy_attempt *attempt)
{
    return sy_call_interruption(running_of(attempt)->call);
}

/* False without memory. */
static bool move_to_endpoint(const struct sy_running *running)
{
    struct sy_call *call = running->call;
    const size_t count = call->waiter.home->endpoint_count;
    const size_t index = running->slot.endpoint;
    if (count > 0 && !call->facts.safety.is_fetching_receipt) {
        struct sy_url *url = sy_endpoints_url(&call->client->endpoints, index, &call->plan, NULL);
        if (!url)
            return false;
        sy_url_release(call->url);
        call->url = url;
        record_of(running)->url = sy_url_retain(url);
        sy_note_endpoint(&call->endpoints, count, index);
    }
    return true;
}

static void begin_attempt(struct sy_running *running, int64_t now_us)
{
    static const struct sy_attempt_callbacks callbacks = {
        on_attempt_release,    on_attempt_start, on_attempt_body,
        on_attempt_long_reply, on_attempt_end,   on_attempt_interruption};
    struct sy_call *call = running->call;
    struct sy_attempt *attempt = &running->attempt;
    attempt->callbacks = &callbacks;
    attempt->loop = call->client->loop;
    attempt->plan = &call->plan;
    attempt->has_left_origin = call->has_left_origin;
    attempt->number =
        sy_result_add_attempt(&call->result, call->running != NULL, now_us - call->submitted_us);
    running->second_at_us = SY_NEVER;
    call->facts.safety.has_another_endpoint =
        attempt->number < call->waiter.home->endpoint_count && !sy_call_stays(call);
    running->next = call->running;
    call->running = running;
    set_state(call, SY_RUNNING);
    call->delayed_by = SY_ADMITTED;
    call->facts.has_started = true;
    sy_call_start_deadline(&call->facts, now_us);
    attempt->call = call->facts;
    if (!move_to_endpoint(running)) {
        sy_exchange_fail_no_memory(&attempt->exchange);
        on_attempt_end(attempt);
    } else if (sy_attempt_hold(attempt, call->url,
                               call->waiter.home->endpoint_count ? running->slot.endpoint + 1
                                                                 : 0)) {
        arm(call);
    } else {
        start_attempt(running, now_us);
    }
}

/* Waiting. */

/* Ends the call if its origin's obstacle is more than it can wait out. */
static void on_obstacle(struct sy_waiter *waiter, int64_t now_us)
{
    struct sy_call *call = SY_OWNER(waiter, struct sy_call, waiter);
    steady_stop stop = STEADY_STOP_DONE;
    if (!sy_stops_at_obstacle(&call->facts, waiter->rules, &waiter->queue->facts.obstacle, now_us,
                              &stop))
        return;
    call->delayed_by = waiter->queue->facts.obstacle.verdict;
    finish(call, stop, now_us);
}

static void enqueue(struct sy_call *call, int64_t now_us)
{
    struct sy_waiter *waiter = &call->waiter;
    const struct sy_admission *obstacle = &waiter->home->facts.obstacle;
    set_state(call, SY_QUEUED);
    if (call->facts.is_patient && now_us <= call->facts.start_by_us)
        sy_call_stop_deadline(&call->facts, now_us);
    sy_waiter_enqueue(waiter, waiter->home);
    arm(call);
    /* Known obstacles are applied here, so that no call waits for a slot only to be refused. */
    if (obstacle->until_us > now_us && sy_obstacle_binds(obstacle, waiter->rules))
        on_obstacle(waiter, now_us);
}

static void wait_out(struct sy_call *call, enum sy_verdict verdict, int64_t now_us)
{
    struct sy_waiter *waiter = &call->waiter;
    steady_stop stop = STEADY_STOP_DONE;
    if (verdict == SY_NO_BUDGET) {
        call->delayed_by = verdict;
        if (sy_stops_for_budget(waiter->home->pending_firsts > 0, &stop))
            finish(call, stop, now_us);
        return;
    }
    if (call->state == SY_QUEUED)
        on_obstacle(waiter, now_us);
    if (call->state != SY_QUEUED)
        return;
    const int64_t until_us = waiter->queue->facts.obstacle.until_us;
    sy_waiter_pause(waiter, until_us, now_us);
    if (call->delayed_by == verdict || verdict == SY_CROWDED)
        return;
    call->delayed_by = verdict;
    sy_announce_wait(call, verdict == SY_CIRCUIT_OPEN ? STEADY_WAIT_CIRCUIT : STEADY_WAIT_THROTTLE,
                     sy_max(until_us - now_us, 0), now_us);
}

static bool may_wait_for_output(void *call)
{
    return sy_call_interruption(call) == STEADY_FAULT_NONE;
}

/* Whether an attempt may start now. If not, the call has finished or awaits the bearer token. */
static bool is_ready(struct sy_call *call, int64_t now_us)
{
    steady_client *client = call->client;
    steady_stop stop = STEADY_STOP_DONE;
    forgive_stall(call, now_us);
    if (sy_call_is_cancelled(call)) {
        interrupt(call, STEADY_FAULT_CANCELLED);
    } else if (sy_stops_in_turn(&call->facts, now_us, &stop) ||
               sy_stops_in_outage(&call->facts, call->waiter.rules, &call->waiter.queue->facts,
                                  now_us, &stop)) {
        finish(call, stop, now_us);
    } else if (!sy_download_open(&call->plan, may_wait_for_output, call, &call->error)) {
        /* Opening a pipe waits for its reader, until the call has to end. */
        interrupt(call, sy_call_interruption(call));
    } else if (call->plan.bearer && !sy_bearer_demand(client, now_us)) {
        call->has_joined_fetch = client->own_pending > 0;
        set_state(call, SY_AWAITING_BEARER);
        sy_waiter_withdraw(&call->waiter);
    }
    return call->state == SY_QUEUED;
}

static enum sy_verdict admit(struct sy_call *call, struct sy_slot *slot, int64_t now_us)
{
    struct sy_waiter *waiter = &call->waiter;
    const int64_t ends_by_us = sy_min(call->facts.deadline_us, sy_add(now_us, call->facts.span_us));
    if (waiter->home->endpoint_count == 0)
        return sy_waiter_admit(waiter, waiter->home, ends_by_us, now_us, slot).verdict;
    const struct sy_endpoint_wish wish = sy_call_endpoint_wish(call, now_us);
    return sy_service_admit(waiter, &wish, ends_by_us, now_us, slot).verdict;
}

/* A second attempt is a luxury: whatever stands in its way, it is simply left out. */
static void on_turn(struct sy_waiter *waiter, int64_t now_us)
{
    struct sy_call *call = SY_OWNER(waiter, struct sy_call, waiter);
    const bool is_second = call->state == SY_RUNNING;
    if (is_second ? !sy_call_may_start_second(call, now_us) : !is_ready(call, now_us))
        return;
    struct sy_running *running = malloc(sizeof *running);
    if (!running || !sy_result_reserve_attempt(&call->result)) {
        free(running);
        if (!is_second && !sy_fail_no_memory(&call->error))
            interrupt(call, STEADY_FAULT_NO_MEMORY);
        return;
    }
    *running = (struct sy_running){.call = call};
    const enum sy_verdict verdict = admit(call, &running->slot, now_us);
    if (verdict == SY_ADMITTED) {
        begin_attempt(running, now_us);
        return;
    }
    free(running);
    if (!is_second)
        wait_out(call, verdict, now_us);
}

const struct sy_schedule_callbacks sy_call_schedule_callbacks = {on_turn, on_obstacle};

static void ask_for_second(struct sy_call *call, int64_t now_us)
{
    struct sy_running *running = call->running;
    running->second_at_us = sy_call_second_due_us(running, now_us);
    if (running->second_at_us <= now_us) {
        const bool is_for_silence = call->plan.settings->hedge_us == SY_NEVER;
        running->second_at_us = SY_NEVER;
        if (is_for_silence)
            sy_slot_note_silence(&running->slot, now_us);
        /* Silent attempts may hold every slot. */
        sy_waiter_ask_for_second(&call->waiter,
                                 is_for_silence && !call->client->has_fixed_concurrency);
    }
    arm(call);
}

static void on_timer(struct sy_timer *timer)
{
    struct sy_call *call = SY_OWNER(timer, struct sy_call, timer);
    const int64_t now_us = sy_loop_now_us(call->client->loop);
    forgive_stall(call, now_us);
    if (now_us < sy_call_due_us(call)) {
        arm(call);
    } else if (call->state == SY_BACKING_OFF) {
        enqueue(call, now_us);
    } else if (call->running && call->running->second_at_us <= now_us) {
        ask_for_second(call, now_us);
    } else if (call->running && sy_call_renews_deadline(call)) {
        struct sy_attempt *attempt = &call->running->attempt;
        arm(call); /* for an attempt beside this one */
        sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TIMEOUT, "cut off by the deadline");
        on_attempt_end(attempt);
    } else if (call->state == SY_AWAITING_BEARER) {
        sy_call_meet_bearer(call, STEADY_FAULT_TIMEOUT, "none came within the deadline");
    } else {
        interrupt(call, STEADY_FAULT_TIMEOUT);
    }
}

/* What the client asks. */

struct sy_call *sy_call_new(steady_client *client, const steady_request *request)
{
    struct sy_call *call = malloc(sizeof *call);
    if (!call)
        return NULL;
    *call = (struct sy_call){
        .result.hint_us = -1,
        .client = client,
        .submitted_us = sy_loop_now_us(client->loop),
        .plan.settings = &client->settings,
        .facts.may_be_applied = sy_request_may_be_applied(request),
        .delivery.run = on_delivery,
        .timer.fire = on_timer,
    };
    call->plan.request = sy_request_share(request, &call->error);
    return call;
}

static bool join(struct sy_call *call)
{
    const struct sy_plan *plan = &call->plan;
    const char *name = call->url ? call->url->origin : sy_buffer_text(&plan->request->url);
    const char *scope = plan->settings->scope ? plan->settings->scope : "";
    struct sy_schedule *schedule =
        call->is_clients_own ? &call->client->own_schedule : &call->client->schedule;
    const struct sy_endpoints *endpoints = &call->client->endpoints;
    struct sy_origin *home =
        sy_endpoints_apply(endpoints, plan)
            ? sy_service_get(schedule, endpoints->name.bytes, scope, endpoints->origins,
                             endpoints->count, call->submitted_us)
            : sy_origin_get(schedule, name, scope, call->submitted_us);
    if (!home)
        return sy_fail_no_memory(&call->error);
    /* A replay stays there if it must. Any other call was there before, and would rather return. */
    const uint32_t endpoint = home->endpoint_count > 0 ? plan->request->extras->endpoint : 0;
    if (endpoint > 0 && call->facts.may_be_applied)
        call->endpoints.latest = endpoint - 1;
    else if (endpoint > 0)
        sy_prefer_endpoint(&call->endpoints, home->endpoint_count, endpoint - 1);
    sy_waiter_join(&call->waiter, home, &plan->settings->guard);
    call->waiter.wants_stream = sy_plan_wants_events(plan);
    steady_cancel *cancel = (steady_cancel *)plan->request->extras->cancel;
    if (cancel)
        sy_list_append(&cancel->calls, &call->in_cancel);
    return true;
}

void sy_call_accept(struct sy_call *call, struct sy_wait *wait, steady_done_fn *done, void *user)
{
    steady_client *client = call->client;
    call->wait = wait;
    call->done = done;
    call->user = user;
    call->id = atomic_load_explicit(&client->last_id, memory_order_relaxed) + 1;
    atomic_store_explicit(&client->last_id, call->id, memory_order_release);
    ++*(call->is_clients_own ? &client->own_pending : &client->pending);
    sy_list_append(&client->calls, &call->in_client);
    const struct sy_prepared parts = {&call->plan, &call->facts, &call->url, &call->result};
    if (call->error || !sy_prepare(client, parts, call->submitted_us, &call->error) ||
        !join(call)) {
        finish(call, sy_stop_for_fault(STEADY_FAULT_INVALID), call->submitted_us);
    } else if (sy_call_is_cancelled(call)) {
        finish(call, sy_stop_for_fault(STEADY_FAULT_CANCELLED), call->submitted_us);
    } else {
        if (!call->facts.is_patient && !sy_call_renews_deadline(call))
            sy_call_start_deadline(&call->facts, call->submitted_us);
        enqueue(call, call->submitted_us);
    }
}

void sy_call_accept_own(struct sy_call *call, steady_done_fn *done)
{
    call->is_clients_own = true;
    sy_call_accept(call, NULL, done, NULL);
}

steady_result *sy_call_refuse(struct sy_call *call, const char *reason)
{
    sy_fail(&call->error, STEADY_FAULT_LOCAL, "%s", reason);
    fix_result(call, sy_stop_for_fault(STEADY_FAULT_LOCAL), call->submitted_us);
    call->result.message = sy_message_write(call);
    return sy_call_into_result(call);
}

void sy_call_heed_cancel(struct sy_call *call)
{
    if (call->state < SY_FINISHED && sy_call_is_cancelled(call))
        interrupt(call, STEADY_FAULT_CANCELLED);
}

void sy_call_meet_bearer(struct sy_call *call, steady_fault fault, const char *reason)
{
    if (!reason) {
        enqueue(call, sy_loop_now_us(call->client->loop));
        return;
    }
    sy_fail(&call->error, fault, "no token: %s", reason);
    interrupt(call, fault);
}

void sy_call_forget(struct sy_call *call)
{
    for (struct sy_running *running = call->running, *next = NULL; running; running = next) {
        next = running->next;
        detach(running);
        free_running(running);
    }
    sy_download_disown(&call->plan);
    sy_timer_set(call->client->loop, &call->timer, SY_NEVER);
    /* A blocking call's frame is still on the child's stack, and the parent may yet send it. */
    call->facts.may_be_applied = true;
    fix_result(call, sy_stop_for_fault(STEADY_FAULT_CANCELLED), call->submitted_us);
    call->result.message = call->wait ? sy_message_write(call) : NULL;
    leave_client(call);
    /* If it is another thread's, there is nobody to wake. */
    if (call->wait)
        call->wait->is_over = true;
    else
        let_go(call);
}
