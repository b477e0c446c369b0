/* Reading a call's attempts, one by one or as a report. */
#include "client/result.h"

#include <jansson.h>

size_t steady_attempt_number(const steady_attempt *attempt)
{
    return attempt->number;
}

int steady_attempt_status(const steady_attempt *attempt)
{
    return attempt->status;
}

steady_fault steady_attempt_fault(const steady_attempt *attempt)
{
    return attempt->fault;
}

int steady_attempt_errno(const steady_attempt *attempt)
{
    return attempt->os_error;
}

const char *steady_attempt_detail(const steady_attempt *attempt)
{
    return attempt->detail ? attempt->detail : "";
}

bool steady_attempt_was_sent(const steady_attempt *attempt)
{
    return attempt->sent;
}

bool steady_attempt_is_hedge(const steady_attempt *attempt)
{
    return attempt->is_hedge;
}

double steady_attempt_started_ms(const steady_attempt *attempt)
{
    return sy_to_ms(attempt->started_us);
}

double steady_attempt_elapsed_ms(const steady_attempt *attempt)
{
    return sy_to_ms(attempt->elapsed_us);
}

double steady_attempt_waited_ms(const steady_attempt *attempt)
{
    return sy_to_ms(attempt->waited_us);
}

const steady_headers *steady_attempt_headers(const steady_attempt *attempt)
{
    return attempt->reply ? &attempt->reply->headers : NULL;
}

const char *steady_attempt_body(const steady_attempt *attempt, size_t *length)
{
    return sy_reply_body(attempt->reply, length);
}

/* A member that could not be allocated is NULL, which fails the whole object. */
static bool put(json_t *object, const char *name, json_t *value)
{
    return json_object_set_new_nocheck(object, name, value) == 0;
}

static json_t *text_or_null(const char *text)
{
    return text ? json_string(text) : json_null();
}

static json_t *number_or_null(int number)
{
    return number ? json_integer(number) : json_null();
}

static json_t *whole_or_null(json_t *object, bool is_whole)
{
    if (is_whole)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *report_attempt(const steady_attempt *attempt)
{
    json_t *entry = json_object();
    return whole_or_null(
        entry, put(entry, "attempt", json_integer(attempt->number)) &&
                   put(entry, "status", number_or_null(attempt->status)) &&
                   put(entry, "sent", json_boolean(attempt->sent)) &&
                   put(entry, "waited_ms", json_real(sy_to_ms(attempt->waited_us))) &&
                   put(entry, "elapsed_ms", json_real(sy_to_ms(attempt->elapsed_us))) &&
                   (!attempt->is_hedge || put(entry, "hedge", json_true())) &&
                   (!attempt->fault ||
                    put(entry, "fault", json_string(steady_fault_name(attempt->fault)))) &&
                   (!attempt->os_error || put(entry, "errno", json_integer(attempt->os_error))) &&
                   (!attempt->detail || put(entry, "detail", json_string(attempt->detail))));
}

static json_t *report_history(const steady_result *result)
{
    json_t *history = json_array();
    bool is_whole = history != NULL;
    for (size_t i = 0; is_whole && i < result->attempt_count; i++)
        is_whole = json_array_append_new(history, report_attempt(&result->attempts[i])) == 0;
    return whole_or_null(history, is_whole);
}

struct json_t *steady_result_report(const steady_result *result)
{
    json_t *report = json_object();
    return whole_or_null(
        report, put(report, "outcome", json_string(steady_outcome_name(result->outcome))) &&
                    put(report, "stop", json_string(steady_stop_name(result->stop))) &&
                    put(report, "status", number_or_null(steady_result_status(result))) &&
                    put(report, "attempts", json_integer(result->attempt_count)) &&
                    put(report, "idempotency_key", text_or_null(result->key)) &&
                    put(report, "elapsed_ms", json_real(sy_to_ms(result->elapsed_us))) &&
                    put(report, "message", json_string(steady_result_message(result))) &&
                    put(report, "history", report_history(result)));
}
