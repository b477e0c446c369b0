/* Written as text: building a jansson tree for each span would cost more than the call. */
#include "telemetry/spans.h"

#include "base/text.h"
#include "content/json_write.h"
#include "message/result.h"
#include "telemetry/text.h"

#include <stdlib.h>
#include <string.h>

enum span_kind {
    KIND_INTERNAL = 1,
    KIND_CLIENT = 3
};

struct call {
    struct sy_buffer *out;
    const steady_event *event;
    const struct sy_trace *trace;
    const char *tracestate;
    int64_t started_us;
    const char *name;
    const char *method; /* NULL unless the call is HTTP */
    struct sy_buffer url;
    const char *origin;
};

struct span {
    uint64_t id;
    uint64_t parent;
    enum span_kind kind;
    int64_t started_us;
    int64_t elapsed_us;
};

static void put_id(const struct call *call, const char *name, const uint64_t *words, size_t count)
{
    char text[2 * 16 + 1];
    char *end = text;
    for (size_t i = 0; i < count; i++)
        end = sy_trace_write_hex(end, 16, words[i]);
    *end = '\0';
    sy_json_put_text(call->out, name, text);
}

/* OTLP writes 64-bit integers as strings. */
static void put_time(const struct call *call, const char *name, int64_t after_us)
{
    char text[SY_INTEGER_SIZE];
    sy_write_integer(text, sy_multiply(sy_max(call->started_us + after_us, 0), 1000));
    sy_json_put_text(call->out, name, text);
}

/* Returns the buffer, for the value to be put in it. */
static struct sy_buffer *begin_attribute(const struct call *call, const char *key)
{
    sy_json_put(call->out, NULL, "{");
    sy_json_put_text(call->out, "key", key);
    sy_json_put(call->out, "value", "{");
    return call->out;
}

static void add_text(const struct call *call, const char *key, const char *value)
{
    sy_json_put_text(begin_attribute(call, key), "stringValue", value);
    sy_buffer_append_text(call->out, "}}");
}

static void add_integer(const struct call *call, const char *key, int64_t value)
{
    char text[SY_INTEGER_SIZE];
    sy_write_integer(text, value);
    sy_json_put_text(begin_attribute(call, key), "intValue", text);
    sy_buffer_append_text(call->out, "}}");
}

static void add_flag(const struct call *call, const char *key, bool value)
{
    sy_json_put_flag(begin_attribute(call, key), "boolValue", value);
    sy_buffer_append_text(call->out, "}}");
}

static void add_ms(const struct call *call, const char *key, int64_t time_us)
{
    sy_json_put(begin_attribute(call, key), "doubleValue", "");
    sy_append_millionths(call->out, (uint64_t)sy_multiply(sy_max(time_us, 0), 1000));
    sy_buffer_append_text(call->out, "}}");
}

/* From "host:port", with brackets around an IPv6 address. Empty text adds nothing. */
static void add_address(const struct call *call, const char *host_key, const char *port_key,
                        const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon)
        return;
    char host[256];
    const size_t brackets = *text == '[';
    sy_copy_text(host, sizeof host, text + brackets, (size_t)(colon - text) - 2 * brackets);
    add_text(call, host_key, host);
    add_integer(call, port_key, strtol(colon + 1, NULL, 10));
}

/* Leaves the attributes open for more. */
static void begin_span(const struct call *call, const struct span *span, int status)
{
    sy_json_put(call->out, NULL, "{");
    put_id(call, "traceId", call->trace->id, 2);
    put_id(call, "spanId", &span->id, 1);
    if (span->parent)
        put_id(call, "parentSpanId", &span->parent, 1);
    put_time(call, "startTimeUnixNano", span->started_us);
    put_time(call, "endTimeUnixNano", span->started_us + span->elapsed_us);
    sy_json_put_integer(call->out, "kind", span->kind);
    sy_json_put_text(call->out, "name", call->name);
    if (call->tracestate)
        sy_json_put_text(call->out, "traceState", call->tracestate);
    sy_json_put(call->out, "attributes", "[");
    if (!call->method)
        return;
    add_text(call, "http.request.method", call->method);
    if (call->method != call->event->method_name)
        add_text(call, "http.request.method_original", call->event->method_name);
    add_text(call, "url.full", sy_buffer_text(&call->url));
    add_address(call, "server.address", "server.port", strrchr(call->origin, '/') + 1);
    if (status != 0)
        add_integer(call, "http.response.status_code", status);
}

static void end_span(const struct call *call, const char *error_type, const char *message)
{
    if (error_type)
        add_text(call, "error.type", error_type);
    sy_buffer_append_text(call->out, "]");
    if (error_type) {
        sy_json_put(call->out, "status", "{\"code\":2");
        sy_json_put_text(call->out, "message", message);
    }
    sy_buffer_append_text(call->out, error_type ? "}}" : "}");
}

/* How an attempt ended, in a word: its fault's name, else its status. */
static const char *ending(const steady_attempt *attempt, char text[SY_INTEGER_SIZE])
{
    if (steady_attempt_fault(attempt) != STEADY_FAULT_NONE)
        return steady_fault_name(steady_attempt_fault(attempt));
    sy_write_integer(text, steady_attempt_status(attempt));
    return text;
}

static void add_timings(const struct call *call, const struct sy_timings *timings)
{
    if (timings->dns_us || timings->connect_us || timings->tls_us) {
        add_ms(call, "steady.dns_ms", timings->dns_us);
        add_ms(call, "steady.connect_ms", timings->connect_us);
        add_ms(call, "steady.tls_ms", timings->tls_us);
    }
    if (timings->first_byte_us)
        add_ms(call, "steady.first_byte_ms", timings->first_byte_us);
    add_address(call, "network.peer.address", "network.peer.port", timings->peer);
}

static void put_attempt(const struct call *call, size_t index)
{
    const steady_attempt *attempt = steady_result_attempt(call->event->result, index);
    const steady_fault fault = steady_attempt_fault(attempt);
    const struct span span = {sy_trace_attempt_span(call->trace, steady_attempt_number(attempt)),
                              call->trace->call_span, call->method ? KIND_CLIENT : KIND_INTERNAL,
                              attempt->started_us, attempt->elapsed_us};
    char text[SY_INTEGER_SIZE];
    begin_span(call, &span, steady_attempt_status(attempt));
    add_integer(call, "steady.attempt", attempt->number);
    add_flag(call, "steady.sent", steady_attempt_was_sent(attempt));
    if (index > 0) {
        const steady_attempt *previous = steady_result_attempt(call->event->result, index - 1);
        if (call->method)
            add_integer(call, "http.request.resend_count", attempt->number - 1);
        add_text(call, "steady.retry.reason",
                 steady_attempt_is_hedge(attempt) ? "hedge" : ending(previous, text));
        add_ms(call, "steady.retry.wait_ms", attempt->waited_us);
    }
    add_timings(call, sy_attempt_timings(attempt));
    /* The conventions do not count a cancellation as an error. */
    if (fault == STEADY_FAULT_CANCELLED)
        add_flag(call, "steady.cancelled", true);
    const bool failed = fault == STEADY_FAULT_NONE ? steady_attempt_status(attempt) >= 400
                                                   : fault != STEADY_FAULT_CANCELLED;
    end_span(call, failed ? ending(attempt, text) : NULL, steady_attempt_detail(attempt));
}

static void put_call(const struct call *call)
{
    const steady_result *result = call->event->result;
    const char *stop = steady_stop_name(steady_result_stop(result));
    const struct span span = {call->trace->call_span, call->trace->parent_span, KIND_INTERNAL, 0,
                              result->elapsed_us};
    begin_span(call, &span, steady_result_status(result));
    if (call->event->service)
        add_text(call, "steady.service", call->event->service);
    add_text(call, "steady.outcome", steady_outcome_name(steady_result_outcome(result)));
    add_text(call, "steady.stop", stop);
    add_integer(call, "steady.attempts", sy_result_attempts_made(result));
    if (steady_result_outcome(result) == STEADY_SUCCEEDED)
        end_span(call, NULL, "");
    else
        end_span(call, stop, steady_result_message(result));
}

static void set_server(struct call *call, const char *url, const char *origin)
{
    call->out->failed |= call->url.failed;
    sy_buffer_truncate(&call->url, 0);
    sy_append_redacted_url(&call->url, url);
    call->origin = origin;
}

void sy_append_spans(struct sy_buffer *out, const steady_event *call_ended,
                     const struct sy_trace *trace, const char *tracestate, int64_t wall_us)
{
    struct call call = {
        .out = out,
        .event = call_ended,
        .trace = trace,
        .tracestate = tracestate && *tracestate ? tracestate : NULL,
        .started_us = wall_us - call_ended->result->elapsed_us,
        .name = call_ended->origin ? call_ended->origin : "invalid request",
    };
    if (call_ended->url && call_ended->origin) {
        const bool is_known = call_ended->method != SY_OTHER_METHOD;
        call.name = is_known ? call_ended->method_name : "HTTP";
        call.method = is_known ? call_ended->method_name : "_OTHER";
        set_server(&call, call_ended->url, call_ended->origin);
    }
    put_call(&call);
    for (size_t i = 0; i < steady_result_attempt_count(call_ended->result); i++) {
        const struct sy_url *url = steady_result_attempt(call_ended->result, i)->url;
        if (url)
            set_server(&call, url->text, url->origin);
        put_attempt(&call, i);
    }
    out->failed |= call.url.failed;
    sy_buffer_free(&call.url);
}
