#include "report.h"

#include <inttypes.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>

bool report_begin(FILE *stream, const struct row *row)
{
    return fprintf(stream, "{\"id\":%s,\"line\":%" PRId64 ",", row->typed_id, row->line) > 0 &&
           (!row->meta || fprintf(stream, "\"meta\":%s,", row->meta) > 0);
}

static bool add_base64(FILE *stream, const char *body, size_t length)
{
    const size_t size = length / 3 * 4 + 5;
    char *encoded = malloc(size);
    const bool is_added = encoded && b64_ntop((const u_char *)body, length, encoded, size) >= 0 &&
                          fprintf(stream, ",\"body_base64\":\"%s\"", encoded) > 0;
    free(encoded);
    return is_added;
}

bool report_end(FILE *stream, const char *body, size_t length)
{
    bool is_exact = true;
    char *quoted = steady_json_quote(body, length, &is_exact);
    const bool is_added = quoted && fputs(",\"body\":", stream) >= 0 && fputs(quoted, stream) >= 0;
    free(quoted);
    return is_added && (is_exact || add_base64(stream, body, length)) && fputs("}\n", stream) >= 0;
}

/* Adds what is between the braces of the library's report, and frees that. */
static bool add_report(FILE *stream, char *report)
{
    const bool is_added = report && fwrite(report + 1, strlen(report) - 2, 1, stream) == 1;
    free(report);
    return is_added;
}

bool report_result(FILE *stream, const struct row *row, const steady_result *result)
{
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    return report_begin(stream, row) && add_report(stream, steady_result_report_text(result)) &&
           report_end(stream, body, length);
}

bool report_entry(FILE *stream, const struct row *row, const steady_entry *entry)
{
    size_t length = 0;
    const char *body = steady_entry_body(entry, &length);
    return report_begin(stream, row) &&
           (steady_entry_result(entry) || fputs("\"from_journal\":true,", stream) >= 0) &&
           add_report(stream, steady_entry_report_text(entry)) && report_end(stream, body, length);
}

bool report_unsent(FILE *stream, const struct row *row, steady_outcome outcome, const char *message)
{
    return report_begin(stream, row) &&
           fprintf(stream,
                   "\"outcome\":\"%s\",\"stop\":\"cancelled\",\"final\":false,"
                   "\"status\":null,\"attempts\":0,"
                   "\"idempotency_key\":null,\"elapsed_ms\":0,\"message\":\"%s\",\"history\":[]",
                   steady_outcome_name(outcome), message) > 0 &&
           report_end(stream, "", 0);
}
