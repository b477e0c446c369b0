/* Written as text: building a jansson tree for each span would cost more than the call. */
#include "telemetry/spans.h"

#include "base/text.h"
#include "telemetry/text.h"

#include <steady/error.h>
#include <steady/result.h>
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
    char host[256];
    int64_t port;
};

struct span {
    uint64_t id;
    uint64_t parent;
    enum span_kind kind;
    double started_ms;
    double elapsed_ms;
};

static void put(const struct call *call, const char *text)
{
    sy_buffer_append_text(call->out, text);
}

static void put_integer(const struct call *call, int64_t value)
{
    char text[SY_INTEGER_SIZE];
    sy_buffer_append(call->out, text, sy_write_integer(text, sy_max(value, 0)));
}

static void put_id(const struct call *call, const char *before, uint64_t id)
{
    char text[16];
    sy_trace_write_hex(text, sizeof text, id);
    put(call, before);
    sy_buffer_append(call->out, text, sizeof text);
}

static int64_t to_us(double time_ms)
{
    return (int64_t)(time_ms * (double)SY_MILLISECOND + 0.001);
}

static void put_time(const struct call *call, const char *before, double after_ms)
{
    put(call, before);
    put_integer(call, sy_multiply(call->started_us + to_us(after_ms), 1000));
}

static void begin_attribute(const struct call *call, const char *key, const char *type)
{
    const struct sy_buffer *out = call->out;
    put(call,
        out->length > 0 && out->bytes[out->length - 1] == '[' ? "{\"key\":\"" : ",{\"key\":\"");
    put(call, key);
    put(call, "\",\"value\":{\"");
    put(call, type);
    put(call, "Value\":");
}

/* Does nothing for NULL. */
static void add_text(const struct call *call, const char *key, const char *value)
{
    if (!value)
        return;
    begin_attribute(call, key, "string");
    sy_append_quoted(call->out, value);
    put(call, "}}");
}

static void add_integer(const struct call *call, const char *key, int64_t value)
{
    begin_attribute(call, key, "int");
    put(call, "\"");
    put_integer(call, value);
    put(call, "\"}}");
}

static void add_flag(const struct call *call, const char *key, bool value)
{
    begin_attribute(call, key, "bool");
    put(call, value ? "true}}" : "false}}");
}

static void add_ms(const struct call *call, const char *key, double time_ms)
{
    begin_attribute(call, key, "double");
    sy_append_millionths(call->out, (uint64_t)sy_multiply(sy_max(to_us(time_ms), 0), 1000));
    put(call, "}}");
}

/* Leaves the attributes open for more. */
static void begin_span(const struct call *call, const struct span *span, int status)
{
    put_id(call, ",{\"traceId\":\"", call->trace->id[0]);
    put_id(call, "", call->trace->id[1]);
    put_id(call, "\",\"spanId\":\"", span->id);
    if (span->parent)
        put_id(call, "\",\"parentSpanId\":\"", span->parent);
    put_time(call, "\",\"startTimeUnixNano\":\"", span->started_ms);
    put_time(call, "\",\"endTimeUnixNano\":\"", span->started_ms + span->elapsed_ms);
    put(call, "\",\"kind\":");
    put_integer(call, span->kind);
    put(call, ",\"name\":");
    sy_append_quoted(call->out, call->name);
    if (call->tracestate) {
        put(call, ",\"traceState\":");
        sy_append_quoted(call->out, call->tracestate);
    }
    put(call, ",\"attributes\":[");
    if (!call->method)
        return;
    add_text(call, "http.request.method", call->method);
    if (call->method != call->event->method_name)
        add_text(call, "http.request.method_original", call->event->method_name);
    add_text(call, "url.full", sy_buffer_text(&call->url));
    add_text(call, "server.address", call->host);
    add_integer(call, "server.port", call->port);
    if (status != 0)
        add_integer(call, "http.response.status_code", status);
}

static void end_span(const struct call *call, const char *error_type, const char *message)
{
    add_text(call, "error.type", error_type);
    put(call, "]");
    if (error_type) {
        put(call, ",\"status\":{\"code\":2,\"message\":");
        sy_append_quoted(call->out, message);
        put(call, "}");
    }
    put(call, "}");
}

/* How an attempt ended, in a word: its fault's name, else its status. */
static const char *ending(const steady_attempt *attempt, char text[SY_INTEGER_SIZE])
{
    if (steady_attempt_fault(attempt) != STEADY_FAULT_NONE)
        return steady_fault_name(steady_attempt_fault(attempt));
    sy_write_integer(text, steady_attempt_status(attempt));
    return text;
}

static void put_attempt(const struct call *call, size_t index)
{
    const steady_attempt *attempt = steady_result_attempt(call->event->result, index);
    const steady_fault fault = steady_attempt_fault(attempt);
    const struct span span = {sy_trace_attempt_span(call->trace, steady_attempt_number(attempt)),
                              call->trace->call_span, call->method ? KIND_CLIENT : KIND_INTERNAL,
                              steady_attempt_started_ms(attempt),
                              steady_attempt_elapsed_ms(attempt)};
    char text[SY_INTEGER_SIZE];
    begin_span(call, &span, steady_attempt_status(attempt));
    add_integer(call, "steady.attempt", (int64_t)index + 1);
    add_flag(call, "steady.sent", steady_attempt_was_sent(attempt));
    if (index > 0) {
        const steady_attempt *previous = steady_result_attempt(call->event->result, index - 1);
        if (call->method)
            add_integer(call, "http.request.resend_count", (int64_t)index);
        add_text(call, "steady.retry.reason",
                 steady_attempt_is_hedge(attempt) ? "hedge" : ending(previous, text));
        add_ms(call, "steady.retry.wait_ms", steady_attempt_waited_ms(attempt));
    }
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
                              steady_result_elapsed_ms(result)};
    begin_span(call, &span, steady_result_status(result));
    add_text(call, "steady.service", call->event->service);
    add_text(call, "steady.outcome", steady_outcome_name(steady_result_outcome(result)));
    add_text(call, "steady.stop", stop);
    add_integer(call, "steady.attempts", (int64_t)steady_result_attempt_count(result));
    if (steady_result_outcome(result) == STEADY_SUCCEEDED)
        end_span(call, NULL, "");
    else
        end_span(call, stop, steady_result_message(result));
}

/* The origin is "scheme://host:port", with brackets around an IPv6 address. */
static void find_server(struct call *call, const char *origin)
{
    const char *host = strstr(origin, "://");
    const char *port = strrchr(origin, ':');
    if (!host || port == host)
        return;
    host += strlen("://");
    const size_t brackets = *host == '[' && port - host >= 2;
    sy_copy_text(call->host, sizeof call->host, host + brackets,
                 (size_t)(port - host) - 2 * brackets);
    port++;
    sy_read_integer(&port, &call->port);
}

void sy_append_spans(struct sy_buffer *out, const steady_event *call_ended,
                     const struct sy_trace *trace, const char *tracestate, int64_t wall_us)
{
    struct call call = {
        .out = out,
        .event = call_ended,
        .trace = trace,
        .tracestate = tracestate && *tracestate ? tracestate : NULL,
        .started_us = wall_us - to_us(steady_result_elapsed_ms(call_ended->result)),
        .name = call_ended->origin ? call_ended->origin : "invalid request",
    };
    if (call_ended->url && call_ended->origin) {
        const bool is_known = call_ended->method != SY_OTHER_METHOD;
        call.name = is_known ? call_ended->method_name : "HTTP";
        call.method = is_known ? call_ended->method_name : "_OTHER";
        sy_append_redacted_url(&call.url, call_ended->url);
        find_server(&call, call_ended->origin);
    }
    put_call(&call);
    for (size_t i = 0; i < steady_result_attempt_count(call_ended->result); i++)
        put_attempt(&call, i);
    out->failed |= call.url.failed;
    sy_buffer_free(&call.url);
}
