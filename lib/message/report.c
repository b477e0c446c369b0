/* A result's report. The text comes first, since a batch needs one for each row, and building a
 * jansson object costs as much as a call. */
#include "content/json.h"
#include "content/json_write.h"
#include "message/result.h"

#include <stdlib.h>
#include <string.h>

enum {
    TYPICAL_BYTES = 500
};

static void put_status(struct sy_buffer *out, int status)
{
    if (status)
        sy_json_put_integer(out, "status", status);
    else
        sy_json_put(out, "status", "null");
}

static void put_timings(struct sy_buffer *out, const struct sy_timings *timings)
{
    sy_json_put_ms(out, "dns_ms", timings->dns_us);
    sy_json_put_ms(out, "connect_ms", timings->connect_us);
    sy_json_put_ms(out, "tls_ms", timings->tls_us);
    if (timings->first_byte_us)
        sy_json_put_ms(out, "first_byte_ms", timings->first_byte_us);
    else
        sy_json_put(out, "first_byte_ms", "null");
    sy_json_put_text(out, "peer", *timings->peer ? timings->peer : NULL);
}

static void put_attempt(struct sy_buffer *out, const steady_attempt *attempt)
{
    sy_json_put(out, NULL, "{");
    sy_json_put_integer(out, "attempt", attempt->number);
    put_status(out, attempt->status);
    sy_json_put_flag(out, "sent", attempt->sent);
    sy_json_put_ms(out, "waited_ms", attempt->waited_us);
    sy_json_put_ms(out, "elapsed_ms", attempt->elapsed_us);
    put_timings(out, sy_attempt_timings(attempt));
    if (attempt->is_hedge)
        sy_json_put_flag(out, "hedge", true);
    if (attempt->fault)
        sy_json_put_text(out, "fault", steady_fault_name(attempt->fault));
    if (attempt->os_error)
        sy_json_put_integer(out, "errno", attempt->os_error);
    if (attempt->detail)
        sy_json_put_text(out, "detail", attempt->detail);
    sy_buffer_append_text(out, "}");
}

char *steady_result_report_text(const steady_result *result)
{
    struct sy_buffer out = {0};
    sy_buffer_reserve(&out, TYPICAL_BYTES);
    sy_buffer_append_text(&out, "{");
    sy_json_put_text(&out, "outcome", steady_outcome_name(result->outcome));
    sy_json_put_text(&out, "stop", steady_stop_name(result->stop));
    sy_json_put_flag(&out, "final", steady_result_is_final(result));
    put_status(&out, steady_result_status(result));
    sy_json_put_integer(&out, "attempts", sy_result_attempts_made(result));
    sy_json_put_text(&out, "idempotency_key", result->key);
    sy_json_put_ms(&out, "elapsed_ms", result->elapsed_us);
    sy_json_put_text(&out, "message", steady_result_message(result));
    sy_json_put(&out, "history", "[");
    for (size_t i = 0; i < result->attempt_count; i++)
        put_attempt(&out, &result->attempts[i]);
    sy_buffer_append_text(&out, "]}");
    return sy_buffer_take(&out);
}

struct json_t *steady_result_report(const steady_result *result)
{
    char *text = steady_result_report_text(result);
    json_t *report =
        text ? sy_json_load((steady_json){STEADY_JSON_OBJECT, text, strlen(text)}, NULL) : NULL;
    free(text);
    return report;
}
