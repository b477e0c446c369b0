#include "journal/entry.h"

#include "base/error.h"
#include "base/text.h"
#include "content/json.h"

#include <stdlib.h>
#include <string.h>

void sy_entry_clear(steady_entry *entry)
{
    sy_record_clear(&entry->record);
    steady_result_free(entry->result);
    json_decref(entry->report);
    steady_error_free(entry->trouble);
    *entry = (steady_entry){0};
}

steady_entry *steady_entry_copy(const steady_entry *entry)
{
    steady_entry *copy = entry ? malloc(sizeof *copy) : NULL;
    if (!copy)
        return NULL;
    *copy = (steady_entry){.record = sy_record_copy(&entry->record),
                           .result = entry->result ? steady_result_copy(entry->result) : NULL,
                           .report = json_incref(entry->report)};
    if (entry->trouble)
        sy_fail_with(&copy->trouble, entry->trouble);
    if (copy->result || !entry->result)
        return copy;
    steady_entry_free(copy);
    return NULL;
}

void steady_entry_free(steady_entry *entry)
{
    if (entry)
        sy_entry_clear(entry);
    free(entry);
}

const char *steady_entry_id(const steady_entry *entry)
{
    return sy_record_text(&entry->record, SY_BLOB_ID);
}

const char *steady_entry_queue(const steady_entry *entry)
{
    const char *queue = sy_record_text(&entry->record, SY_BLOB_QUEUE);
    return queue ? queue : "";
}

int64_t steady_entry_due_in_ms(const steady_entry *entry)
{
    const struct sy_record *record = &entry->record;
    return record->is_finished || record->is_leased ? 0 : sy_max(record->due_in_ms, 0);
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
    const struct sy_blob *body = entry->record.blobs[SY_BLOB_BODY];
    if (length)
        *length = body ? body->length : 0;
    return body ? body->bytes : "";
}

const char *steady_entry_idempotency_key(const steady_entry *entry)
{
    return sy_record_text(&entry->record, SY_BLOB_KEY);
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
    const char *key = sy_record_text(record, SY_BLOB_KEY);
    bool is_whole = json_string_set_nocheck(json_object_get(report, "outcome"),
                                            steady_outcome_name(record->outcome)) == 0;
    if (is_whole && record->status != 0 && is_null(report, "status"))
        is_whole = json_object_set_new(report, "status", json_integer(record->status)) == 0;
    if (is_whole && key && is_null(report, "idempotency_key"))
        is_whole = json_object_set_new(report, "idempotency_key", json_string(key)) == 0;
    if (is_whole)
        return report;
    json_decref(report);
    return NULL;
}

json_t *sy_entry_bare_report(const struct sy_record *record, steady_stop stop, const char *message)
{
    return sy_entry_amend_report(
        record, json_pack("{s:s, s:s, s:b, s:n, s:i, s:n, s:i, s:s, s:[]}", "outcome", "", "stop",
                          steady_stop_name(stop), "final", record->is_final, "status", "attempts",
                          0, "idempotency_key", "elapsed_ms", 0, "message", message, "history"));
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
    const char *stored = sy_record_text(record, SY_BLOB_REPORT);
    if (entry->report)
        return copy_whole(entry->report);
    if (entry->result && stored)
        return steady_result_report(entry->result);
    if (entry->trouble)
        return sy_entry_bare_report(record, STEADY_STOP_PERMANENT,
                                    steady_error_message(entry->trouble));
    if (!record->is_finished)
        return sy_entry_bare_report(record, STEADY_STOP_CANCELLED,
                                    record->outcome == STEADY_UNKNOWN
                                        ? "it did not finish, and may have been applied"
                                        : "it did not finish, and was not applied");
    if (stored)
        return sy_json_load(steady_json_read(stored, strlen(stored), NULL), NULL);
    return sy_entry_bare_report(
        record, record->outcome == STEADY_SUCCEEDED ? STEADY_STOP_DONE : STEADY_STOP_PERMANENT,
        "the journal has its outcome, but not its reply or history");
}

char *steady_entry_report_text(const steady_entry *entry)
{
    const char *stored = sy_record_text(&entry->record, SY_BLOB_REPORT);
    if (stored && entry->record.is_finished && !entry->trouble)
        return strdup(stored);
    json_t *report = steady_entry_report(entry);
    char *text = steady_json_dump(report, NULL);
    json_decref(report);
    return text;
}

size_t steady_entry_message(const steady_entry *entry, char *text, size_t size)
{
    json_t *report = steady_entry_report(entry);
    const char *message = json_string_value(json_object_get(report, "message"));
    message = message ? message : "out of memory";
    const size_t length = sy_copy_text(text, size, message, strlen(message));
    json_decref(report);
    return length;
}
