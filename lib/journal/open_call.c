/* The calls in memory, and the lists that they move through. */
#include "journal/state.h"

#include <stdlib.h>
#include <string.h>

void sy_journal_break(steady_journal *journal, steady_error *error)
{
    if (!error)
        sy_fail_no_memory(&error);
    if (journal->error)
        steady_error_free(error);
    else
        journal->error = error;
}

void sy_journal_wake(steady_journal *journal)
{
    if (!journal->waker || journal->is_woken || journal->is_closing)
        return;
    journal->is_woken = true;
    steady_waker_expect(journal->waker, true);
    steady_waker_wake(journal->waker);
}

bool sy_journal_select(steady_journal *journal, struct sy_query query, struct sy_buffer *found,
                       steady_error **error)
{
    struct sy_absence absence;
    sy_journal_begin_reading(journal, &absence);
    const bool is_read = journal->store->methods->select(journal->store, &query, found, error);
    sy_journal_end_reading(journal, &absence);
    return is_read;
}

bool sy_check_id(const char *id, steady_error **error)
{
    const size_t length = id ? strnlen(id, STEADY_JOURNAL_ID_MAX + 1) : 0;
    if (length == 0 || length > STEADY_JOURNAL_ID_MAX)
        return sy_fail(error, STEADY_FAULT_INVALID, "an id must have from 1 to %d bytes",
                       STEADY_JOURNAL_ID_MAX);
    return sy_is_text(id, length) ||
           sy_fail(error, STEADY_FAULT_INVALID, "an id must be UTF-8 text");
}

bool sy_journal_lacks(const steady_journal *journal, const char *id, steady_error **error)
{
    return sy_fail(error, STEADY_FAULT_INVALID, "there is no id \"%s\" in the journal %s", id,
                   journal->store->name);
}

struct sy_open_call *sy_open_call_find(const steady_journal *journal, const char *id)
{
    return (struct sy_open_call *)sy_map_find(&journal->calls, id, "");
}

struct sy_open_call *sy_open_call_new(steady_journal *journal, struct sy_record *record)
{
    const char *id = sy_record_text(record, SY_BLOB_ID);
    struct sy_open_call *call = id ? sy_map_add(&journal->calls, sizeof *call, id, "") : NULL;
    if (!call) {
        sy_record_clear(record);
        return NULL;
    }
    call->journal = journal;
    call->is_loaded = true;
    call->entry.record = sy_record_take(record);
    sy_list_init(&call->listeners);
    sy_list_append(&journal->open, &call->in_open);
    return call;
}

struct sy_open_call *sy_open_call_acquire(steady_journal *journal, const char *id,
                                          enum sy_lookup lookup, steady_error **error)
{
    if (!sy_check_id(id, error))
        return NULL;
    struct sy_open_call *call = sy_open_call_find(journal, id);
    if (call)
        return call;
    const bool guesses = lookup == SY_GUESS_NEW && journal->store->is_shared;
    struct sy_buffer found = {0};
    struct sy_record record = {.outcome = STEADY_FAILED};
    const bool is_read =
        guesses ||
        sy_journal_select(journal, (struct sy_query){.id = id, .limit = 1}, &found, error);
    /* Another thread may have opened it while the database was asked. */
    call = journal->store->is_shared && !guesses ? sy_open_call_find(journal, id) : NULL;
    if (!call && is_read && sy_found_count(&found) > 0)
        record = sy_record_take(&sy_found_at(&found, 0)->record);
    sy_found_free(&found);
    if (call && is_read)
        return call;
    if (!is_read ||
        (record.number == 0 && lookup == SY_MUST_BE_KNOWN && !sy_journal_lacks(journal, id, error)))
        return NULL;
    if (record.number == 0)
        sy_blob_set_text(&record.blobs[SY_BLOB_ID], id);
    call = sy_open_call_new(journal, &record);
    if (call)
        call->is_loaded = !guesses;
    else
        sy_fail_no_memory(error);
    return call;
}

bool sy_open_call_is_saved(const struct sy_open_call *call)
{
    return !sy_link_is_listed(&call->in_outgoing) && !sy_link_is_listed(&call->change.link);
}

void sy_open_call_release(struct sy_open_call *call)
{
    if (!call || call->pins > 0 || call->submission || call->run || !sy_open_call_is_saved(call) ||
        !sy_list_is_empty(&call->listeners))
        return;
    sy_link_remove(&call->in_open);
    sy_link_remove(&call->in_ready);
    sy_link_remove(&call->in_timed);
    sy_entry_clear(&call->entry);
    sy_map_delete(&call->journal->calls, &call->node);
}

void sy_open_call_read(struct sy_open_call *call)
{
    steady_journal *journal = call->journal;
    if (sy_link_is_listed(&call->in_outgoing))
        return;
    sy_list_append(&journal->outgoing, &call->in_outgoing);
    call->place = ++journal->last_place;
    /* A batch that is under way wakes the journal when it ends. */
    if (!journal->is_committing)
        sy_journal_wake(journal);
}

void sy_open_call_save(struct sy_open_call *call)
{
    call->is_changed = true;
    sy_open_call_read(call);
}

void sy_open_call_make_ready(struct sy_open_call *call)
{
    if (!sy_link_is_listed(&call->in_ready) && sy_open_call_is_saved(call))
        sy_list_append(&call->journal->ready, &call->in_ready);
}

void sy_open_call_listen(struct sy_open_call *call, struct sy_listener *listener)
{
    sy_list_append(&call->listeners, &listener->link);
    call->journal->pending++;
    if (listener->count)
        ++*listener->count;
    sy_open_call_make_ready(call);
    if (sy_link_is_listed(&call->in_ready))
        sy_journal_wake(call->journal);
}

void sy_open_call_add_result(struct sy_open_call *call, json_t *report, char *text)
{
    steady_entry *entry = &call->entry;
    struct sy_record *record = &entry->record;
    json_decref(entry->report);
    entry->report = report;
    text = report ? steady_json_dump(report, NULL) : text;
    if (!text || !sy_blob_set_text(&record->blobs[SY_BLOB_REPORT], text))
        sy_journal_break(call->journal, NULL);
    free(text);
    record->runs++;
    record->updated_ms = sy_stamp_wall_ms();
    record->is_leased = false;
    record->is_finished = true;
    record->is_acknowledged = call->journal->flags & STEADY_JOURNAL_AUTO_ACKNOWLEDGE;
    call->result_is_changed = true;
    sy_open_call_save(call);
}

void sy_open_call_give_back(struct sy_open_call *call)
{
    struct sy_record *record = &call->entry.record;
    if (call->sender == 0 || !record->is_leased)
        return;
    record->is_leased = false;
    record->outcome = call->earlier.outcome;
    record->first_sent = call->earlier.first_sent;
    record->sender = call->earlier.sender;
    sy_open_call_save(call);
}

void sy_submission_free(struct sy_submission *submission)
{
    if (!submission)
        return;
    steady_request_free(submission->request);
    sy_description_free(&submission->description);
    free(submission);
}

void sy_open_call_drop_submission(struct sy_open_call *call)
{
    sy_submission_free(call->submission);
    call->submission = NULL;
}
