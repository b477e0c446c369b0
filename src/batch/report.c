#include "report.h"

#include <jansson.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>

void report_begin(struct bytes *text, const char *id_json, size_t line)
{
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%zu", line);
    bytes_add_text(text, "{\"id\":");
    bytes_add_text(text, id_json);
    bytes_add_text(text, ",\"line\":");
    bytes_add_text(text, digits);
}

static int collect(const char *piece, size_t length, void *text)
{
    bytes_add(text, piece, length);
    return 0;
}

/* Adds nothing, and is false, if the value is not UTF-8. */
static bool add_string(struct bytes *text, const char *lead, const char *value, size_t length)
{
    const size_t start = text->length;
    json_t *string = json_stringn_nocheck(value, length);
    bytes_add_text(text, lead);
    const bool is_added = json_dump_callback(string, collect, text, JSON_ENCODE_ANY) == 0;
    if (!is_added)
        text->length = start;
    json_decref(string);
    return is_added;
}

/* JSON cannot hold such a body: "body" gets its ASCII, to read, and "body_base64" every byte. */
static bool add_binary_body(struct bytes *text, const char *body, size_t length)
{
    struct bytes value = {0};
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)body[i] < 0x80)
            bytes_add(&value, body + i, 1);
        else
            bytes_add_text(&value, "\xEF\xBF\xBD");
    bool is_added = !value.failed && add_string(text, ",\"body\":", value.data, value.length);
    value.length = 0;
    const size_t size = length / 3 * 4 + 5;
    char *encoded = bytes_reserve(&value, size);
    is_added = is_added && encoded && b64_ntop((const u_char *)body, length, encoded, size) >= 0 &&
               add_string(text, ",\"body_base64\":", encoded, strlen(encoded));
    bytes_free(&value);
    return is_added;
}

/* Takes over the report, whose members join the object that report_begin opened. */
static void finish(struct bytes *text, char *report, const char *body, size_t body_length)
{
    if (report) {
        report[0] = ',';
        bytes_add(text, report, strlen(report) - 1);
    }
    if (!report || !(add_string(text, ",\"body\":", body, body_length) ||
                     add_binary_body(text, body, body_length)))
        text->failed = true;
    bytes_add_text(text, "}\n");
    free(report);
}

void report_result(struct bytes *text, const steady_result *result)
{
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    finish(text, steady_result_report_text(result), body, length);
}

void report_entry(struct bytes *text, const steady_entry *entry)
{
    if (!steady_entry_result(entry))
        bytes_add_text(text, ",\"from_journal\":true");
    size_t length = 0;
    const char *body = steady_entry_body(entry, &length);
    finish(text, steady_entry_report_text(entry), body, length);
}

void report_unsent(struct bytes *text, steady_outcome outcome, const char *message)
{
    json_t *report =
        json_pack("{ss ss sn si sn si ss s[]}", "outcome", steady_outcome_name(outcome), "stop",
                  steady_stop_name(STEADY_STOP_CANCELLED), "status", "attempts", 0,
                  "idempotency_key", "elapsed_ms", 0, "message", message, "history");
    finish(text, steady_json_dump(report, NULL), "", 0);
    json_decref(report);
}
