/* Sending calls from what is stored of them: after a restart, or when a person asks. */
#include "journal/state.h"

enum {
    /* The client's default concurrency. More would only use up their deadlines in its queue. */
    RESUMED_AT_ONCE = 64
};

static int64_t ask(steady_journal *journal, struct sy_batch *batch)
{
    struct sy_resumption *resumption = &journal->resumption;
    resumption->is_active &= !journal->error;
    if (resumption->is_active && resumption->pending < RESUMED_AT_ONCE)
        batch->query = (struct sy_query){.after = resumption->after,
                                         .limit = RESUMED_AT_ONCE - (int64_t)resumption->pending,
                                         .queue = journal->queue->bytes,
                                         .with_request = true};
    return SY_NEVER;
}

/* False without memory. */
static bool take_up(steady_journal *journal, struct sy_record *record)
{
    struct sy_resumption *resumption = &journal->resumption;
    struct sy_open_call *call = sy_open_call_find(journal, sy_record_text(record, SY_BLOB_ID));
    if (!call && (call = sy_open_call_new(journal, record)))
        call->was_read_whole = true;
    /* The store may not have heard of an acknowledgement yet. */
    const bool is_well =
        call &&
        (call->entry.record.is_acknowledged ||
         sy_open_call_resend(
             call, (struct sy_submission){.prepare = resumption->prepare, .user = resumption->user},
             resumption->done, &resumption->pending, NULL));
    sy_open_call_release(call);
    return is_well;
}

static void receive(steady_journal *journal, struct sy_batch *batch)
{
    struct sy_resumption *resumption = &journal->resumption;
    const size_t count = sy_found_count(&batch->found);
    for (size_t i = 0; i < count && resumption->is_active; i++) {
        struct sy_record *record = &sy_found_at(&batch->found, i)->record;
        resumption->after = record->number;
        resumption->is_active = record->number < resumption->before;
        if (resumption->is_active && !take_up(journal, record))
            sy_journal_break(journal, NULL);
    }
    resumption->is_active &= (int64_t)count == batch->query.limit;
}

bool steady_journal_resume(steady_journal *journal, steady_prepare_fn *prepare,
                           steady_entry_fn *done, void *user, steady_error **error)
{
    static const struct sy_call_source source = {.ask = ask, .receive = receive};
    if (!sy_journal_enter(journal, SY_TO_SEND, error))
        return false;
    if (journal->worker || journal->resumption.is_active || journal->resumption.pending > 0)
        return sy_journal_leave(
            journal, sy_fail(error, STEADY_FAULT_INVALID, "the journal %s %s", journal->store->name,
                             journal->worker ? "has a worker" : "is still resuming"));
    journal->resumption = (struct sy_resumption){
        .is_active = true, .before = INT64_MAX, .prepare = prepare, .done = done, .user = user};
    journal->source = &source;
    sy_journal_wake(journal);
    return sy_journal_leave(journal, true);
}

bool steady_journal_retry(steady_journal *journal, const char *id, steady_prepare_fn *prepare,
                          steady_entry_fn *done, void *user, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_SEND, error))
        return false;
    const struct sy_submission submission = {.resend = SY_RESEND_ALL_BUT_SUCCEEDED,
                                             .needs_shared_headers = true,
                                             .prepare = prepare,
                                             .user = user};
    struct sy_open_call *call = sy_open_call_acquire(journal, id, SY_MUST_BE_KNOWN, error);
    const struct sy_record *record = call ? &call->entry.record : NULL;
    const bool is_accepted =
        call &&
        (sy_record_plan(record, submission.resend) == STEADY_PLAN_STORED
             ? sy_fail(error, STEADY_FAULT_INVALID, "id \"%s\" %s, so it is not sent again", id,
                       record->outcome == STEADY_SUCCEEDED ? "has succeeded" : "was cancelled")
             : sy_open_call_resend(call, submission, done, NULL, error));
    sy_open_call_release(call);
    return sy_journal_leave(journal, is_accepted);
}
