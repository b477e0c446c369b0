#include "client/call.h"

#include "base/error.h"
#include "client/attempt.h"
#include "client/cancel.h"
#include "client/download.h"
#include "client/message.h"
#include "client/prepare.h"
#include "telemetry/metrics.h"
#include "telemetry/tracer.h"

#include <stdlib.h>

static void on_timer(struct sy_timer *timer);

struct sy_call *sy_call_new(steady_client *client, const steady_request *request)
{
    struct sy_call *call = malloc(sizeof *call);
    if (!call)
        return NULL;
    *call = (struct sy_call){
        .result.hint_us = -1,
        .client = client,
        .settings = &client->settings,
        .timer.fire = on_timer,
        .submitted_us = sy_loop_now_us(client->loop),
        .key_expires_us = SY_NEVER,
    };
    call->request = sy_request_share(request, &call->error);
    call->may_be_applied = sy_request_may_be_applied(request);
    return call;
}

steady_result *sy_call_into_result(struct sy_call *call)
{
    if (call->extras) {
        sy_download_free(call->extras->download);
        free(call->extras);
    }
    if (call->request)
        sy_request_release(call->request);
    sy_url_release(call->url);
    steady_error_free(call->error);
    return &call->result;
}

void sy_call_free(struct sy_call *call)
{
    if (call)
        steady_result_free(sy_call_into_result(call));
}

void sy_call_set_deadline(struct sy_call *call, int64_t from_us)
{
    const struct sy_extras *extras = call->request->extras;
    const int64_t own_us =
        call->awaits_first_send ? SY_NEVER : sy_add(from_us, call->settings->deadline_us);
    call->deadline_us = extras->has_deadline ? sy_min(own_us, extras->deadline_us) : own_us;
    const int64_t span_us = sy_max(call->deadline_us, from_us) - from_us;
    const int64_t least_us =
        sy_min_attempt_us(call->settings->min_attempt_us, call->terms.is_read, span_us);
    /* No time left means expired, even if no least time is asked for. */
    call->start_by_us = call->deadline_us == SY_NEVER
                            ? SY_NEVER
                            : sy_max(call->deadline_us, 0) - sy_max(least_us, 1);
}

static int64_t due_us(const struct sy_call *call)
{
    if (call->state == SY_BACKING_OFF)
        return call->not_before_us;
    return call->state == SY_FLYING && !sy_attempt_is_held(call) ? call->deadline_us
                                                                 : sy_add(call->start_by_us, 1);
}

/* A timer that is early is left alone: most calls end before it fires. */
void sy_call_arm(struct sy_call *call)
{
    const int64_t at_us = due_us(call);
    if (!sy_heap_holds(&call->timer.node) || call->timer.node.key > at_us)
        sy_timer_set(call->client->loop, &call->timer, at_us);
}

static void on_timer(struct sy_timer *timer)
{
    struct sy_call *call = SY_OWNER(timer, struct sy_call, timer);
    const int64_t now_us = sy_loop_now_us(call->client->loop);
    if (now_us < due_us(call))
        sy_call_arm(call);
    else if (call->state == SY_BACKING_OFF)
        sy_queue_add(call, now_us);
    else
        sy_attempts_cut_off(call, STEADY_STOP_DEADLINE);
}

void sy_call_accept(struct sy_call *call)
{
    steady_client *client = call->client;
    call->id = atomic_load_explicit(&client->last_id, memory_order_relaxed) + 1;
    atomic_store_explicit(&client->last_id, call->id, memory_order_release);
    client->pending++;
    sy_list_append(&client->calls, &call->in_client);
    if (call->error || !sy_call_prepare(call) || !sy_queue_join(call)) {
        sy_call_finish(call, STEADY_STOP_PERMANENT, call->submitted_us);
        return;
    }
    if (sy_call_is_cancelled(call)) {
        sy_call_finish(call, STEADY_STOP_CANCELLED, call->submitted_us);
        return;
    }
    steady_cancel *token = (steady_cancel *)call->request->extras->cancel;
    if (token)
        sy_list_append(&token->calls, &call->extras->in_token);
    sy_call_shed_url(call);
    sy_queue_add(call, call->submitted_us);
}

static bool has_its_parts(struct sy_call *call)
{
    if (!sy_call_is_work(call) && !sy_call_url(call))
        return sy_fail_no_memory(&call->error);
    return sy_download_open(call) &&
           (sy_result_reserve_attempt(&call->result) || sy_fail_no_memory(&call->error));
}

static bool stop_now(struct sy_call *call, steady_stop stop, int64_t now_us)
{
    sy_call_finish(call, stop, now_us);
    return false;
}

/* Opening a pipe waits for its reader, until the call has to end. */
static steady_stop stop_without_parts(const struct sy_call *call)
{
    const steady_fault interruption = sy_call_interruption(call);
    if (interruption == STEADY_FAULT_NONE)
        return STEADY_STOP_PERMANENT;
    return interruption == STEADY_FAULT_TIMEOUT ? STEADY_STOP_DEADLINE : STEADY_STOP_CANCELLED;
}

/* Even an idempotent write from long ago could undo what was written since. */
static bool is_stale_replay(const struct sy_call *call, int64_t now_us)
{
    return call->may_be_applied && !call->terms.is_read && call->result.attempt_count == 0 &&
           now_us >= call->key_expires_us;
}

bool sy_call_is_ready(struct sy_call *call, int64_t now_us)
{
    if (sy_call_is_cancelled(call))
        return stop_now(call, STEADY_STOP_CANCELLED, now_us);
    if (is_stale_replay(call, now_us) ||
        (call->may_be_applied && !sy_is_repeatable(&call->terms, call->key_expires_us, now_us)))
        return stop_now(call, STEADY_STOP_UNSAFE, now_us);
    if (now_us > call->start_by_us)
        return stop_now(call, STEADY_STOP_DEADLINE, now_us);
    if (!has_its_parts(call))
        return stop_now(call, stop_without_parts(call), sy_loop_now_us(call->client->loop));
    return !sy_token_detains(call);
}

void sy_call_back_off(struct sy_call *call, const struct sy_decision *decision, int64_t now_us)
{
    call->state = SY_BACKING_OFF;
    call->purpose = decision->is_paid ? SY_PAID_ATTEMPT : SY_UNPAID_RETRY;
    call->holds_token = decision->is_paid;
    call->backoff_us = decision->backoff_us;
    call->not_before_us = sy_add(now_us, decision->wait_us);
    sy_result_compact(&call->result, &call->route->latest_refusal);
    sy_queue_note_retry(call);
    sy_call_arm(call);
    const struct sy_extras *asked = call->request->extras;
    if (asked->unapplied && !call->may_be_applied)
        asked->unapplied(asked->hold_user);
    sy_call_announce(call, &(steady_event){.type = STEADY_EVENT_WAIT,
                                           .now_us = now_us,
                                           .wait_us = decision->wait_us,
                                           .wait_reason = decision->reason});
    sy_call_shed_url(call);
}

static void fix_result(struct sy_call *call, steady_stop stop, int64_t now_us)
{
    steady_result *result = &call->result;
    result->stop = stop;
    result->outcome = sy_outcome(&call->terms, stop, call->may_be_applied);
    result->is_safe_to_repeat = call->terms.is_idempotent || call->terms.dedupes;
    result->elapsed_us = now_us - call->submitted_us;
    if (call->error)
        result->fault = steady_error_fault(call->error);
    else if (stop == STEADY_STOP_CANCELLED)
        result->fault = STEADY_FAULT_CANCELLED;
    else if (stop == STEADY_STOP_DEADLINE && result->attempt_count == 0)
        result->fault = STEADY_FAULT_TIMEOUT;
}

static void on_finished(struct sy_task *task)
{
    sy_call_deliver(SY_OWNER(task, struct sy_call, task));
}

void sy_call_finish(struct sy_call *call, steady_stop stop, int64_t now_us)
{
    struct sy_loop *loop = call->client->loop;
    call->state = SY_FINISHED;
    fix_result(call, stop, now_us);
    sy_timer_set(loop, &call->timer, SY_NEVER);
    sy_link_remove(&call->task.link);
    if (call->route)
        sy_queue_note_finish(call, now_us);
    call->task.run = on_finished;
    sy_task_schedule(loop, &call->task);
}

steady_result *sy_call_refuse(struct sy_call *call)
{
    fix_result(call, STEADY_STOP_PERMANENT, call->submitted_us);
    call->result.message = sy_message_write(call);
    return sy_call_into_result(call);
}

static void announce_end(struct sy_call *call)
{
    struct sy_loop *loop = call->client->loop;
    steady_event event = {.type = STEADY_EVENT_CALL_ENDED,
                          .now_us = call->submitted_us + call->result.elapsed_us,
                          .result = &call->result};
    const bool was_busy = loop->busy;
    loop->busy = true;
    sy_call_announce(call, &event);
    loop->busy = was_busy;
    if (call->route && call->settings->tracer)
        sy_tracer_record(call->settings->tracer, &event, &call->extras->trace,
                         call->request->extras->tracestate,
                         loop->driver->wall_us(loop) - (sy_loop_now_us(loop) - event.now_us));
}

static void unlink_from_client(struct sy_call *call)
{
    sy_link_remove(&call->task.link);
    sy_link_remove(&call->in_client);
    if (call->route)
        sy_queue_leave(call);
    if (call->extras) {
        sy_link_remove(&call->extras->in_token);
        sy_download_close(call->extras->download);
    }
    call->client->pending--;
    call->state = SY_DELIVERED;
}

static void complete(void *argument)
{
    const struct sy_call *call = argument;
    call->done(&call->result, call->user);
}

static void recycle(struct sy_call *call)
{
    sy_spares_keep(&call->client->spares, call->result.reply);
    call->result.reply = NULL;
    sy_call_free(call);
}

void sy_call_deliver(struct sy_call *call)
{
    steady_client *client = call->client;
    sy_client_enter(client);
    if (call->route && !call->result.url && sy_call_url(call))
        call->result.url = sy_url_retain(call->url);
    if (call->result.stop != STEADY_STOP_DONE)
        call->result.message = sy_message_write(call);
    announce_end(call);
    unlink_from_client(call);
    if (call->done)
        sy_loop_call_out(client->loop, complete, call);
    if (!call->is_blocking)
        recycle(call);
    if (client->pending == 0)
        sy_spares_free(&client->spares);
    sy_client_leave(client);
}

void sy_call_forget(struct sy_call *call)
{
    sy_attempts_forget(call);
    if (call->extras)
        sy_download_disown(call->extras->download);
    sy_timer_set(call->client->loop, &call->timer, SY_NEVER);
    /* A blocking call's frame is still on the child's stack, and the parent may yet send it. */
    call->may_be_applied = true;
    fix_result(call, STEADY_STOP_CANCELLED, call->submitted_us);
    call->result.message = call->is_blocking ? sy_message_write(call) : NULL;
    unlink_from_client(call);
    if (!call->is_blocking)
        sy_call_free(call);
}

void sy_call_announce(struct sy_call *call, steady_event *event)
{
    const struct sy_settings *settings = call->settings;
    const steady_result *result = &call->result;
    event->call_id = call->id;
    event->call_user = call->user;
    event->tag = call->request ? call->request->extras->tag : NULL;
    event->method = call->request ? call->request->method : SY_OTHER_METHOD;
    event->method_name = call->request ? call->request->method_name : "";
    if (!event->attempt && result->attempt_count > 0)
        event->attempt = &result->attempts[result->attempt_count - 1];
    if (call->route) {
        struct sy_slot_ref unknown = {0};
        const bool is_usual = !settings->from_request.service;
        event->url = sy_call_url(call) ? call->url->text : NULL;
        event->origin = call->route->node.name;
        event->service = settings->service ? settings->service : event->origin;
        sy_metrics_record(call->client->group, is_usual ? &call->route->counters : &unknown, event);
    }
    if (settings->watch)
        settings->watch(event, settings->watch_user);
}
