/* For the person who reconciles: looking at calls, settling them, and pruning. */
#include "content/json.h"
#include "journal/state.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    LISTED_AT_ONCE = 32,
    NOTE_LIMIT = 4096
};

/* A slow visitor must not hold up the client's other threads. */
static bool show(steady_journal *journal, const steady_entry *entry, steady_visit_fn *visit,
                 void *user)
{
    struct sy_absence absence;
    sy_journal_let_go(journal, &absence);
    const bool goes_on = visit(entry, user);
    sy_journal_take_back(journal, &absence);
    return goes_on && !journal->should_close;
}

bool steady_journal_list(steady_journal *journal, steady_visit_fn *visit, void *user,
                         steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_READ, error))
        return false;
    /* A query for each page, so that a slow visitor keeps nothing locked. */
    struct sy_query query = {.limit = LISTED_AT_ONCE};
    bool is_read = true;
    for (bool goes_on = true; goes_on;) {
        struct sy_buffer found = {0};
        is_read = sy_journal_select(journal, query, &found, error);
        for (size_t i = 0; goes_on && i < sy_found_count(&found); i++) {
            const steady_entry entry = {.record = sy_found_at(&found, i)->record};
            query.after = entry.record.number;
            goes_on = show(journal, &entry, visit, user);
        }
        goes_on = goes_on && is_read && sy_found_count(&found) == LISTED_AT_ONCE;
        sy_found_free(&found);
    }
    return sy_journal_leave(journal, is_read);
}

static steady_entry *find(steady_journal *journal, const char *id, bool with_request,
                          steady_error **error)
{
    const struct sy_query query = {.id = id, .limit = 1, .with_request = with_request};
    struct sy_buffer found = {0};
    steady_entry *entry = NULL;
    if (sy_check_id(id, error) && sy_journal_select(journal, query, &found, error) &&
        (sy_found_count(&found) > 0 || sy_journal_lacks(journal, id, error)) &&
        !(entry = steady_entry_copy(&(steady_entry){.record = sy_found_at(&found, 0)->record})))
        sy_fail_no_memory(error);
    sy_found_free(&found);
    return entry;
}

steady_entry *steady_journal_find(steady_journal *journal, const char *id, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_READ, error))
        return NULL;
    steady_entry *entry = find(journal, id, false, error);
    sy_journal_leave(journal, true);
    return entry;
}

static json_t *date_of(int64_t wall_ms)
{
    const time_t seconds = (time_t)(wall_ms / 1000);
    struct tm parts;
    char text[64];
    if (wall_ms == 0 || !gmtime_r(&seconds, &parts) ||
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts) == 0)
        return json_null();
    return json_string(text);
}

/* Two texts as one printable line, with a space between. NULL without memory. */
static json_t *line_of(const char *first, const char *second)
{
    struct sy_buffer text = {0};
    sy_buffer_append_printable(&text, first, SY_MAX_URL_BYTES);
    sy_buffer_append(&text, " ", *second != '\0');
    json_t *line = sy_buffer_append_printable(&text, second, NOTE_LIMIT)
                       ? json_string(sy_buffer_text(&text))
                       : NULL;
    sy_buffer_free(&text);
    return line;
}

static bool describe_request(json_t *description, const struct sy_record *record)
{
    steady_error *error = NULL;
    steady_request *request = sy_rebuild(record, &(struct sy_service){0}, &error);
    int failures = steady_error_fault(error) == STEADY_FAULT_NO_MEMORY;
    if (request && !steady_request_error(request))
        failures |=
            json_object_set_new(description, "method",
                                line_of(steady_request_method(request), "")) |
            json_object_set_new(description, "url", line_of(steady_request_url(request), ""));
    steady_request_free(request);
    steady_error_free(error);
    struct sy_request_part part;
    for (size_t at = 0; sy_stored_request_next(record->blobs[SY_BLOB_REQUEST], &at, &part);)
        if (part.kind == SY_PART_WITHHELD)
            failures |= json_array_append_new(json_object_get(description, "withheld"),
                                              line_of(part.name, part.value));
        else if (part.kind == SY_PART_FIELDS)
            failures |=
                json_object_set_new(description, part.name, json_string_nocheck(part.value));
    return failures == 0;
}

static json_t *earlier_reports(steady_journal *journal, const struct sy_record *record,
                               steady_error **error)
{
    const int64_t runs = record->runs - record->is_finished;
    struct sy_buffer text = {0};
    sy_buffer_append_text(&text, "[ ");
    struct sy_absence absence;
    sy_journal_begin_reading(journal, &absence);
    const bool is_read = runs <= 0 || journal->store->methods->select_reports(
                                          journal->store, record->number, runs, &text, error);
    sy_journal_end_reading(journal, &absence);
    json_t *reports = NULL;
    if (is_read && !text.failed) {
        text.bytes[text.length - 1] = ']';
        reports = sy_json_load(steady_json_read(text.bytes, text.length, NULL), NULL);
    }
    sy_buffer_free(&text);
    return reports;
}

static json_t *describe(steady_journal *journal, const steady_entry *entry, steady_error **error)
{
    const struct sy_record *record = &entry->record;
    const int64_t due_in_ms = steady_entry_due_in_ms(entry);
    json_t *description =
        json_pack("{s:s, s:n, s:n}", "id", steady_entry_id(entry), "method", "url");
    json_t *facts = json_pack(
        "{s:o, s:b, s:b, s:b, s:b, s:o, s:o, s:o, s:o, s:[], s:o}", "queue",
        line_of(sy_record_text(record, SY_BLOB_QUEUE), ""), "finished", record->is_finished,
        "final", record->is_final, "acknowledged", record->is_acknowledged, "pruned",
        !record->blobs[SY_BLOB_REQUEST], "created_at", date_of(record->created_ms), "first_sent_at",
        date_of(record->first_sent.wall_ms), "updated_at", date_of(record->updated_ms), "due_at",
        date_of(due_in_ms > 0 ? sy_stamp_wall_ms() + due_in_ms : 0), "withheld", "earlier",
        earlier_reports(journal, record, error));
    const bool has_report = json_object_update_new(description, steady_entry_report(entry)) == 0;
    if (json_object_update_new(description, facts) == 0 && has_report &&
        describe_request(description, record))
        return description;
    json_decref(description);
    sy_fail_no_memory(error);
    return NULL;
}

json_t *steady_journal_describe(steady_journal *journal, const char *id, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_READ, error))
        return NULL;
    steady_entry *entry = find(journal, id, true, error);
    json_t *description = entry ? describe(journal, entry, error) : NULL;
    steady_entry_free(entry);
    sy_journal_leave(journal, true);
    return description;
}

static bool may_have_failed(const struct sy_open_call *call, steady_error **error)
{
    const struct sy_record *record = &call->entry.record;
    if (record->outcome != STEADY_SUCCEEDED && (record->is_leased || call->has_new_result))
        return sy_fail(error, STEADY_FAULT_INVALID, "id \"%s\" is being sent", call->node.name);
    return record->outcome == STEADY_UNKNOWN ||
           sy_fail(error, STEADY_FAULT_INVALID,
                   "id \"%s\" has %s: only an unknown call can be resolved as failed",
                   call->node.name, steady_outcome_name(record->outcome));
}

/* steady.resolve does the same in SQL. */
static bool settle(struct sy_open_call *call, steady_outcome outcome, const char *note,
                   struct sy_blob *body, steady_error **error)
{
    steady_entry *entry = &call->entry;
    if (outcome == STEADY_FAILED && !may_have_failed(call, error))
        return false;
    if (entry->record.outcome == STEADY_SUCCEEDED &&
        (!body || entry->record.status != 0 || entry->record.blobs[SY_BLOB_BODY]))
        return true;
    struct sy_record settled = entry->record;
    settled.outcome = outcome;
    settled.is_final = outcome == STEADY_SUCCEEDED;
    settled.was_resolved = outcome == STEADY_FAILED;
    settled.sender = ++call->journal->last_token;
    settled.status = 0;
    json_t *report = sy_entry_bare_report(
        &settled, settled.is_final ? STEADY_STOP_DONE : STEADY_STOP_PERMANENT, "");
    if (json_object_set_new(report, "message",
                            line_of(*note ? "resolved by hand:" : "resolved by hand", note)) != 0) {
        json_decref(report);
        return sy_fail_no_memory(error);
    }
    entry->record = settled;
    steady_result_free(entry->result);
    entry->result = NULL;
    sy_blob_replace(&entry->record.blobs[SY_BLOB_BODY], sy_blob_retain(body));
    sy_open_call_add_result(call, report, NULL);
    return true;
}

static bool resolve(steady_journal *journal, const char *id, steady_outcome outcome,
                    const char *note, struct sy_blob *body, steady_error **error)
{
    if (outcome != STEADY_SUCCEEDED && outcome != STEADY_FAILED)
        return sy_fail(error, STEADY_FAULT_INVALID, "a call is resolved as succeeded or as failed");
    struct sy_open_call *call = sy_commit_all(journal, error)
                                    ? sy_open_call_acquire(journal, id, SY_MUST_BE_KNOWN, error)
                                    : NULL;
    if (!call)
        return false;
    call->pins++;
    const struct sy_record *record = &call->entry.record;
    const bool is_settled =
        settle(call, outcome, note, body, error) && sy_commit_all(journal, error) &&
        ((record->outcome == outcome && (record->is_final || record->was_resolved)) ||
         sy_fail(error, STEADY_FAULT_INVALID,
                 "id \"%s\" has just been changed by another process: look at it again", id));
    call->pins--;
    sy_open_call_release(call);
    return is_settled;
}

bool steady_journal_resolve(steady_journal *journal, const char *id, steady_outcome outcome,
                            const char *note, steady_error **error)
{
    return sy_journal_enter(journal, SY_TO_WRITE, error) &&
           sy_journal_leave(journal, resolve(journal, id, outcome, note ? note : "", NULL, error));
}

bool steady_journal_resolve_with_body(steady_journal *journal, const char *id, const char *note,
                                      const void *body, size_t length, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_WRITE, error))
        return false;
    struct sy_blob *blob = NULL;
    if (!body || length > SY_BODY_MAX_BYTES)
        sy_fail(error, STEADY_FAULT_INVALID, "a call is resolved with a body of at most %d MiB",
                SY_BODY_MAX_MB);
    else if (!(blob = sy_blob_new(body, length)))
        sy_fail_no_memory(error);
    const bool is_resolved =
        blob && resolve(journal, id, STEADY_SUCCEEDED, note ? note : "", blob, error);
    sy_blob_release(blob);
    return sy_journal_leave(journal, is_resolved);
}

static bool prune(steady_journal *journal, int64_t age_ms, size_t *count, steady_error **error)
{
    if (age_ms < 0)
        return sy_fail(error, STEADY_FAULT_INVALID, "the age to prune at is negative");
    if (!sy_commit_all(journal, error))
        return false;
    /* A file is pruned on the connection that commits. */
    if (!journal->store->is_shared)
        sy_commit_wait(journal);
    steady_error *failure = NULL;
    struct sy_absence absence;
    sy_journal_begin_reading(journal, &absence);
    const bool is_pruned = journal->store->methods->prune(
        journal->store, sy_min(age_ms, SY_AGE_UNKNOWN_MS), count, &failure);
    sy_journal_end_reading(journal, &absence);
    if (is_pruned)
        return true;
    sy_fail_with(error, failure);
    /* A file whose sync has failed is not built on. */
    if (journal->store->is_shared)
        steady_error_free(failure);
    else
        sy_journal_break(journal, failure);
    return false;
}

bool steady_journal_prune(steady_journal *journal, int64_t age_ms, size_t *count,
                          steady_error **error)
{
    size_t unwanted = 0;
    count = count ? count : &unwanted;
    *count = 0;
    return sy_journal_enter(journal, SY_TO_WRITE, error) &&
           sy_journal_leave(journal, prune(journal, age_ms, count, error));
}
