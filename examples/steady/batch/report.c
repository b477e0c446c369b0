#include "report.h"

#include <jansson.h>
#include <resolv.h>
#include <stdlib.h>

void report_begin(struct bytes *text, const char *id_json, size_t line)
{
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%zu", line);
    bytes_add_text(text, "{\"id\":");
    bytes_add_text(text, id_json);
    bytes_add_text(text, ",\"line\":");
    bytes_add_text(text, digits);
}

/* JSON cannot hold such a body: "body" gets its ASCII, to read, and "body_base64" every byte. */
static bool set_binary_body(json_t *report, const char *body, size_t length)
{
    struct bytes text = {0};
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)body[i] < 0x80)
            bytes_add(&text, body + i, 1);
        else
            bytes_add_text(&text, "\xEF\xBF\xBD");
    bool is_set = !text.failed &&
                  json_object_set_new(report, "body", json_stringn(text.data, text.length)) == 0;
    text.length = 0;
    const size_t size = length / 3 * 4 + 5;
    char *encoded = bytes_reserve(&text, size);
    is_set = is_set && encoded && b64_ntop((const u_char *)body, length, encoded, size) >= 0 &&
             json_object_set_new(report, "body_base64", json_string(encoded)) == 0;
    bytes_free(&text);
    return is_set;
}

/* Takes over the report. */
static void finish(struct bytes *text, json_t *report, const char *body, size_t body_length)
{
    json_t *string = json_stringn(body, body_length);
    const bool has_body = string ? json_object_set_new(report, "body", string) == 0
                                 : set_binary_body(report, body, body_length);
    size_t length = 0;
    char *members = has_body ? steady_json_dump(report, &length) : NULL;
    if (members) {
        members[0] = ','; /* in place of the brace, which report_begin wrote */
        members[length] = '\n';
        bytes_add(text, members, length + 1);
    } else {
        text->failed = true;
    }
    free(members);
    json_decref(report);
}

void report_result(struct bytes *text, const steady_result *result)
{
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    finish(text, steady_result_report(result), body, length);
}

void report_entry(struct bytes *text, const steady_entry *entry)
{
    if (!steady_entry_result(entry))
        bytes_add_text(text, ",\"from_journal\":true");
    size_t length = 0;
    const char *body = steady_entry_body(entry, &length);
    finish(text, steady_entry_report(entry), body, length);
}

void report_unsent(struct bytes *text, steady_outcome outcome, const char *message)
{
    finish(text,
           json_pack("{ss ss sn si sn si ss s[]}", "outcome", steady_outcome_name(outcome), "stop",
                     steady_stop_name(STEADY_STOP_CANCELLED), "status", "attempts", 0,
                     "idempotency_key", "elapsed_ms", 0, "message", message, "history"),
           "", 0);
}
