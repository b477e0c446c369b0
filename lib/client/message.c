#include "client/message.h"

#include "attempt/event_output.h"
#include "message/safety.h"
#include "telemetry/text.h"

enum {
    NAME_LIMIT = 200
};

/* The attempt that the call's end followed from: not the hedge that lost. */
static const steady_attempt *deciding_attempt(const steady_result *result)
{
    if (result->attempt_count == 0)
        return NULL;
    const steady_attempt *last = &result->attempts[result->attempt_count - 1];
    const bool has_lost = last->is_hedge && last->fault == STEADY_FAULT_CANCELLED;
    return has_lost ? last - 1 : last;
}

static void say_subject(struct sy_buffer *line, const struct sy_call *call)
{
    if (sy_plan_is_work(&call->plan)) {
        sy_buffer_append_printable(line, sy_buffer_text(&call->plan.request->url), NAME_LIMIT);
    } else {
        sy_buffer_printf(line, "%s ",
                         call->facts.safety.is_fetching_receipt ? "GET"
                                                                : call->plan.request->method_name);
        sy_append_redacted_url(line, call->result.url ? call->result.url->text : "");
    }
    sy_buffer_append_text(line, ": ");
}

static void say_attempt(struct sy_buffer *line, const struct sy_call *call)
{
    const steady_attempt *attempt = deciding_attempt(&call->result);
    if (!attempt) {
        sy_buffer_append_text(line,
                              call->facts.may_be_applied ? "not sent this time. " : "not sent. ");
        return;
    }
    const char *detail = attempt->detail || !attempt->fault ? steady_attempt_detail(attempt)
                                                            : steady_fault_name(attempt->fault);
    if (attempt->status)
        sy_buffer_printf(line, "HTTP %d%s", attempt->status, attempt->fault ? ", but " : "");
    if (attempt->status && !attempt->fault && *detail)
        sy_buffer_printf(line, " (%s)", detail);
    else
        sy_buffer_append_text(line, detail);
    if (!attempt->fault && !*detail && (attempt->status / 100 == 2 || sy_plan_is_work(&call->plan)))
        sy_buffer_append_text(line, attempt->status ? ", which a rule or the classifier rejected"
                                                    : "the classifier rejected the work");
    if (call->result.attempt_count > 1)
        sy_buffer_printf(line, ", on attempt %u", attempt->number);
    sy_buffer_append_text(line, ". ");
}

static void say_unsafe(struct sy_buffer *line, const struct sy_call *call)
{
    const char *objection = sy_event_output_objection(&call->plan);
    if (objection)
        sy_buffer_printf(line, "Not repeated: %s.", objection);
    else if (call->upload_is_spent)
        sy_buffer_append_text(line, "Not repeated: the upload cannot be read again, as it does not "
                                    "rewind or its file has changed.");
    else if (call->download_is_spent)
        sy_buffer_append_text(line,
                              "Not repeated: part of the download was delivered and cannot be "
                              "resumed; a regular file as the output could start over.");
    else
        sy_say_why_unsafe(line, &call->result, &call->facts.safety, sy_plan_is_work(&call->plan));
}

static void say_span(struct sy_buffer *line, const struct sy_call *call, const char *what,
                     const char *advice)
{
    sy_buffer_append_text(line, what);
    /* A request's own deadline is not the option's to change. */
    if (call->facts.deadline_us != call->facts.limit_us || !call->facts.is_counting) {
        sy_buffer_append_text(line, " (");
        sy_append_millionths(line, (uint64_t)call->facts.span_us);
        sy_buffer_printf(line, " s); %s%s with the deadline option, or -m",
                         call->result.outcome == STEADY_UNKNOWN ? "for later calls, " : "", advice);
    }
    sy_buffer_append_text(line, ".");
}

/* False unless a patient call has stopped waiting for its origin. */
static bool say_given_up(struct sy_buffer *line, const struct sy_call *call)
{
    const struct sy_call_facts *facts = &call->facts;
    const int64_t ended_us = call->submitted_us + call->result.elapsed_us;
    if (!facts->is_patient || !call->waiter.home || ended_us > facts->start_by_us)
        return false;
    const struct sy_origin_facts *origin = &call->waiter.queue->facts;
    const int64_t asked_us =
        facts->is_counting ? call->result.hint_us : origin->obstacle.asked_until_us - ended_us;
    if (asked_us > call->waiter.rules->max_wait_us)
        sy_buffer_printf(line, "The server asks for a wait of %lld s, which is more than max-wait.",
                         (long long)(asked_us / SY_SECOND));
    else if (!sy_stops_in_outage(facts, call->waiter.rules, origin, ended_us, &(steady_stop){0}))
        return false;
    else if (origin->failed.count == 0 && sy_origin_gets_max_wait(origin, call->waiter.rules))
        sy_buffer_append_text(line, "The origin has pushed back for as long as max-wait allows.");
    else if (call->waiter.rules->has_auto_deadline && origin->failed.count == 0)
        sy_buffer_append_text(
            line, "An origin that has accepted no call is waited for at most 5 minutes; "
                  "to wait longer, set the deadline option, or -m.");
    else
        say_span(line, call, "The origin has given no good answer for a whole deadline",
                 "if it is only slow, allow more");
    return true;
}

static void say_deadline(struct sy_buffer *line, const struct sy_call *call)
{
    const steady_result *result = &call->result;
    const int64_t ended_us = call->submitted_us + result->elapsed_us;
    const steady_attempt *attempt = deciding_attempt(result);
    if (say_given_up(line, call))
        return;
    if (call->waiter.wants_stream && !call->waiter.holds_stream) {
        sy_buffer_append_text(line, "No stream made way for it within the deadline (max-streams).");
    } else if (call->delayed_by == SY_CIRCUIT_OPEN) {
        sy_buffer_append_text(line, "The origin's circuit stays open past the deadline.");
    } else if (attempt && !attempt->fault && result->hint_us >= 0 &&
               sy_add(ended_us, result->hint_us) > call->facts.start_by_us) {
        sy_buffer_append_text(line, "The server asks for a wait of ");
        sy_append_millionths(line, (uint64_t)result->hint_us);
        sy_buffer_append_text(line, " s, which does not fit in the deadline.");
    } else if (call->delayed_by == SY_HELD || call->delayed_by == SY_PACED) {
        sy_buffer_append_text(line, "The origin's rate limit leaves no turn within the deadline.");
    } else if (result->attempt_count > 0 &&
               sy_add(result->elapsed_us, sy_max(result->hint_us, 0)) >
                   call->plan.settings->retry_max_time_us &&
               ended_us < call->facts.deadline_us) {
        sy_buffer_append_text(line, "The time for retries is over (retry-max-time).");
    } else if (ended_us < call->facts.deadline_us) {
        sy_buffer_append_text(line, "Too little of the deadline is left for an attempt "
                                    "(min-attempt-time); a longer deadline would allow one.");
    } else {
        say_span(line, call, "The deadline has passed", "allow more");
    }
}

static void say_stop(struct sy_buffer *line, const struct sy_call *call)
{
    static const char *const reasons[] = {
        [STEADY_STOP_PERMANENT] = "Repeating it as it is would not help.",
        [STEADY_STOP_ATTEMPTS] = "No attempt is left (max-attempts).",
        [STEADY_STOP_CIRCUIT_OPEN] = "The origin is failing, so its circuit is open.",
        [STEADY_STOP_BUDGET] = "The retry budget is spent (budget-reserve).",
        [STEADY_STOP_CANCELLED] = "The call was cancelled.",
    };
    const steady_stop stop = call->result.stop;
    const steady_attempt *attempt = deciding_attempt(&call->result);
    if (call->error)
        sy_buffer_printf(line, "Stopped: %s.", steady_error_message(call->error));
    else if (stop == STEADY_STOP_DEADLINE)
        say_deadline(line, call);
    else if (stop == STEADY_STOP_PERMANENT && attempt &&
             (attempt->fault == STEADY_FAULT_LOCAL || attempt->fault == STEADY_FAULT_NO_MEMORY))
        sy_buffer_append_text(line, "The fault is on this machine, not at the server.");
    else if (stop == STEADY_STOP_PERMANENT && attempt && attempt->status / 100 == 3 &&
             !call->plan.settings->follow_redirects &&
             steady_result_header(&call->result, "Location"))
        sy_buffer_append_text(line, "Redirects are followed only with follow-redirects.");
    else if (stop == STEADY_STOP_PERMANENT && attempt &&
             (attempt->status == 401 || attempt->status == 403) && !call->plan.clients_headers &&
             !call->plan.settings->anonymous)
        sy_buffer_append_text(line, "The client's headers and credentials were not sent, since "
                                    "they go only to base-url or endpoints.");
    else if (stop == STEADY_STOP_UNSAFE)
        say_unsafe(line, call);
    else
        sy_buffer_append_text(line, reasons[stop]);
}

/* nginx's limit_req sends such a 503 by default. */
static void say_possible_limit(struct sy_buffer *line, const struct sy_call *call)
{
    const steady_result *result = &call->result;
    if (call->facts.is_patient && call->facts.safety.is_read && result->hint_us < 0 &&
        steady_result_status(result) == 503 && result->stop == STEADY_STOP_BUDGET)
        sy_buffer_append_text(line,
                              " If this 503 is a rate limit, --rules '503 refused' waits it out.");
}

/* The same key in a new call could go to any of them. */
static void say_endpoint(struct sy_buffer *line, const struct sy_call *call)
{
    const steady_result *result = &call->result;
    if (result->outcome == STEADY_UNKNOWN && result->key && result->url &&
        !call->facts.safety.is_fetching_receipt && !call->plan.settings->endpoints_share_keys &&
        sy_endpoints_apply(&call->client->endpoints, &call->plan))
        sy_buffer_printf(line, " Only %s knows its key, so settle it there.", result->url->origin);
}

char *sy_message_write(const struct sy_call *call)
{
    struct sy_buffer line = {0};
    const bool is_bad_input = call->error && call->result.attempt_count == 0;
    if (is_bad_input || !call->plan.request) {
        sy_buffer_append_text(&line, steady_error_message(call->error));
        if (call->result.outcome == STEADY_UNKNOWN)
            sy_buffer_append_text(&line, "; an earlier send may have been applied");
        return sy_buffer_take(&line);
    }
    say_subject(&line, call);
    say_attempt(&line, call);
    say_stop(&line, call);
    sy_say_outcome(&line, &call->result, &call->facts.safety);
    say_possible_limit(&line, call);
    say_endpoint(&line, call);
    return sy_buffer_take(&line);
}
