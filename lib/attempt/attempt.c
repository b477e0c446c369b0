#include "attempt/attempt.h"

#include "attempt/clock.h"
#include "attempt/delivery.h"
#include "attempt/download.h"
#include "attempt/flow.h"
#include "attempt/outgoing.h"
#include "attempt/receive.h"
#include "attempt/work.h"
#include "content/inflate.h"

#include <stdlib.h>

static void clear_exchange(struct sy_attempt *attempt)
{
    struct sy_exchange *exchange = &attempt->exchange;
    sy_headers_free(&exchange->outgoing.headers);
    sy_url_release(exchange->outgoing.url);
    steady_error_free(exchange->outgoing.error);
    sy_reply_release(exchange->reply);
    free(exchange->detail);
    sy_buffer_free(&attempt->keyed_body);
    if (attempt->inflater)
        sy_inflater_free(attempt->inflater);
}

void sy_attempt_clear(struct sy_attempt *attempt)
{
    clear_exchange(attempt);
    sy_delivery_clear(&attempt->delivery);
    sy_reply_release(attempt->redirect);
    sy_url_release(attempt->receipt_url);
}

/* libcurl does not say how far it is with a body in memory, so one that may take long is handed
 * over in pieces. A signature by libcurl needs it whole. */
static void feed_large_body(struct sy_attempt *attempt)
{
    enum {
        LARGE_BYTES = 1024 * 1024
    };
    const struct sy_settings *settings = attempt->plan->settings;
    steady_outgoing *outgoing = &attempt->exchange.outgoing;
    attempt->unread = NULL;
    if (!outgoing->body || outgoing->body_length < LARGE_BYTES || outgoing->aws_sigv4 ||
        settings->mock)
        return;
    attempt->unread = outgoing->body;
    attempt->unread_length = (size_t)outgoing->body_length;
    attempt->exchange.is_bulk = true;
    outgoing->body = NULL;
}

bool sy_attempt_send(struct sy_attempt *attempt, struct sy_url *url, int64_t now_us)
{
    const struct sy_plan *plan = attempt->plan;
    const struct sy_settings *settings = plan->settings;
    struct sy_exchange *exchange = &attempt->exchange;
    if (attempt->redirects > 0)
        clear_exchange(attempt);
    attempt->was_sent = attempt->was_sent || exchange->sent;
    attempt->inflater = NULL;
    attempt->bearer_number = 0;
    attempt->is_streaming = attempt->has_received = attempt->is_paused = false;
    attempt->decoded_bytes = 0;
    attempt->exchange_started_us = now_us;
    const struct sy_timings earlier = exchange->timings;
    *exchange = (struct sy_exchange){
        .outgoing.url = sy_url_retain(url),
        .callbacks = &sy_receive_callbacks,
        .own_connection = settings->from_request.connection ? &settings->connection : NULL,
        .connect_timeout_us = settings->connect_timeout_us,
        .send_by_us = sy_send_by_us(&attempt->call),
        .is_bulk = plan->request->body.stream || sy_plan_has_output(plan),
        .wants_new_connection = attempt->is_second,
        .reply = calloc(1, sizeof *exchange->reply),
        .timings = {.dns_us = earlier.dns_us,
                    .connect_us = earlier.connect_us,
                    .tls_us = earlier.tls_us},
    };
    if (!exchange->reply)
        return sy_exchange_fail_no_memory(exchange);
    if (!sy_outgoing_build(attempt, now_us))
        return false;
    if (!attempt->is_started) {
        attempt->is_started = true;
        attempt->callbacks->on_start(attempt, &exchange->outgoing, now_us);
    }
    feed_large_body(attempt);
    attempt->is_uploading = exchange->outgoing.has_body && !exchange->outgoing.body;
    return attempt->loop->driver->start(attempt->loop, exchange);
}

void sy_attempt_start(struct sy_attempt *attempt, struct sy_url *url, int64_t now_us)
{
    sy_attempt_start_clock(attempt, now_us);
    if (url) {
        sy_flow_join(attempt, sy_delivery_on_flow_change);
        attempt->saw_other = attempt->drops_body = attempt->call.safety.is_fetching_receipt;
        if (sy_attempt_send(attempt, url, now_us))
            return;
    } else {
        attempt->is_started = true;
        attempt->callbacks->on_start(attempt, NULL, now_us);
        sy_work_run(attempt);
    }
    attempt->callbacks->on_end(attempt);
}

void sy_attempt_give_way(struct sy_attempt *attempt)
{
    sy_exchange_fail(&attempt->exchange, STEADY_FAULT_CANCELLED, "the other attempt won");
    sy_task_schedule(attempt->loop, &attempt->release);
}

void sy_attempt_stop(struct sy_attempt *attempt)
{
    struct sy_plan_extras *extras = attempt->plan->extras;
    if (attempt->exchange.transfer)
        attempt->loop->driver->abort(attempt->loop, &attempt->exchange);
    sy_attempt_end_body(attempt);
    sy_download_let_go(attempt);
    sy_flow_leave(attempt);
    sy_timer_set(attempt->loop, &attempt->timer, SY_NEVER);
    sy_link_remove(&attempt->release.link);
    if (extras && extras->hold.attempt == attempt)
        extras->hold.attempt = NULL;
}

static void on_release(struct sy_task *task)
{
    struct sy_attempt *attempt = SY_OWNER(task, struct sy_attempt, release);
    if (attempt->exchange.fault == STEADY_FAULT_NONE)
        attempt->callbacks->on_release(attempt);
    else
        attempt->callbacks->on_end(attempt);
}

bool sy_attempt_hold(struct sy_attempt *attempt, const struct sy_url *url, size_t endpoint)
{
    const struct sy_plan *plan = attempt->plan;
    const struct sy_extras *asked = plan->request->extras;
    attempt->release.run = on_release;
    if (asked->hold) {
        plan->extras->hold = (steady_hold){attempt, plan->result->key, url ? url->text : NULL,
                                           endpoint, attempt->loop->threads};
        asked->hold(&plan->extras->hold, asked->hold_user);
    } else if (asked->work) {
        /* Work takes its time, so it runs as a task of its own rather than in the scheduler's. */
        sy_task_schedule(attempt->loop, &attempt->release);
    }
    return asked->hold || asked->work;
}

const char *steady_hold_idempotency_key(const steady_hold *hold)
{
    return hold->key;
}

const char *steady_hold_url(const steady_hold *hold)
{
    return hold->url;
}

void steady_hold_release(steady_hold *hold)
{
    struct sy_threads *threads = hold->threads;
    sy_threads_lock(threads);
    if (hold->attempt)
        sy_task_schedule(hold->attempt->loop, &hold->attempt->release);
    hold->attempt = NULL;
    sy_threads_unlock(threads);
}

void steady_hold_refuse(steady_hold *hold, const char *reason)
{
    struct sy_threads *threads = hold->threads;
    sy_threads_lock(threads);
    if (hold->attempt)
        sy_exchange_fail(&hold->attempt->exchange, STEADY_FAULT_LOCAL, "%s",
                         reason ? reason : "the hold was refused");
    steady_hold_release(hold);
    sy_threads_unlock(threads);
}
