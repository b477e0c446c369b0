/* The first half of an attempt: from its admission until it is on its way. */
#include "client/attempt.h"

#include "client/cancel.h"
#include "client/outgoing.h"
#include "client/receive.h"
#include "client/work.h"
#include "content/inflate.h"

#include <stdlib.h>

static void arm(struct sy_flight *flight)
{
    sy_timer_set(flight->call->client->loop, &flight->timer,
                 sy_min(flight->ends_us, flight->hedges_us));
}

static void on_timer(struct sy_timer *timer)
{
    struct sy_flight *flight = SY_OWNER(timer, struct sy_flight, timer);
    if (flight->hedges_us < flight->ends_us) {
        flight->hedges_us = SY_NEVER;
        arm(flight);
        sy_queue_add_hedge(flight->call);
        return;
    }
    sy_exchange_fail(&flight->exchange, STEADY_FAULT_TIMEOUT, "no reply within attempt-timeout");
    sy_attempt_land(flight);
}

struct sy_flight *sy_flight_new(struct sy_call *call)
{
    struct sy_flight *flight = malloc(sizeof *flight);
    if (flight)
        *flight = (struct sy_flight){
            .call = call, .timer.fire = on_timer, .ends_us = SY_NEVER, .hedges_us = SY_NEVER};
    return flight;
}

void sy_flight_clear_exchange(struct sy_flight *flight)
{
    struct sy_exchange *exchange = &flight->exchange;
    sy_headers_free(&exchange->outgoing.headers);
    sy_url_release(exchange->outgoing.url);
    steady_error_free(exchange->outgoing.error);
    sy_reply_release(exchange->reply);
    free(exchange->detail);
    sy_buffer_free(&flight->keyed_body);
    if (flight->inflater)
        sy_inflater_free(flight->inflater);
    flight->was_sent = flight->was_sent || exchange->sent;
    flight->inflater = NULL;
    flight->token_number = 0;
    flight->is_streaming = false;
    flight->has_received = false;
    flight->decoded_bytes = 0;
    *exchange = (struct sy_exchange){0};
}

void sy_attempt_announce_start(struct sy_flight *flight, const steady_outgoing *outgoing,
                               int64_t now_us)
{
    flight->is_launched = true;
    sy_call_announce(flight->call, &(steady_event){.type = STEADY_EVENT_ATTEMPT_STARTED,
                                                   .now_us = now_us,
                                                   .attempt = sy_flight_attempt(flight),
                                                   .outgoing = outgoing});
}

static bool is_streamed(const struct sy_request *request)
{
    return request->body.stream || request->extras->write || request->extras->output_path;
}

/* The last moment at which sending is still both useful and safe. */
static int64_t send_by_us(const struct sy_call *call)
{
    return sy_call_rests_on_key(call) ? sy_min(call->start_by_us, call->key_expires_us)
                                      : call->start_by_us;
}

bool sy_attempt_send(struct sy_flight *flight, struct sy_url *url, int64_t now_us)
{
    struct sy_call *call = flight->call;
    struct sy_loop *loop = call->client->loop;
    struct sy_exchange *exchange = &flight->exchange;
    exchange->callbacks = &sy_receive_callbacks;
    exchange->owner = call;
    exchange->own_connection =
        call->settings->from_request.connection ? &call->settings->connection : NULL;
    exchange->connect_timeout_us = call->settings->connect_timeout_us;
    exchange->send_by_us = send_by_us(call);
    exchange->is_bulk = is_streamed(call->request);
    exchange->reply = sy_spares_take(&call->client->spares);
    if (!exchange->reply)
        return sy_exchange_fail_no_memory(exchange);
    if (call->result.url != url) {
        sy_url_release(call->result.url);
        call->result.url = sy_url_retain(url);
    }
    call->result.has_left_origin = flight->has_left_origin;
    if (!sy_outgoing_build(flight, url, now_us))
        return false;
    if (!flight->is_launched)
        sy_attempt_announce_start(flight, &exchange->outgoing, now_us);
    return loop->driver->start(loop, exchange);
}

static int64_t hedge_delay_us(struct sy_call *call, int64_t now_us)
{
    const struct sy_settings *settings = call->settings;
    const bool is_first_in_flight = !call->flights->next;
    if (settings->hedge_us == SY_NEVER || !call->terms.is_read || !is_first_in_flight ||
        is_streamed(call->request) || call->request->extras->hold ||
        call->result.attempt_count - call->has_renewed_token >= settings->max_attempts)
        return SY_NEVER;
    if (settings->hedge_us != SY_AUTO)
        return settings->hedge_us;
    const int64_t delay_us = sy_guard_hedge_delay_us(sy_route_lock(call->route, now_us));
    sy_group_unlock(call->client->group);
    return delay_us;
}

static void launch(struct sy_flight *flight, int64_t now_us)
{
    struct sy_call *call = flight->call;
    const struct sy_settings *settings = call->settings;
    if (call->key_expires_us == SY_NEVER)
        call->key_expires_us = sy_add(now_us, settings->contract.key_retention_us);
    const int64_t ends_us = sy_add(now_us, settings->attempt_timeout_us);
    flight->ends_us = ends_us < call->deadline_us ? ends_us : SY_NEVER;
    if (sy_call_is_work(call)) {
        sy_work_run(flight, now_us);
        return;
    }
    flight->hedges_us = sy_add(now_us, hedge_delay_us(call, now_us));
    arm(flight);
    flight->has_left_origin = call->has_left_origin;
    flight->saw_other = flight->drops_body = call->terms.is_fetching_receipt;
    if (!sy_attempt_send(flight, call->url, now_us))
        sy_attempt_land(flight);
}

/* Time has passed since the admission, so what was checked then is checked again. */
static void on_release(struct sy_task *task)
{
    struct sy_call *call = SY_OWNER(task, struct sy_call, task);
    const int64_t now_us = sy_loop_now_us(call->client->loop);
    if (call->flights->exchange.fault != STEADY_FAULT_NONE)
        sy_attempt_land(call->flights);
    else if (sy_call_is_cancelled(call))
        sy_attempts_cut_off(call, STEADY_STOP_CANCELLED);
    else if (now_us > send_by_us(call))
        sy_attempts_cut_off(call, STEADY_STOP_DEADLINE);
    else
        launch(call->flights, now_us);
}

static void add_to_history(struct sy_flight *flight, int64_t now_us)
{
    struct sy_call *call = flight->call;
    steady_result *result = &call->result;
    const int64_t started_us = now_us - call->submitted_us;
    flight->index = result->attempt_count++;
    steady_attempt *attempt = sy_flight_attempt(flight);
    *attempt = (steady_attempt){.number = result->attempt_count,
                                .is_hedge = call->flights != NULL,
                                .started_us = started_us};
    if (flight->index == 0 || attempt->is_hedge)
        return;
    int64_t last_end_us = attempt[-1].started_us + attempt[-1].elapsed_us;
    if (attempt[-1].is_hedge)
        last_end_us = sy_max(last_end_us, attempt[-2].started_us + attempt[-2].elapsed_us);
    attempt->waited_us = started_us - last_end_us;
}

void sy_attempt_begin(struct sy_flight *flight, int64_t now_us)
{
    struct sy_call *call = flight->call;
    add_to_history(flight, now_us);
    flight->next = call->flights;
    call->flights = flight;
    call->state = SY_FLYING;
    call->holds_token = false;
    call->delayed_by = SY_ADMITTED;
    if (call->awaits_first_send) {
        call->awaits_first_send = false;
        sy_call_set_deadline(call, now_us);
    }
    sy_call_arm(call);
    const struct sy_extras *asked = call->request->extras;
    if (asked->hold) {
        call->extras->hold = (steady_hold){flight, call->result.key};
        asked->hold(&call->extras->hold, asked->hold_user);
    } else if (asked->work) {
        /* Work takes its time, so it runs as a task of its own rather than in the dispatcher. */
        steady_hold_release(&(steady_hold){.flight = flight});
    } else {
        launch(flight, now_us);
    }
}

const char *steady_hold_idempotency_key(const steady_hold *hold)
{
    return hold->key;
}

void steady_hold_release(steady_hold *hold)
{
    struct sy_flight *flight = hold->flight;
    if (!flight)
        return;
    hold->flight = NULL;
    flight->call->task.run = on_release;
    sy_task_schedule(flight->call->client->loop, &flight->call->task);
}

void steady_hold_refuse(steady_hold *hold, const char *reason)
{
    if (hold->flight)
        sy_exchange_fail(&hold->flight->exchange, STEADY_FAULT_LOCAL, "%s",
                         reason ? reason : "the hold was refused");
    steady_hold_release(hold);
}
