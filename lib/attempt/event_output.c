#include "attempt/event_output.h"

#include "base/random.h"
#include "content/event_stream.h"
#include "policy/reconnect.h"

#include <stdlib.h>
#include <string.h>

static const char last_id_header[] = "Last-Event-ID";
static const char event_stream_type[] = "text/event-stream";

struct sy_event_output {
    struct sy_event_stream stream;
    struct sy_reconnection reconnection;
    uint64_t opening_id_hash; /* of the last id when the stream opened */
    int64_t opened_us;
    bool reconnects; /* from the first stream on */
    bool has_delivered;
    bool was_ended; /* by the callback */
};

static struct sy_event_output *output_of(const struct sy_plan *plan)
{
    return plan->extras ? plan->extras->events : NULL;
}

static const char *last_id(const struct sy_event_output *output)
{
    return sy_buffer_text(&output->stream.last_id);
}

static bool has_type(const struct sy_reply *reply, const char *wanted)
{
    const char *type = steady_headers_get(&reply->headers, "Content-Type");
    return type && strcspn(type, "; \t") == strlen(wanted) && sy_has_prefix(type, wanted);
}

bool sy_attempt_is_open_ended(const struct sy_attempt *attempt)
{
    const struct sy_reply *reply = attempt->exchange.reply;
    if (attempt->plan->request->extras->output_path ||
        steady_headers_get(&reply->headers, "Content-Length"))
        return false;
    return has_type(reply, event_stream_type) || has_type(reply, "application/x-ndjson") ||
           has_type(reply, "application/ndjson");
}

bool sy_event_output_open(const struct sy_plan *plan)
{
    struct sy_event_output *output = plan->extras->events = calloc(1, sizeof *output);
    if (!output)
        return false;
    output->stream.max_event_bytes = (size_t)sy_min(plan->settings->max_event_size, PTRDIFF_MAX);
    const char *id = steady_headers_get(&plan->request->headers, last_id_header);
    if (!id && !steady_headers_get(&plan->request->extras->omitted, last_id_header))
        id = steady_headers_get(plan->clients_headers, last_id_header);
    return !id || sy_buffer_append_text(&output->stream.last_id, id);
}

/* It chooses the events, so like Range it follows a redirect to another origin. */
void sy_event_output_ask_for_rest(struct sy_attempt *attempt)
{
    const struct sy_event_output *output = output_of(attempt->plan);
    if (!output)
        return;
    steady_headers *headers = &attempt->exchange.outgoing.headers;
    sy_headers_remove(headers, last_id_header);
    if (*last_id(output))
        sy_headers_add(headers, last_id_header, last_id(output));
}

void sy_event_output_take_head(struct sy_attempt *attempt)
{
    struct sy_event_output *output = output_of(attempt->plan);
    const struct sy_reply *reply = attempt->exchange.reply;
    if (!output || reply->status / 100 != 2 || reply->status == 204 ||
        !has_type(reply, event_stream_type))
        return;
    attempt->is_streaming = true;
    output->reconnects = attempt->plan->request->method == SY_GET && attempt->call.safety.is_read &&
                         attempt->call.safety.is_idempotent;
    output->opening_id_hash = sy_hash_text(0, last_id(output));
    output->opened_us = sy_loop_now_us(attempt->loop);
    sy_event_stream_restart(&output->stream);
}

static bool refuse_event(struct sy_attempt *attempt, steady_error *error)
{
    if (steady_error_fault(error) == STEADY_FAULT_TOO_LARGE)
        sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TOO_LARGE,
                         "an event is larger than max-event-size (%zu bytes)",
                         output_of(attempt->plan)->stream.max_event_bytes);
    return sy_exchange_fail_with(&attempt->exchange, error);
}

bool sy_event_output_take(struct sy_attempt *attempt, struct sy_bytes *bytes)
{
    struct sy_event_output *output = output_of(attempt->plan);
    const struct sy_extras *asked = attempt->plan->request->extras;
    struct sy_server_event event;
    steady_error *error = NULL;
    const enum sy_event_step found =
        sy_event_stream_next(&output->stream, &bytes->at, bytes->end, &event, &error);
    if (found != SY_EVENT_FOUND)
        return found == SY_EVENT_NEEDS_MORE || refuse_event(attempt, error);
    if (attempt->callbacks->interruption(attempt) == STEADY_FAULT_CANCELLED)
        return sy_exchange_fail(&attempt->exchange, STEADY_FAULT_CANCELLED, "cancelled");
    output->has_delivered = true;
    const steady_stream_step step =
        asked->take_event(event.type, event.id, event.data, event.length, asked->write_user);
    output->was_ended = step == STEADY_STREAM_END;
    return step == STEADY_STREAM_GO_ON ||
           sy_exchange_fail(&attempt->exchange,
                            output->was_ended ? STEADY_FAULT_CANCELLED : STEADY_FAULT_WORK,
                            "the application failed the stream at an event");
}

bool sy_event_output_was_ended(struct sy_attempt *attempt)
{
    if (!sy_attempt_streams_events(attempt) || !output_of(attempt->plan)->was_ended)
        return false;
    struct sy_exchange *exchange = &attempt->exchange;
    free(exchange->detail);
    exchange->detail = NULL;
    exchange->fault = STEADY_FAULT_NONE;
    exchange->os_error = 0;
    return true;
}

/* Without chunks, half an event is the only sign of a cut. */
bool sy_event_output_is_whole(struct sy_attempt *attempt)
{
    return !sy_event_stream_is_inside_event(&output_of(attempt->plan)->stream) ||
           sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TRUNCATED,
                            "the stream ended inside an event");
}

bool sy_event_output_accepts(struct sy_attempt *attempt)
{
    if (attempt->is_streaming)
        return true;
    const int status = attempt->exchange.reply->status;
    return status == 204 || status == 304 ||
           sy_exchange_fail(&attempt->exchange, STEADY_FAULT_MALFORMED,
                            "the reply's Content-Type is not %s", event_stream_type);
}

void sy_event_output_judge(const struct sy_attempt *attempt, steady_attempt *record,
                           struct sy_attempt_end *end)
{
    struct sy_event_output *output = output_of(attempt->plan);
    /* The wrong kind of reply is still an answer. */
    if (output && attempt->is_whole && record->fault)
        end->observation.health = SY_HEALTH_ANSWERED;
    if (!output || !output->reconnects || output->was_ended)
        return;
    const struct sy_stream_facts facts = {
        .has_opened = attempt->is_streaming,
        .has_new_id = sy_hash_text(0, last_id(output)) != output->opening_id_hash,
        .lasted_us = sy_loop_now_us(attempt->loop) - output->opened_us,
        .retry_us = output->stream.has_retry ? sy_from_ms(output->stream.retry_ms) : -1,
    };
    end->reconnect_us =
        sy_reconnect_wait_us(&output->reconnection, &facts, &attempt->plan->settings->backoff,
                             sy_random_fraction(&attempt->loop->jitter));
    end->has_advanced = facts.has_opened;
    if (facts.has_opened && end->classification.retryability == SY_SUCCESS) {
        end->classification.retryability = SY_TRANSIENT;
        record->detail = strdup("the event stream ended");
    }
}

const char *sy_event_output_objection(const struct sy_plan *plan)
{
    const struct sy_event_output *output = output_of(plan);
    if (output && output->has_delivered && !output->reconnects)
        return "events were delivered, and only a GET's stream can go on from the last one";
    if (output && !sy_is_header_value(last_id(output)))
        return "the last event's id holds a control character, so no header can carry it";
    return NULL;
}

void sy_event_output_free(const struct sy_plan *plan)
{
    if (output_of(plan)) {
        sy_event_stream_free(&output_of(plan)->stream);
        free(output_of(plan));
    }
}
