/* The ways to hand the journal a call, and to acknowledge its result. */
#include "client/client.h"
#include "journal/state.h"

#include <stdlib.h>
#include <unistd.h>

static enum sy_resend resend_of(const steady_journal *journal)
{
    return journal->flags & STEADY_JOURNAL_RESEND ? SY_RESEND_DEAD_LETTERS : SY_RESEND_NONE;
}

static bool client_takes(const steady_journal *journal, const steady_request *request,
                         steady_error **error)
{
    char *url = steady_client_check(journal->client, request, error);
    const bool is_good = url != NULL;
    free(url);
    return is_good;
}

/* Taking a request apart is the dear part, and a new id has nothing to compare it with. */
static bool check(struct sy_open_call *call, const steady_request *request, steady_error **error)
{
    if (!client_takes(call->journal, request, error))
        return false;
    if (!call->entry.record.blobs[SY_BLOB_QUEUE])
        return sy_check_storable(request, error);
    struct sy_description description = {0};
    const bool is_same = sy_describe(&description, &call->journal->service, request, error) &&
                         sy_open_call_compare(call, &description, error);
    sy_description_free(&description);
    return is_same;
}

bool steady_journal_check(steady_journal *journal, const char *id, const steady_request *request,
                          steady_plan *plan, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_CHECK, error))
        return false;
    struct sy_open_call *call = sy_open_call_acquire(journal, id, SY_MAY_BE_NEW, error);
    const bool is_good = call && check(call, request, error);
    if (is_good && plan)
        *plan = call->submission && call->submission->request
                    ? STEADY_PLAN_STORED
                    : sy_open_call_plan(call, resend_of(journal));
    sy_open_call_release(call);
    return sy_journal_leave(journal, is_good);
}

static struct sy_submission *new_submission(steady_journal *journal, const steady_request *request,
                                            steady_error **error)
{
    if (!client_takes(journal, request, error))
        return NULL;
    struct sy_submission *submission = malloc(sizeof *submission);
    if (submission)
        *submission = (struct sy_submission){.resend = resend_of(journal),
                                             .request = steady_request_copy(request)};
    if ((submission && submission->request)
            ? sy_describe(&submission->description, &journal->service, request, error)
            : sy_fail_no_memory(error))
        return submission;
    sy_submission_free(submission);
    return NULL;
}

/* Takes the submission. It joins one that has a request, and replaces one that has none yet. */
static bool offer(struct sy_open_call *call, struct sy_submission *submission, steady_error **error)
{
    const bool is_same = sy_open_call_compare(call, &submission->description, error);
    if (!is_same || (call->submission && call->submission->request)) {
        sy_submission_free(submission);
        return is_same;
    }
    sy_open_call_drop_submission(call);
    call->submission = submission;
    call->is_after_resume = call->journal->resumption.is_active;
    return sy_submission_proceed(call, error);
}

static bool submit(steady_journal *journal, const char *id, const steady_request *request,
                   steady_entry_fn *done, void *user, steady_error **error)
{
    struct sy_open_call *call = sy_open_call_acquire(journal, id, SY_GUESS_NEW, error);
    struct sy_listener *listener = call ? sy_listener_new(done, user, error) : NULL;
    struct sy_submission *submission = listener ? new_submission(journal, request, error) : NULL;
    if (submission && offer(call, submission, error)) {
        sy_open_call_listen(call, listener);
        return true;
    }
    free(listener);
    sy_open_call_release(call);
    return false;
}

bool steady_journal_submit(steady_journal *journal, const char *id, const steady_request *request,
                           steady_entry_fn *done, void *user, steady_error **error)
{
    return sy_journal_enter(journal, SY_TO_SEND, error) &&
           sy_journal_leave(journal, submit(journal, id, request, done, user, error));
}

struct awaited {
    struct sy_threads *threads;
    struct sy_wait wait;
    steady_entry *entry;
};

static void keep_entry(const steady_entry *entry, void *user)
{
    struct awaited *awaited = user;
    struct sy_threads *threads = awaited->threads;
    awaited->entry = steady_entry_copy(entry);
    sy_threads_lock(threads);
    sy_wait_end(&awaited->wait);
    sy_threads_unlock(threads);
}

/* Leaves the journal, which a callback may close meanwhile. That completes the call. */
static bool leave_and_await(steady_journal *journal, struct awaited *awaited, steady_error **error)
{
    steady_client *client = journal->client;
    const pid_t owner = journal->owner;
    sy_client_enter(client);
    sy_journal_leave(journal, true);
    while (!awaited->wait.is_over && getpid() == owner)
        sy_threads_turn(awaited->threads, &awaited->wait, SY_NEVER);
    sy_client_leave(client);
    return awaited->wait.is_over ||
           sy_fail(error, STEADY_FAULT_INVALID, "the call goes on in the parent process");
}

steady_entry *steady_journal_send(steady_journal *journal, const char *id,
                                  const steady_request *request, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_SEND, error))
        return NULL;
    struct awaited awaited = {.threads = journal->threads};
    const bool is_accepted =
        sy_journal_own_depth(journal) > 1 || sy_threads_cannot_wait(journal->threads)
            ? sy_fail(error, STEADY_FAULT_INVALID,
                      "a blocking call cannot be made from this callback: submit it instead")
            : submit(journal, id, request, keep_entry, &awaited, error);
    if (!(is_accepted ? leave_and_await(journal, &awaited, error)
                      : sy_journal_leave(journal, false)))
        return NULL;
    if (!awaited.entry) {
        sy_fail(error, STEADY_FAULT_NO_MEMORY,
                "out of memory for the result of id \"%s\", which the journal has", id);
    } else if (awaited.entry->trouble && !awaited.entry->record.blobs[SY_BLOB_QUEUE] &&
               awaited.entry->record.outcome == STEADY_FAILED) {
        sy_fail_with(error, awaited.entry->trouble);
        steady_entry_free(awaited.entry);
        return NULL;
    }
    return awaited.entry;
}

static bool enqueue(struct sy_open_call *call, const steady_request *request,
                    const struct sy_description *description, int64_t delay_ms,
                    steady_error **error)
{
    struct sy_record *record = &call->entry.record;
    if (!record->blobs[SY_BLOB_QUEUE]) {
        char room[UUID_STR_LEN];
        const char *key = sy_key_for(request, room);
        if (!sy_open_call_set_request(call, request, description) ||
            !sy_blob_set_text(&record->blobs[SY_BLOB_KEY], key))
            return sy_fail_no_memory(error);
        record->key_is_generated = key == room;
        record->due_in_ms = sy_min(sy_max(delay_ms, 0), SY_AGE_UNKNOWN_MS);
        sy_open_call_save(call);
    }
    /* Another process may have been first, with this request or another. */
    call->pins++;
    const bool is_saved = sy_commit_all(call->journal, error);
    call->pins--;
    call->journal->committer.has_news = true;
    return is_saved && sy_open_call_compare(call, description, error);
}

bool steady_journal_enqueue(steady_journal *journal, const char *id, const steady_request *request,
                            int64_t delay_ms, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_WRITE, error))
        return false;
    struct sy_description description = {0};
    struct sy_open_call *call =
        sy_describe_for_worker(&description, &journal->service, request, error)
            ? sy_open_call_acquire(journal, id, SY_GUESS_NEW, error)
            : NULL;
    const bool is_stored = call && enqueue(call, request, &description, delay_ms, error);
    sy_open_call_release(call);
    sy_description_free(&description);
    return sy_journal_leave(journal, is_stored);
}

static bool acknowledge(steady_journal *journal, const char *id, steady_error **error)
{
    if (journal->error)
        return sy_fail_with(error, journal->error);
    struct sy_open_call *call = sy_open_call_acquire(journal, id, SY_MUST_BE_KNOWN, error);
    if (!call)
        return false;
    struct sy_record *record = &call->entry.record;
    /* A result that nobody has seen cannot be the one that is meant. */
    const bool has_result = record->is_finished && !call->has_new_result;
    if (has_result && !record->is_acknowledged) {
        record->is_acknowledged = true;
        sy_open_call_save(call);
    }
    sy_open_call_release(call);
    return has_result || sy_fail(error, STEADY_FAULT_INVALID, "id \"%s\" has no result yet", id);
}

bool steady_journal_acknowledge(steady_journal *journal, const char *id, steady_error **error)
{
    return sy_journal_enter(journal, SY_TO_WRITE, error) &&
           sy_journal_leave(journal, acknowledge(journal, id, error));
}
