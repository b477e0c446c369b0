/* Submitting a call under an id: what to do about it, given what the journal knows. */
#include "state.h"

#include <stdlib.h>
#include <string.h>

steady_plan sy_job_plan(const struct sy_job *job, enum sy_resend resend)
{
    const struct sy_record *record = &job->entry.record;
    const bool is_due = !record->is_finished ||
                        (resend == SY_RESEND_DEAD_LETTERS && !record->is_final) ||
                        (resend == SY_RESEND_ALL_BUT_SUCCEEDED);
    if (job->trip || job->has_new_result || record->outcome == STEADY_SUCCEEDED || !is_due)
        return STEADY_PLAN_STORED;
    return record->outcome == STEADY_UNKNOWN ? STEADY_PLAN_REPLAY : STEADY_PLAN_SEND;
}

static bool is_same_request(const struct sy_job *job, const struct sy_recipe *recipe,
                            steady_error **error)
{
    const struct sy_record *record = &job->entry.record;
    return record->number == 0 || uuid_compare(record->fingerprint, recipe->fingerprint) == 0 ||
           sy_journal_fail(error, STEADY_FAULT_INVALID,
                           "id \"%s\" is in the journal %s with another request: its method, URL, "
                           "headers, key or body differ",
                           record->id, job->journal->store.file.name);
}

bool sy_job_send(struct sy_job *job, const steady_request *request, struct sy_recipe *recipe,
                 enum sy_resend resend, steady_error **error)
{
    const steady_error *broken = job->journal->error;
    if (!is_same_request(job, recipe, error))
        return false;
    if (sy_job_plan(job, resend) == STEADY_PLAN_STORED)
        return true;
    if (!broken)
        return sy_trip_start(job, request, recipe, error);
    sy_journal_fail(&job->entry.trouble, steady_error_fault(broken), "not sent: %s",
                    steady_error_message(broken));
    return true;
}

struct sy_waiter *sy_waiter_new(steady_entry_fn *done, void *user, steady_error **error)
{
    struct sy_waiter *waiter = malloc(sizeof *waiter);
    if (waiter)
        *waiter = (struct sy_waiter){.done = done, .user = user};
    else
        sy_journal_no_memory(error);
    return waiter;
}

static bool check_id(const char *id, steady_error **error)
{
    const size_t length = id ? strnlen(id, STEADY_JOURNAL_ID_MAX + 1) : 0;
    if (length == 0 || length > STEADY_JOURNAL_ID_MAX)
        return sy_journal_fail(error, STEADY_FAULT_INVALID, "an id must have from 1 to %d bytes",
                               STEADY_JOURNAL_ID_MAX);
    json_error_t problem;
    json_t *text = json_pack_ex(&problem, 0, "s", id);
    json_decref(text);
    if (!text && *problem.text && json_error_code(&problem) == json_error_invalid_utf8)
        return sy_journal_fail(error, STEADY_FAULT_INVALID, "an id must be UTF-8 text");
    return text || sy_journal_no_memory(error);
}

bool sy_journal_lacks(const steady_journal *journal, const char *id, steady_error **error)
{
    return sy_journal_fail(error, STEADY_FAULT_INVALID, "there is no id \"%s\" in the journal %s",
                           id ? id : "", journal->store.file.name);
}

struct sy_job *sy_job_acquire_known(steady_journal *journal, const char *id, steady_error **error)
{
    struct sy_job *job = check_id(id, error) ? sy_job_acquire(journal, id, error) : NULL;
    if (!job || job->entry.record.number != 0)
        return job;
    sy_job_release(job);
    sy_journal_lacks(journal, id, error);
    return NULL;
}

/* Taking a request apart is the dear part, and a new id has nothing to compare it with. */
static bool check_request(const struct sy_job *job, const steady_request *request,
                          steady_error **error)
{
    steady_client *client = job->journal->client;
    if (job->entry.record.number == 0) {
        char *url = sy_recipe_check(client, request, error);
        const bool is_good = url != NULL;
        free(url);
        return is_good;
    }
    struct sy_recipe recipe = {0};
    const bool is_same =
        sy_recipe_make(&recipe, client, request, error) && is_same_request(job, &recipe, error);
    sy_recipe_clear(&recipe);
    return is_same;
}

static enum sy_resend resend_of(const steady_journal *journal)
{
    return journal->flags & STEADY_JOURNAL_RESEND ? SY_RESEND_DEAD_LETTERS : SY_RESEND_NONE;
}

bool steady_journal_check(steady_journal *journal, const char *id, const steady_request *request,
                          steady_plan *plan, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_CHECK, error))
        return false;
    struct sy_job *job = check_id(id, error) ? sy_job_acquire(journal, id, error) : NULL;
    const bool is_good = job && check_request(job, request, error);
    if (is_good && plan)
        *plan = sy_job_plan(job, resend_of(journal));
    sy_job_release(job);
    return is_good;
}

bool steady_journal_submit(steady_journal *journal, const char *id, const steady_request *request,
                           steady_entry_fn *done, void *user, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_SEND, error))
        return false;
    struct sy_recipe recipe = {0};
    struct sy_job *job =
        check_id(id, error) && sy_recipe_make(&recipe, journal->client, request, error)
            ? sy_job_acquire(journal, id, error)
            : NULL;
    struct sy_waiter *waiter = job ? sy_waiter_new(done, user, error) : NULL;
    const bool is_accepted =
        waiter && sy_job_send(job, request, &recipe, resend_of(journal), error);
    if (is_accepted) {
        sy_job_wait(job, waiter);
    } else {
        free(waiter);
        sy_job_release(job);
    }
    sy_recipe_clear(&recipe);
    return is_accepted;
}

bool steady_journal_acknowledge(steady_journal *journal, const char *id, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_WRITE, error))
        return false;
    if (journal->error)
        return steady_journal_flush(journal, error);
    struct sy_job *job = sy_job_acquire_known(journal, id, error);
    if (!job)
        return false;
    struct sy_record *record = &job->entry.record;
    /* A result that nobody has seen cannot be the one that is meant. */
    const bool has_result = record->is_finished && !job->has_new_result;
    if (has_result && !record->is_acknowledged) {
        record->is_acknowledged = true;
        sy_job_touch(job);
    }
    sy_job_release(job);
    return has_result ||
           sy_journal_fail(error, STEADY_FAULT_INVALID, "id \"%s\" has no result yet", id);
}
