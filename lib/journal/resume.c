/* Sending calls from what is stored of them: after a restart, or when a person asks. */
#include "state.h"

#include <stdlib.h>

enum {
    /* The client's default concurrency. More would only use up their deadlines in its queue. */
    RESUMED_AT_ONCE = 64
};

/* A stored call on its way back to the client. */
struct revival {
    bool needs_shared_headers; /* a person may forget them, but a program drops one on purpose */
    char *stored;
    size_t length;
    steady_request *request;
    struct sy_recipe recipe;
};

static bool rebuild(struct revival *revival, steady_journal *journal, const char *id,
                    int64_t number, steady_prepare_fn *prepare, void *user, steady_error **error)
{
    if (!sy_store_load_recipe(&journal->store, number, &revival->stored, &revival->length, error))
        return false;
    if (!revival->stored)
        return sy_journal_fail(error, STEADY_FAULT_INVALID,
                               "the request of id \"%s\" was pruned from the journal", id);
    struct sy_recipe_part missing;
    if (revival->needs_shared_headers &&
        sy_recipe_lacks_shared(journal->client, revival->stored, revival->length, &missing))
        return sy_journal_fail(error, STEADY_FAULT_INVALID,
                               "not sent: it was made with the shared header %s, which was not "
                               "supplied again",
                               missing.name);
    revival->request = sy_recipe_rebuild(revival->stored, revival->length);
    if (!revival->request)
        return sy_journal_no_memory(error);
    if (prepare)
        prepare(id, revival->request, user);
    if (!sy_recipe_make(&revival->recipe, journal->client, revival->request, error))
        return false;
    /* The client's own credentials are no substitute: they may be another account's. */
    return !sy_recipe_lacks(&revival->recipe, revival->stored, revival->length, &missing) ||
           sy_journal_fail(error, STEADY_FAULT_INVALID,
                           "not sent: its %s%s%s holds a credential, so it was not stored, and it "
                           "was not supplied again",
                           missing.name, *missing.value ? " " : "", missing.value);
}

/* Takes the waiter, unless it fails. A call that cannot be sent completes with the reason. */
static bool take_up(steady_journal *journal, const char *id, enum sy_resend resend,
                    steady_prepare_fn *prepare, struct sy_waiter *waiter, steady_error **error)
{
    struct sy_job *job = sy_job_acquire_known(journal, id, error);
    if (job && sy_job_plan(job, resend) != STEADY_PLAN_STORED) {
        /* The application may use the journal while it prepares the request. */
        const int64_t number = job->entry.record.number;
        sy_job_release(job);
        struct revival revival = {.needs_shared_headers = !waiter->is_resumed};
        steady_error *trouble = NULL;
        const bool is_whole =
            rebuild(&revival, journal, id, number, prepare, waiter->user, &trouble);
        job = sy_job_acquire_known(journal, id, error);
        if (job && is_whole)
            sy_job_send(job, revival.request, &revival.recipe, resend, &trouble);
        if (job && trouble && !job->entry.trouble && sy_job_plan(job, resend) != STEADY_PLAN_STORED)
            job->entry.trouble = trouble;
        else
            steady_error_free(trouble);
        free(revival.stored);
        steady_request_free(revival.request);
        sy_recipe_clear(&revival.recipe);
    }
    if (job)
        sy_job_wait(job, waiter);
    return job != NULL;
}

/* The disk may not have heard yet. */
static bool is_acknowledged(steady_journal *journal, const char *id)
{
    struct sy_job *job = sy_job_acquire(journal, id, NULL);
    const bool is_so = job && job->entry.record.is_acknowledged;
    sy_job_release(job);
    return is_so;
}

static bool resume_one(steady_journal *journal, const char *id, steady_error **error)
{
    const struct sy_resumption *resumption = &journal->resumption;
    if (is_acknowledged(journal, id))
        return true;
    struct sy_waiter *waiter = sy_waiter_new(resumption->done, resumption->user, error);
    if (!waiter)
        return false;
    waiter->is_resumed = true;
    if (take_up(journal, id, SY_RESEND_NONE, resumption->prepare, waiter, error))
        return true;
    free(waiter);
    return false;
}

void sy_resume_continue(steady_journal *journal)
{
    struct sy_resumption *resumption = &journal->resumption;
    while (resumption->is_active && resumption->pending < RESUMED_AT_ONCE &&
           !journal->should_close) {
        steady_entry next = {0};
        steady_error *error = NULL;
        const bool is_found =
            sy_store_load_next(&journal->store, resumption->cursor, true, &next, &error) &&
            next.record.number != 0 && next.record.number <= resumption->last_number;
        resumption->cursor = next.record.number;
        resumption->is_active = is_found && resume_one(journal, next.record.id, &error);
        if (error)
            sy_journal_break(journal, error);
        sy_entry_clear(&next);
    }
}

bool steady_journal_resume(steady_journal *journal, steady_prepare_fn *prepare,
                           steady_entry_fn *done, void *user, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_SEND, error))
        return false;
    if (journal->resumption.is_active || journal->resumption.pending > 0)
        return sy_journal_fail(error, STEADY_FAULT_INVALID, "the journal %s is still resuming",
                               journal->store.file.name);
    journal->resumption = (struct sy_resumption){.is_active = true,
                                                 .last_number = journal->last_number,
                                                 .prepare = prepare,
                                                 .done = done,
                                                 .user = user};
    sy_journal_wake(journal);
    return true;
}

bool steady_journal_retry(steady_journal *journal, const char *id, steady_prepare_fn *prepare,
                          steady_entry_fn *done, void *user, steady_error **error)
{
    struct sy_job *job = sy_journal_enter(journal, SY_TO_SEND, error)
                             ? sy_job_acquire_known(journal, id, error)
                             : NULL;
    if (!job)
        return false;
    const bool has_succeeded = job->entry.record.outcome == STEADY_SUCCEEDED;
    sy_job_release(job);
    if (has_succeeded)
        return sy_journal_fail(error, STEADY_FAULT_INVALID,
                               "id \"%s\" has succeeded, so it is not sent again", id);
    struct sy_waiter *waiter = sy_waiter_new(done, user, error);
    sy_journal_call_out(journal);
    const bool is_accepted =
        waiter && take_up(journal, id, SY_RESEND_ALL_BUT_SUCCEEDED, prepare, waiter, error);
    if (!is_accepted)
        free(waiter);
    sy_journal_come_back(journal);
    return is_accepted;
}
