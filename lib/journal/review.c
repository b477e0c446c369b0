/* For the person who reconciles: looking at calls, settling them, and pruning. */
#include "state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

bool steady_journal_list(steady_journal *journal, steady_visit_fn *visit, void *user,
                         steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_READ, error))
        return false;
    bool is_read = true;
    bool goes_on = true;
    sy_journal_call_out(journal);
    /* A query for each, so that a slow visitor keeps nothing locked. */
    for (int64_t cursor = 0; goes_on && !journal->should_close;) {
        steady_entry entry = {0};
        is_read = sy_store_load_next(&journal->store, cursor, false, &entry, error);
        cursor = entry.record.number;
        goes_on = is_read && cursor != 0 && visit(&entry, user);
        sy_entry_clear(&entry);
    }
    sy_journal_come_back(journal);
    return is_read;
}

steady_entry *steady_journal_find(steady_journal *journal, const char *id, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_READ, error))
        return NULL;
    steady_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        sy_journal_no_memory(error);
    else if (sy_store_load(&journal->store, id, entry, error) &&
             (entry->record.number != 0 || sy_journal_lacks(journal, id, error)))
        return entry;
    steady_entry_free(entry);
    return NULL;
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

/* Text that is not UTF-8 has its other bytes shown as question marks. */
static json_t *text_of(const char *first, const char *second)
{
    char *joined = NULL;
    if (asprintf(&joined, "%s%s%s", first, *second ? " " : "", second) < 0)
        return NULL;
    json_t *text = json_string(joined);
    for (char *at = joined; !text && *at; at++)
        *at = (char)((unsigned char)*at < 0x80 ? *at : '?');
    text = text ? text : json_string(joined);
    free(joined);
    return text;
}

static bool describe_request(json_t *description, const char *recipe, size_t length)
{
    json_t *withheld = json_object_get(description, "withheld");
    int failures = 0;
    struct sy_recipe_part part;
    for (const char *at = recipe; recipe && sy_recipe_next(&at, recipe + length, &part);) {
        if (part.kind == SY_PART_LINE) {
            failures |= json_object_set_new(description, "method", json_string(part.name));
            failures |= json_object_set_new(description, "url", text_of(part.value, ""));
        } else if (part.kind == SY_PART_WITHHELD) {
            failures |= json_array_append_new(withheld, text_of(part.name, part.value));
        }
    }
    return failures == 0;
}

static json_t *describe(steady_journal *journal, const steady_entry *entry, steady_error **error)
{
    const struct sy_record *record = &entry->record;
    char *recipe = NULL;
    size_t length = 0;
    if (!sy_store_load_recipe(&journal->store, record->number, &recipe, &length, error))
        return NULL;
    json_t *description = json_pack("{s:s, s:n, s:n}", "id", record->id, "method", "url");
    json_t *facts = json_pack(
        "{s:b, s:b, s:b, s:b, s:o, s:o, s:o, s:[], s:[]}", "finished", record->is_finished, "final",
        record->is_final, "acknowledged", record->is_acknowledged, "pruned", !recipe, "created_at",
        date_of(record->created_ms), "first_sent_at", date_of(record->first_sent.wall_ms),
        "updated_at", date_of(record->updated_ms), "withheld", "earlier");
    const bool has_report = json_object_update_new(description, steady_entry_report(entry)) == 0;
    const bool is_whole = json_object_update_new(description, facts) == 0 && has_report &&
                          describe_request(description, recipe, length);
    free(recipe);
    if ((is_whole || sy_journal_no_memory(error)) &&
        sy_store_load_reports(&journal->store, record->number, record->runs - record->is_finished,
                              json_object_get(description, "earlier"), error))
        return description;
    json_decref(description);
    return NULL;
}

json_t *steady_journal_describe(steady_journal *journal, const char *id, steady_error **error)
{
    steady_entry *entry = steady_journal_find(journal, id, error);
    json_t *description = entry ? describe(journal, entry, error) : NULL;
    steady_entry_free(entry);
    return description;
}

static bool settle(struct sy_job *job, steady_outcome outcome, const char *note,
                   steady_error **error)
{
    steady_entry *entry = &job->entry;
    struct sy_record settled = entry->record;
    if (job->trip || job->has_new_result)
        return sy_journal_fail(error, STEADY_FAULT_INVALID, "id \"%s\" is being sent", settled.id);
    if (settled.outcome != STEADY_UNKNOWN)
        return sy_journal_fail(error, STEADY_FAULT_INVALID,
                               "id \"%s\" has %s: only an unknown call can be resolved", settled.id,
                               steady_outcome_name(settled.outcome));
    settled.outcome = outcome;
    settled.is_final = outcome == STEADY_SUCCEEDED;
    settled.status = 0;
    json_t *report = sy_entry_bare_report(
        &settled, settled.is_final ? STEADY_STOP_DONE : STEADY_STOP_PERMANENT, "");
    if (json_object_set_new(report, "message",
                            text_of(*note ? "resolved by hand:" : "resolved by hand", note)) != 0) {
        json_decref(report);
        return sy_journal_no_memory(error);
    }
    entry->record = settled;
    free(entry->run.body);
    entry->run.body = NULL;
    entry->run.body_length = 0;
    sy_job_add_run(job, report, NULL);
    return true;
}

bool steady_journal_resolve(steady_journal *journal, const char *id, steady_outcome outcome,
                            const char *note, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_WRITE, error) || !steady_journal_flush(journal, error))
        return false;
    if (outcome != STEADY_SUCCEEDED && outcome != STEADY_FAILED)
        return sy_journal_fail(error, STEADY_FAULT_INVALID,
                               "a call is resolved as succeeded or as failed");
    struct sy_job *job = sy_job_acquire_known(journal, id, error);
    const bool is_settled = job && settle(job, outcome, note ? note : "", error);
    sy_job_release(job);
    return is_settled && steady_journal_flush(journal, error);
}

bool steady_journal_prune(steady_journal *journal, int64_t age_ms, size_t *count,
                          steady_error **error)
{
    size_t unwanted = 0;
    count = count ? count : &unwanted;
    *count = 0;
    if (!sy_journal_enter(journal, SY_TO_WRITE, error) || !steady_journal_flush(journal, error))
        return false;
    if (age_ms < 0)
        return sy_journal_fail(error, STEADY_FAULT_INVALID, "the age to prune at is negative");
    /* After the flush the writer is idle, so this thread may use its connection. */
    steady_error *failure = NULL;
    if (sy_store_prune(&journal->store, sy_stamp_wall_ms() - age_ms, count, &failure))
        return true;
    sy_journal_break(journal, failure);
    return steady_journal_flush(journal, error);
}
