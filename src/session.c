#include "session.h"

#include "say.h"
#include "signals.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEXT_SIZE = 2048
};

static void log_headers(const char *label, const steady_event *event, char direction,
                        const steady_headers *headers)
{
    size_t cursor = 0;
    const char *name = NULL;
    const char *value = NULL;
    while (steady_headers_next(headers, &cursor, &name, &value)) {
        char shown[TEXT_SIZE];
        steady_event_redact_header(event, name, value, shown, sizeof shown);
        say("%s%c %s: %s", label, direction, name, shown);
    }
}

static void log_timings(const char *label, const steady_attempt *attempt)
{
    const char *peer = steady_attempt_peer(attempt);
    char reply[64] = "no reply";
    if (steady_attempt_first_byte_ms(attempt) > 0)
        (void)snprintf(reply, sizeof reply, "first byte at %.1f ms",
                       steady_attempt_first_byte_ms(attempt));
    say("%s* %s%sDNS %.1f ms, connect %.1f ms, TLS %.1f ms, %s", label, peer, *peer ? ": " : "",
        steady_attempt_dns_ms(attempt), steady_attempt_connect_ms(attempt),
        steady_attempt_tls_ms(attempt), reply);
}

void log_labelled_event(const char *label, const steady_event *event)
{
    char text[TEXT_SIZE];
    steady_event_format(event, text, sizeof text);
    say("%s* %s", label, text);
    const steady_outgoing *outgoing = steady_event_outgoing(event);
    if (outgoing) {
        steady_redact_url(steady_outgoing_url(outgoing), text, sizeof text);
        say("%s> %s %s", label, steady_outgoing_method(outgoing), text);
        log_headers(label, event, '>', steady_outgoing_headers(outgoing));
    }
    const steady_attempt *attempt = steady_event_attempt(event);
    if (steady_event_kind(event) != STEADY_EVENT_ATTEMPT_ENDED)
        return;
    log_timings(label, attempt);
    if (steady_attempt_status(attempt)) {
        say("%s< %d", label, steady_attempt_status(attempt));
        log_headers(label, event, '<', steady_attempt_headers(attempt));
    }
}

void log_event(const steady_event *event, void *user)
{
    (void)user;
    log_labelled_event("", event);
}

static bool start_tracing(struct session *session, const struct arguments *arguments)
{
    session->traceparent = flag_value(arguments, "traceparent");
    session->tracestate = flag_value(arguments, "tracestate");
    if (!session->spans.path)
        return true;
    if (!session->traceparent) {
        session->traceparent = getenv("TRACEPARENT");
        if (!session->tracestate)
            session->tracestate = getenv("TRACESTATE");
    }
    const char *service_name = getenv("OTEL_SERVICE_NAME");
    session->tracer = steady_tracer_new(service_name && *service_name ? service_name : "steady");
    if (!session->tracer)
        return complain_no_memory();
    steady_options_set_tracer(arguments->options, session->tracer);
    return true;
}

/* The later one would destroy the earlier, such as the reply to a payment. */
static bool outputs_differ(const struct arguments *arguments)
{
    static const char *const names[] = {"group",  "output",  "dump-header",
                                        "report", "metrics", "spans"};
    char group[PATH_MAX];
    const char *paths[COUNT(names)] = {
        steady_options_get(arguments->options, "group", group, sizeof group) ? group : NULL};
    for (size_t i = 1; i < COUNT(names); i++) {
        paths[i] = flag_value(arguments, names[i]);
        for (size_t j = 0; j < i; j++)
            if (is_same_file(paths[j], paths[i]))
                return complain("--%s and --%s name the same file", names[j], names[i]);
    }
    return true;
}

bool session_open(struct session *session, const struct arguments *arguments,
                  steady_event_fn *watch, void *user)
{
    const bool is_silent = flag_is_on(arguments, "silent");
    *session = (struct session){
        .is_silent = is_silent,
        .shows_errors = !is_silent || flag_is_on(arguments, "show-error"),
        .is_verbose = flag_is_on(arguments, "verbose"),
    };
    if (!outputs_differ(arguments) ||
        !output_open(&session->metrics, flag_value(arguments, "metrics"), OUTPUT_REPLACE) ||
        !output_open(&session->spans, flag_value(arguments, "spans"), OUTPUT_APPEND) ||
        !start_tracing(session, arguments))
        return false;
    if (watch || session->is_verbose)
        steady_options_set_event_callback(arguments->options, watch ? watch : log_event, user);
    steady_error *error = NULL;
    session->client = steady_client_new(arguments->options, &error);
    return session->client || complain_of(error);
}

void session_trace(const struct session *session, steady_request *request)
{
    if (session->traceparent)
        steady_request_adopt_trace(request, session->traceparent, session->tracestate);
}

void session_flush_spans(struct session *session)
{
    char *spans = session->tracer ? steady_tracer_flush(session->tracer) : NULL;
    if (!spans)
        return;
    const size_t length = strlen(spans);
    spans[length] = '\n'; /* in the NUL's place, so that one write appends the whole line */
    if (!output_write(&session->spans, spans, length + 1))
        output_close(&session->spans);
    free(spans);
}

static void write_metrics(struct session *session)
{
    char *text = steady_group_metrics(steady_client_group(session->client));
    if (text)
        output_write(&session->metrics, text, strlen(text));
    else
        complain("cannot write %s: out of memory", session->metrics.path);
    free(text);
}

void session_close(struct session *session)
{
    catch_signals(NULL, NULL);
    if (session->client && session->metrics.path)
        write_metrics(session);
    steady_client_free(session->client);
    session_flush_spans(session);
    if (session->tracer && steady_tracer_dropped(session->tracer) > 0)
        complain("%" PRIu64 " spans were dropped", steady_tracer_dropped(session->tracer));
    steady_tracer_free(session->tracer);
    output_close(&session->metrics);
    output_close(&session->spans);
    *session = (struct session){0};
}
