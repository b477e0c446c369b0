#include "entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <steady/error.h>
#include <string.h>

void sy_entry_clear(steady_entry *entry)
{
    free(entry->record.id);
    free(entry->record.key);
    free(entry->run.report);
    free(entry->run.body);
    steady_result_free(entry->result);
    json_decref(entry->report);
    steady_error_free(entry->trouble);
    *entry = (steady_entry){0};
}

void steady_entry_free(steady_entry *entry)
{
    if (entry)
        sy_entry_clear(entry);
    free(entry);
}

const char *steady_entry_id(const steady_entry *entry)
{
    return entry->record.id;
}

steady_outcome steady_entry_outcome(const steady_entry *entry)
{
    return entry->record.outcome;
}

bool steady_entry_is_finished(const steady_entry *entry)
{
    return entry->record.is_finished;
}

bool steady_entry_is_final(const steady_entry *entry)
{
    return entry->record.is_final;
}

int steady_entry_status(const steady_entry *entry)
{
    return entry->record.status;
}

const char *steady_entry_body(const steady_entry *entry, size_t *length)
{
    if (entry->result && steady_result_status(entry->result) != 0)
        return steady_result_body(entry->result, length);
    if (length)
        *length = entry->run.body_length;
    return entry->run.body ? entry->run.body : "";
}

const char *steady_entry_idempotency_key(const steady_entry *entry)
{
    return entry->record.key;
}

const steady_result *steady_entry_result(const steady_entry *entry)
{
    return entry->result;
}

static bool is_null(const json_t *report, const char *name)
{
    return json_is_null(json_object_get(report, name));
}

json_t *sy_entry_amend_report(const struct sy_record *record, json_t *report)
{
    bool is_whole = json_string_set_nocheck(json_object_get(report, "outcome"),
                                            steady_outcome_name(record->outcome)) == 0;
    if (is_whole && record->status != 0 && is_null(report, "status"))
        is_whole = json_object_set_new(report, "status", json_integer(record->status)) == 0;
    if (is_whole && record->key && is_null(report, "idempotency_key"))
        is_whole = json_object_set_new(report, "idempotency_key", json_string(record->key)) == 0;
    if (is_whole)
        return report;
    json_decref(report);
    return NULL;
}

json_t *sy_entry_bare_report(const struct sy_record *record, steady_stop stop, const char *message)
{
    /* A message may quote a path, which need not be UTF-8. */
    json_t *text = json_string(message);
    return sy_entry_amend_report(
        record, json_pack("{s:s, s:s, s:n, s:i, s:n, s:i, s:o, s:[]}", "outcome", "", "stop",
                          steady_stop_name(stop), "status", "attempts", 0, "idempotency_key",
                          "elapsed_ms", 0, "message",
                          text ? text : json_string("the journal did not send it"), "history"));
}

/* json_copy leaves out any member that it has no memory for. */
static json_t *copy_whole(json_t *object)
{
    json_t *copy = json_object();
    if (json_object_update(copy, object) == 0)
        return copy;
    json_decref(copy);
    return NULL;
}

json_t *steady_entry_report(const steady_entry *entry)
{
    const struct sy_record *record = &entry->record;
    if (entry->report)
        return copy_whole(entry->report);
    if (entry->result && entry->run.report)
        return steady_result_report(entry->result);
    if (entry->trouble)
        return sy_entry_bare_report(record, STEADY_STOP_PERMANENT,
                                    steady_error_message(entry->trouble));
    if (!record->is_finished)
        return sy_entry_bare_report(record, STEADY_STOP_CANCELLED,
                                    record->outcome == STEADY_UNKNOWN
                                        ? "it did not finish, and may have been applied"
                                        : "it did not finish, and was not applied");
    if (entry->run.report)
        return json_loads(entry->run.report, JSON_ALLOW_NUL, NULL);
    return sy_entry_bare_report(
        record, record->outcome == STEADY_SUCCEEDED ? STEADY_STOP_DONE : STEADY_STOP_PERMANENT,
        "the journal has its outcome, but not its reply or history");
}

char *steady_entry_report_text(const steady_entry *entry)
{
    if (entry->run.report && entry->record.is_finished && !entry->trouble)
        return strdup(entry->run.report);
    json_t *report = steady_entry_report(entry);
    char *text = steady_json_dump(report, NULL);
    json_decref(report);
    return text;
}

size_t steady_entry_message(const steady_entry *entry, char *text, size_t size)
{
    json_t *report = steady_entry_report(entry);
    const char *message = json_string_value(json_object_get(report, "message"));
    const int length = snprintf(text, size, "%s", message ? message : "out of memory");
    json_decref(report);
    return length < 0 ? 0 : (size_t)length;
}
