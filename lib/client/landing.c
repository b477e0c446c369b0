/* The second half of an attempt: what happened to it, and what the call does next. */
#include "client/attempt.h"

#include "base/random.h"
#include "client/download.h"
#include "client/judge.h"

#include <stdlib.h>

/* Stops its exchange, if that is still running, and takes it out of the call. */
static void ground(struct sy_flight *flight)
{
    struct sy_call *call = flight->call;
    struct sy_loop *loop = call->client->loop;
    if (flight->exchange.transfer)
        loop->driver->abort(loop, &flight->exchange);
    sy_timer_set(loop, &flight->timer, SY_NEVER);
    if (call->extras)
        call->extras->hold.flight = NULL;
    sy_link_remove(&call->task.link);
    struct sy_flight **place = &call->flights;
    while (*place != flight)
        place = &(*place)->next;
    *place = flight->next;
}

static void free_flight(struct sy_flight *flight)
{
    sy_queue_release(flight->call->route);
    sy_flight_clear_exchange(flight);
    free(flight);
}

/* Tells the origin's guard, and asks it for the decision if there is a situation to decide. */
static struct sy_decision report(struct sy_flight *flight, const struct sy_ending *ending,
                                 const struct sy_situation *situation)
{
    struct sy_call *call = flight->call;
    const struct sy_guard_rules *rules = &call->settings->guard;
    const double random = sy_random_fraction(&call->client->loop->jitter);
    struct sy_decision decision = {0};
    struct sy_guard *guard = sy_route_lock(call->route, ending->now_us);
    sy_guard_record(guard, rules, &flight->ticket, &ending->observation, ending->now_us, random);
    if (situation)
        decision = sy_decide(situation, guard, rules);
    const struct sy_admission obstacle = sy_guard_obstacle(guard, rules, ending->now_us);
    sy_group_unlock(call->client->group);
    if (situation && !decision.retries && decision.stop == STEADY_STOP_DEADLINE &&
        obstacle.until_us > call->start_by_us)
        call->delayed_by = obstacle.verdict;
    sy_queue_note_health(call->route, &ending->observation, flight->ticket.started_us,
                         ending->now_us);
    sy_queue_note_obstacle(call->route, obstacle, ending->now_us);
    free_flight(flight);
    return decision;
}

static void abandon(struct sy_flight *flight, steady_fault fault, const char *why)
{
    ground(flight);
    sy_exchange_fail(&flight->exchange, fault, "%s", why);
    const struct sy_ending ending = sy_attempt_judge(flight, false);
    report(flight, &ending, NULL);
}

void sy_attempts_cut_off(struct sy_call *call, steady_stop stop)
{
    const bool is_late = stop == STEADY_STOP_DEADLINE;
    if (call->flights && is_late)
        call->result.fault = STEADY_FAULT_TIMEOUT;
    for (struct sy_flight *flight = call->flights, *next = NULL; flight; flight = next) {
        next = flight->next;
        abandon(flight, is_late ? STEADY_FAULT_TIMEOUT : STEADY_FAULT_CANCELLED,
                is_late ? "cut off by the deadline" : "cancelled");
    }
    sy_call_finish(call, stop, sy_loop_now_us(call->client->loop));
}

void sy_attempts_forget(struct sy_call *call)
{
    for (struct sy_flight *flight = call->flights, *next = NULL; flight; flight = next) {
        next = flight->next;
        ground(flight);
        free_flight(flight);
    }
}

static bool streams_repeat(struct sy_call *call)
{
    const struct sy_body *body = &call->request->body;
    const bool uploads = body->stream && !call->terms.is_fetching_receipt;
    call->upload_is_spent = uploads && !sy_body_rewind(body, &call->extras->cursor);
    call->download_is_spent = !sy_download_can_repeat(call);
    return !call->upload_is_spent && !call->download_is_spent;
}

static struct sy_situation situation_of(const struct sy_flight *flight,
                                        const struct sy_ending *ending)
{
    struct sy_call *call = flight->call;
    const struct sy_route *route = call->route;
    const int64_t now_us = ending->now_us;
    const bool is_late =
        sy_flight_attempt(flight)->sent ? now_us >= call->deadline_us : now_us > call->start_by_us;
    return (struct sy_situation){
        .terms = call->terms,
        .judgement = ending->judgement,
        .was_cut_off = ending->fault == STEADY_FAULT_TIMEOUT && is_late,
        .may_be_applied = call->may_be_applied,
        /* Finding out rewinds them, which is left undone where no retry is in question. */
        .streams_repeat = ending->judgement.retryability != SY_TRANSIENT || streams_repeat(call),
        .budget_is_owed = route->debtors > 0,
        .budget_may_grow = route->earners > call->is_earner,
        .attempts = call->result.attempt_count - call->has_renewed_token,
        .max_attempts = call->settings->max_attempts,
        .backoff = call->settings->backoff,
        .previous_backoff_us = call->backoff_us,
        /* The other half of a hedged pair may have been asked for a longer wait. */
        .hint_us = sy_max(ending->hint_us,
                          call->not_before_us > now_us ? call->not_before_us - now_us : -1),
        .now_us = now_us,
        .start_by_us = call->start_by_us,
        .key_expires_us = call->key_expires_us,
        .random = sy_random_fraction(&call->client->loop->jitter),
    };
}

/* A 401 changed nothing, so the call may go again, once, with a fresh token. */
static bool renews_token(const struct sy_flight *flight, const struct sy_ending *ending)
{
    struct sy_call *call = flight->call;
    if (!flight->token_number || sy_flight_attempt(flight)->status != 401 ||
        ending->judgement.effect != SY_REJECTED || call->has_renewed_token)
        return false;
    sy_token_expire(&call->client->token, flight->token_number);
    return streams_repeat(call);
}

void sy_attempt_land(struct sy_flight *flight)
{
    struct sy_call *call = flight->call;
    ground(flight);
    const struct sy_ending ending = sy_attempt_judge(flight, true);
    const bool is_final_word =
        ending.fault == STEADY_FAULT_NONE && ending.judgement.retryability != SY_TRANSIENT;
    if (call->flights && !is_final_word) {
        call->not_before_us = sy_add(ending.now_us, sy_max(ending.hint_us, 0));
        report(flight, &ending, NULL);
        return;
    }
    if (call->flights)
        abandon(call->flights, STEADY_FAULT_CANCELLED, "the other attempt won");
    call->result.fault = ending.fault;
    if (ending.fault == STEADY_FAULT_CANCELLED) {
        report(flight, &ending, NULL);
        sy_call_finish(call, STEADY_STOP_CANCELLED, ending.now_us);
        return;
    }
    if (renews_token(flight, &ending)) {
        report(flight, &ending, NULL);
        call->has_renewed_token = true;
        call->purpose = SY_PAID_ATTEMPT;
        sy_queue_add(call, ending.now_us);
        return;
    }
    const struct sy_situation situation = situation_of(flight, &ending);
    const struct sy_decision decision = report(flight, &ending, &situation);
    if (decision.retries)
        sy_call_back_off(call, &decision, ending.now_us);
    else
        sy_call_finish(call, decision.stop, ending.now_us);
}
