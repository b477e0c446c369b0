#include "telemetry/event.h"

#include "base/text.h"
#include "content/problem.h"
#include "telemetry/text.h"

#include <inttypes.h>
#include <steady/auth.h>
#include <steady/error.h>
#include <steady/result.h>
#include <string.h>

enum {
    LONGEST_TEXT = 2048
};

steady_event_type steady_event_kind(const steady_event *event)
{
    return event->type;
}

uint64_t steady_event_call_id(const steady_event *event)
{
    return event->call_id;
}

void *steady_event_call_user(const steady_event *event)
{
    return event->call_user;
}

void *steady_event_tag(const steady_event *event)
{
    return event->tag;
}

const steady_attempt *steady_event_attempt(const steady_event *event)
{
    return event->attempt;
}

const steady_outgoing *steady_event_outgoing(const steady_event *event)
{
    return event->outgoing;
}

double steady_event_wait_ms(const steady_event *event)
{
    return sy_to_ms(event->wait_us);
}

steady_wait_reason steady_event_wait_reason(const steady_event *event)
{
    return event->wait_reason;
}

const steady_result *steady_event_result(const steady_event *event)
{
    return event->result;
}

/* To a tenth of its unit. */
static void append_duration(struct sy_buffer *line, double time_ms)
{
    const bool in_seconds = time_ms >= 999.95;
    const double tenths = time_ms > 0 ? time_ms * (in_seconds ? 0.01 : 10) + 0.5 : 0;
    sy_append_millionths(line, (uint64_t)tenths * 100000);
    sy_buffer_append_text(line, in_seconds ? " s" : " ms");
}

static void append_attempt_name(struct sy_buffer *line, const steady_attempt *attempt)
{
    sy_buffer_printf(line, "attempt %zu%s", steady_attempt_number(attempt),
                     steady_attempt_is_hedge(attempt) ? " (a hedge)" : "");
}

static void describe_start(struct sy_buffer *line, const steady_event *event)
{
    append_attempt_name(line, event->attempt);
    sy_buffer_append_text(line, ": ");
    if (!event->url) {
        sy_buffer_append_printable(line, event->origin ? event->origin : "", LONGEST_TEXT);
        return;
    }
    /* After a redirect, what is sent may differ from what was asked for. */
    const steady_outgoing *outgoing = event->outgoing;
    sy_buffer_append_printable(
        line, outgoing ? steady_outgoing_method(outgoing) : event->method_name, LONGEST_TEXT);
    sy_buffer_append_text(line, " ");
    sy_append_redacted_url(line, outgoing ? steady_outgoing_url(outgoing) : event->url);
}

static void describe_end(struct sy_buffer *line, const steady_event *event)
{
    const steady_attempt *attempt = event->attempt;
    const steady_fault fault = steady_attempt_fault(attempt);
    const char *detail = steady_attempt_detail(attempt);
    append_attempt_name(line, attempt);
    if (steady_attempt_status(attempt) != 0)
        sy_buffer_printf(line, ": answered %d after ", steady_attempt_status(attempt));
    else
        sy_buffer_append_text(line,
                              fault == STEADY_FAULT_NONE ? ": done after " : ": ended after ");
    append_duration(line, steady_attempt_elapsed_ms(attempt));
    if (fault == STEADY_FAULT_NONE)
        return;
    sy_buffer_append_text(line,
                          event->url && !steady_attempt_was_sent(attempt) ? ", unsent: " : ": ");
    sy_buffer_append_printable(line, *detail ? detail : steady_fault_name(fault), LONGEST_TEXT);
}

static void describe_wait(struct sy_buffer *line, const steady_event *event)
{
    static const char *const reasons[] = {
        [STEADY_WAIT_BACKOFF] = "backing off before a retry",
        [STEADY_WAIT_RETRY_AFTER] = "the server asked for it (Retry-After)",
        [STEADY_WAIT_THROTTLE] = "keeping to the origin's rate limit",
        [STEADY_WAIT_CIRCUIT] = "the origin is failing, so its circuit is open",
    };
    sy_buffer_append_text(line, "waiting ");
    append_duration(line, sy_to_ms(event->wait_us));
    sy_buffer_printf(line, ": %s", reasons[event->wait_reason]);
}

static void describe_result(struct sy_buffer *line, const steady_event *event)
{
    sy_buffer_printf(line, "%s (%s) after ",
                     steady_outcome_name(steady_result_outcome(event->result)),
                     steady_stop_name(steady_result_stop(event->result)));
    append_duration(line, steady_result_elapsed_ms(event->result));
    if (steady_result_outcome(event->result) == STEADY_SUCCEEDED)
        return;
    sy_buffer_append_text(line, ": ");
    sy_buffer_append_printable(line, steady_result_message(event->result), LONGEST_TEXT);
}

size_t steady_event_format(const steady_event *event, char *text, size_t size)
{
    static void (*const describe[])(struct sy_buffer *, const steady_event *) = {
        [STEADY_EVENT_ATTEMPT_STARTED] = describe_start,
        [STEADY_EVENT_ATTEMPT_ENDED] = describe_end,
        [STEADY_EVENT_WAIT] = describe_wait,
        [STEADY_EVENT_CALL_ENDED] = describe_result,
    };
    struct sy_buffer line = {0};
    sy_buffer_printf(&line, "call %" PRIu64 ": ", event->call_id);
    describe[event->type](&line, event);
    const char *whole = line.failed ? "out of memory" : sy_buffer_text(&line);
    const size_t length = sy_copy_text(text, size, whole, strlen(whole));
    sy_buffer_free(&line);
    return length;
}

size_t steady_event_redact_header(const steady_event *event, const char *name, const char *value,
                                  char *text, size_t size)
{
    if (!event->sent || !value)
        return steady_redact_header(name, value, text, size);
    struct sy_secrets secrets = {0};
    struct sy_buffer safe = {0};
    sy_secrets_add_head(&secrets, event->sent);
    const bool is_safe = sy_secrets_redact(&secrets, value, &safe);
    const size_t length =
        steady_redact_header(name, is_safe ? sy_buffer_text(&safe) : SY_REDACTED, text, size);
    sy_buffer_free(&safe);
    sy_secrets_free(&secrets);
    return length;
}
