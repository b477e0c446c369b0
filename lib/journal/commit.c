/* Saving calls in batches, and what to do when another process has changed one first. */
#include "journal/state.h"

enum {
    LOOK_EVERY_MS = 100
};

/* PostgreSQL takes no message of 1 GB, and a large batch holds up the calls behind it. */
#define BATCH_BYTES ((size_t)32 << 20)

static size_t length_of(const struct sy_blob *blob)
{
    return blob ? blob->length : 0;
}

/* Returns about how many bytes the change has. */
static size_t stage(struct sy_open_call *call)
{
    struct sy_change *change = &call->change;
    *change = (struct sy_change){.writes = call->is_changed,
                                 .record = sy_record_copy(&call->entry.record)};
    struct sy_blob **blobs = change->record.blobs;
    if (!call->request_is_changed)
        sy_blob_replace(&blobs[SY_BLOB_REQUEST], NULL);
    if (!call->result_is_changed) {
        sy_blob_replace(&blobs[SY_BLOB_REPORT], NULL);
        sy_blob_replace(&blobs[SY_BLOB_BODY], NULL);
    }
    call->is_changed = call->request_is_changed = call->result_is_changed = false;
    sy_list_append(&call->journal->batch.changes, &change->link);
    if (call->place < call->journal->oldest_place)
        call->journal->oldest_place = call->place;
    return sizeof *change + length_of(blobs[SY_BLOB_REQUEST]) + length_of(blobs[SY_BLOB_BODY]);
}

static void note_written(struct sy_open_call *call)
{
    steady_journal *journal = call->journal;
    struct sy_record *record = &call->entry.record;
    if (record->number == 0)
        record->number = call->change.stored.number;
    if (call->change.record.number == 0 && call->is_after_resume)
        journal->resumption.before = sy_min(journal->resumption.before, record->number);
    record->revision = journal->batch.token;
    call->is_loaded = true;
    if (call->change.record.blobs[SY_BLOB_REQUEST] && !call->request_is_changed) {
        sy_blob_replace(&record->blobs[SY_BLOB_REQUEST], NULL);
        call->was_read_whole = false;
    }
    sy_link_remove(&call->in_timed);
    if (call->change.record.is_leased && journal->store->is_shared) {
        call->lease_ends_ms = journal->batch_started_ms + journal->lease_ms;
        sy_list_append(&journal->leased, &call->in_timed);
    } else if (!record->is_leased && !call->is_changed && !call->run) {
        call->sender = 0;
    }
}

static void adopt(struct sy_open_call *call, struct sy_record *theirs)
{
    sy_entry_clear(&call->entry);
    call->entry.record = sy_record_take(theirs);
    call->is_loaded = call->was_read_whole = true;
    call->is_changed = call->request_is_changed = call->result_is_changed = false;
    call->has_new_result = false;
    call->sender = 0;
    sy_link_remove(&call->in_outgoing);
    sy_link_remove(&call->in_timed);
}

static void settle_conflict(struct sy_open_call *call)
{
    struct sy_record *ours = &call->entry.record;
    struct sy_record *theirs = &call->change.stored;
    call->request_is_changed |= call->change.record.blobs[SY_BLOB_REQUEST] != NULL;
    call->result_is_changed |= call->change.record.blobs[SY_BLOB_REPORT] != NULL;
    /* It was only locked, or the database has lost it in a failover. */
    const bool is_unchanged = theirs->number == 0 || (theirs->number == ours->number &&
                                                      theirs->revision == ours->revision);
    if (is_unchanged || (ours->number != 0 && sy_record_prevails(ours, call->sender, theirs))) {
        ours->number = theirs->number;
        ours->revision = theirs->revision;
        ours->runs = theirs->runs + call->result_is_changed;
        sy_open_call_save(call);
        sy_link_remove(&call->in_outgoing);
        sy_list_prepend(&call->journal->outgoing, &call->in_outgoing);
        call->place = 0;
    } else if (call->run) {
        /* Its result may yet prevail, so the record stays ours. */
        call->is_fenced = true;
        sy_link_remove(&call->in_timed);
    } else {
        adopt(call, theirs);
    }
}

static void take_answer(struct sy_open_call *call)
{
    struct sy_change *change = &call->change;
    struct sy_record *record = &call->entry.record;
    if (call->journal->error) {
        /* The store may still have it as unfinished, and then a resume will send it. */
        if (call->has_new_result && !record->is_final)
            record->is_finished = false;
    } else if (change->was_written) {
        note_written(call);
    } else if (change->writes) {
        settle_conflict(call);
    } else if (!call->is_changed && !call->run && change->stored.number != 0) {
        adopt(call, &change->stored);
    }
    sy_record_clear(&change->record);
    sy_record_clear(&change->stored);
}

void sy_commit_end(steady_journal *journal)
{
    struct sy_batch *batch = &journal->batch;
    steady_error *error = NULL;
    if (journal->is_committing && !sy_committer_is_done(&journal->committer, &error))
        return;
    if (error)
        sy_journal_break(journal, error);
    journal->is_committing = false;
    for (struct sy_link *link = NULL; (link = sy_list_pop(&batch->changes));) {
        struct sy_open_call *call = SY_OWNER(link, struct sy_open_call, change.link);
        take_answer(call);
        sy_open_call_make_ready(call);
        sy_open_call_release(call);
    }
    if ((batch->query.limit > 0 || batch->claim.limit > 0) && journal->source && !journal->error)
        journal->source->receive(journal, batch);
    batch->query.limit = batch->claim.limit = 0;
    sy_found_free(&batch->found);
}

static int64_t renewal_due_ms(const struct sy_open_call *call)
{
    return call->lease_ends_ms - call->journal->lease_ms * 3 / 4;
}

/* Renews leases, and looks again at the calls of others. Returns when there is more of that to do.
 */
static int64_t keep_time(steady_journal *journal)
{
    if (sy_list_is_empty(&journal->leased) && sy_list_is_empty(&journal->elsewhere))
        return SY_NEVER;
    const int64_t now_ms = sy_stamp_uptime_ms();
    if (now_ms >= journal->next_look_ms || journal->error) {
        journal->next_look_ms = now_ms + LOOK_EVERY_MS;
        for (struct sy_link *link = NULL; (link = sy_list_pop(&journal->elsewhere));)
            sy_open_call_read(SY_OWNER(link, struct sy_open_call, in_timed));
    }
    const int64_t look_ms =
        sy_list_is_empty(&journal->elsewhere) ? SY_NEVER : journal->next_look_ms;
    SY_LIST_EACH(link, &journal->leased) {
        struct sy_open_call *call = SY_OWNER(link, struct sy_open_call, in_timed);
        if (now_ms < renewal_due_ms(call))
            return sy_min(look_ms, renewal_due_ms(call));
        sy_link_remove(link);
        if (call->run)
            sy_run_unmark_if_unstarted(call->run);
        sy_open_call_save(call);
    }
    return look_ms;
}

static void start(steady_journal *journal, bool asks_source)
{
    struct sy_batch *batch = &journal->batch;
    if (journal->is_committing || (journal->flags & STEADY_JOURNAL_READ_ONLY))
        return;
    int64_t alarm_ms = keep_time(journal);
    journal->oldest_place = UINT64_MAX;
    for (size_t bytes = 0; bytes < BATCH_BYTES && !sy_list_is_empty(&journal->outgoing);)
        bytes += stage(SY_OWNER(sy_list_pop(&journal->outgoing), struct sy_open_call, in_outgoing));
    if (asks_source && sy_list_is_empty(&journal->outgoing))
        alarm_ms = sy_min(alarm_ms, journal->source->ask(journal, batch));
    /* After a failed sync, what reached the disk is anyone's guess, so nothing builds on it. */
    if (journal->error) {
        sy_commit_end(journal);
    } else if (!sy_list_is_empty(&batch->changes) || batch->query.limit + batch->claim.limit > 0) {
        batch->token = ++journal->last_token;
        batch->claim_token = ++journal->last_token;
        batch->lease_ms = journal->lease_ms;
        batch->is_repeat = false;
        journal->batch_started_ms = sy_stamp_uptime_ms();
        journal->is_committing = true;
        sy_committer_give(&journal->committer, batch);
    } else if (alarm_ms != SY_NEVER) {
        sy_committer_set_alarm(&journal->committer, alarm_ms);
    }
}

void sy_commit_start(steady_journal *journal)
{
    start(journal, journal->source != NULL);
}

void sy_commit_wait(steady_journal *journal)
{
    if (journal->is_committing)
        sy_committer_wait(&journal->committer, journal->batch.token);
    sy_commit_end(journal);
}

static bool is_unsaved_up_to(const steady_journal *journal, uint64_t place)
{
    return (journal->is_committing && journal->oldest_place <= place) ||
           (!sy_list_is_empty(&journal->outgoing) &&
            SY_OWNER(journal->outgoing.next, struct sy_open_call, in_outgoing)->place <= place);
}

/* Other threads go on meanwhile, and what they change is not waited for. */
bool sy_commit_all(steady_journal *journal, steady_error **error)
{
    for (const uint64_t place = journal->last_place; is_unsaved_up_to(journal, place);) {
        start(journal, false);
        const int64_t token = journal->batch.token;
        struct sy_absence absence;
        sy_journal_let_go(journal, &absence);
        sy_committer_wait(&journal->committer, token);
        sy_journal_take_back(journal, &absence);
        sy_commit_end(journal);
    }
    if (!sy_list_is_empty(&journal->open) || journal->source)
        sy_journal_wake(journal);
    return !journal->error || sy_fail_with(error, journal->error);
}
