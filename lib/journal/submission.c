/* From the wish to send a call to its run: what to do about it, given what the store knows. */
#include "client/client.h"
#include "journal/state.h"
#include "message/request.h"

#include <stdlib.h>

struct sy_listener *sy_listener_new(steady_entry_fn *done, void *user, steady_error **error)
{
    struct sy_listener *listener = malloc(sizeof *listener);
    if (listener)
        *listener = (struct sy_listener){.done = done, .user = user};
    else
        sy_fail_no_memory(error);
    return listener;
}

steady_plan sy_open_call_plan(const struct sy_open_call *call, enum sy_resend resend)
{
    return call->run || call->has_new_result ? STEADY_PLAN_STORED
                                             : sy_record_plan(&call->entry.record, resend);
}

bool sy_open_call_compare(struct sy_open_call *call, const struct sy_description *description,
                          steady_error **error)
{
    const struct sy_service *service = &call->journal->service;
    struct sy_record *record = &call->entry.record;
    if (!record->blobs[SY_BLOB_FINGERPRINT] && !sy_record_fingerprint(record, service))
        return sy_fail_no_memory(error);
    return !record->blobs[SY_BLOB_FINGERPRINT] ||
           sy_description_matches(description, service, record) ||
           sy_fail(error, STEADY_FAULT_INVALID,
                   "id \"%s\" is in the journal %s with another request: its method, URL, headers, "
                   "key or body differ",
                   call->node.name, call->journal->store->name);
}

static bool adopt_fingerprint(struct sy_open_call *call, const struct sy_description *description)
{
    struct sy_blob **fingerprint = &call->entry.record.blobs[SY_BLOB_FINGERPRINT];
    if (!*fingerprint)
        *fingerprint = sy_description_fingerprint(description);
    return *fingerprint != NULL;
}

bool sy_open_call_set_request(struct sy_open_call *call, const steady_request *request,
                              const struct sy_description *description)
{
    struct sy_record *record = &call->entry.record;
    struct sy_blob *stored = sy_description_store(description, request);
    if (stored)
        sy_blob_replace(&record->blobs[SY_BLOB_REQUEST], stored);
    record->updated_ms = sy_stamp_wall_ms();
    if (!record->blobs[SY_BLOB_QUEUE]) {
        record->created_ms = record->updated_ms;
        record->blobs[SY_BLOB_QUEUE] = sy_queue_of(request, call->journal->queue);
    }
    call->request_is_changed =
        stored && record->blobs[SY_BLOB_QUEUE] && adopt_fingerprint(call, description);
    return call->request_is_changed;
}

static bool make_request(struct sy_submission *submission, struct sy_open_call *call,
                         steady_error **error)
{
    steady_journal *journal = call->journal;
    struct sy_blob *stored = sy_blob_retain(call->entry.record.blobs[SY_BLOB_REQUEST]);
    if (!submission->needs_shared_headers ||
        sy_check_shared_headers(stored, &journal->service, error))
        submission->request = sy_rebuild(&call->entry.record, &journal->service, error);
    if (submission->request && submission->prepare) {
        call->pins++;
        struct sy_absence absence;
        sy_journal_let_go(journal, &absence);
        submission->prepare(call->node.name, submission->request, submission->user);
        sy_journal_take_back(journal, &absence);
        call->pins--;
    }
    submission->is_rebuilt = true;
    const bool is_whole =
        submission->request &&
        sy_describe(&submission->description, &journal->service, submission->request, error) &&
        sy_check_is_whole(stored, submission->request, &submission->description, error);
    sy_blob_release(stored);
    return is_whole;
}

/* A role that may only submit must not be able to lead a resuming client's credentials elsewhere.
 */
static bool admit(struct sy_open_call *call, steady_error **error)
{
    const steady_journal *journal = call->journal;
    const struct sy_record *record = &call->entry.record;
    if (call->is_claimed)
        return journal->source->admit(call, error);
    const char *credential = steady_options_credential(journal->service.options);
    if (record->sender != SY_SUBMITTED_IN_SQL || !credential)
        return true;
    if (!sy_service_next_endpoint(&journal->service, NULL))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "not sent: any call in the journal could send the credential \"%s\" to any "
                       "server: bind it to one with base-url",
                       credential);
    return sy_check_route(record->blobs[SY_BLOB_REQUEST], call->submission->request, error);
}

/* The application may submit the same id while it prepares the request, and then that counts. */
static bool rebuild(struct sy_open_call *call, steady_error **error)
{
    struct sy_submission *submission = call->submission;
    call->submission = NULL;
    steady_error *trouble = NULL;
    const bool is_whole = make_request(submission, call, &trouble);
    const bool is_replaced = call->submission != NULL;
    if (is_replaced)
        sy_submission_free(submission);
    else
        call->submission = submission;
    if (!is_whole && !is_replaced)
        sy_fail_with(error, trouble);
    steady_error_free(trouble);
    return is_replaced || (is_whole && admit(call, error));
}

/* Makes the call this process's to send. False without memory. */
static bool take(struct sy_open_call *call)
{
    struct sy_record *record = &call->entry.record;
    const struct sy_submission *submission = call->submission;
    if (!submission->is_rebuilt &&
        !sy_open_call_set_request(call, submission->request, &submission->description))
        return false;
    call->earlier.outcome = record->outcome;
    call->earlier.first_sent = record->first_sent;
    call->earlier.sender = record->sender;
    call->is_fenced = false;
    call->sender = record->sender = ++call->journal->last_token;
    if (record->is_finished)
        record->rounds = record->retried_ms = 0;
    record->is_leased = true;
    record->due_in_ms = 0;
    record->is_finished = record->is_final = record->is_acknowledged = false;
    return true;
}

/* Nobody else sends a file's calls, so there the run need not wait for its lease. */
static bool take_and_start(struct sy_open_call *call, steady_error **error)
{
    struct sy_record before = sy_record_copy(&call->entry.record);
    const bool is_taken = (take(call) || sy_fail_no_memory(error)) &&
                          (call->journal->store->is_shared || sy_run_start(call, error));
    if (is_taken) {
        sy_open_call_save(call);
    } else {
        sy_record_clear(&call->entry.record);
        call->entry.record = sy_record_take(&before);
        call->sender = 0;
        call->request_is_changed = false;
    }
    sy_record_clear(&before);
    return is_taken;
}

/* A deadline that was set counts from here. An automatic one bounds the wait and then starts anew,
 * since it is no longer than a lease, and would leave the call no time after a crash. */
static void begin_waiting(struct sy_submission *submission, struct sy_extras *extras,
                          int64_t now_us)
{
    const int64_t span_us = submission->description.deadline_us;
    const int64_t ends_us = sy_add(now_us, span_us == SY_AUTO ? SY_AUTO_DEADLINE_US : span_us);
    submission->has_waited = true;
    submission->wait_ends_us =
        extras->has_deadline ? sy_min(extras->deadline_us, ends_us) : ends_us;
    if (span_us != SY_AUTO)
        steady_request_set_deadline(submission->request,
                                    (steady_deadline){submission->wait_ends_us});
}

/* Looks at the call again soon, unless its request's time is up or it is cancelled. The journal is
 * then left as it is, for whoever has the call or takes it up. */
static void wait_for_lease(struct sy_open_call *call)
{
    struct sy_submission *submission = call->submission;
    struct sy_extras *extras =
        submission->request ? sy_request_edit_extras(submission->request) : NULL;
    const int64_t now_us = sy_loop_now_us(call->journal->client->loop);
    if (extras && !submission->has_waited)
        begin_waiting(submission, extras, now_us);
    const bool is_cancelled =
        extras && extras->cancel && atomic_load(&((steady_cancel *)extras->cancel)->is_triggered);
    sy_link_remove(&call->in_timed);
    if (!is_cancelled && (!extras || now_us < submission->wait_ends_us)) {
        sy_list_append(&call->journal->elsewhere, &call->in_timed);
        return;
    }
    struct sy_record seen = call->entry.record;
    seen.outcome = STEADY_UNKNOWN;
    json_decref(call->entry.report);
    call->entry.report =
        sy_entry_bare_report(&seen, is_cancelled ? STEADY_STOP_CANCELLED : STEADY_STOP_DEADLINE,
                             "it may have been applied: another process is sending it, or has died "
                             "and its lease has yet to run out; submit it again later");
    sy_open_call_drop_submission(call);
}

static bool step(struct sy_open_call *call, steady_error **error)
{
    steady_journal *journal = call->journal;
    const struct sy_record *record = &call->entry.record;
    const struct sy_submission *submission = call->submission;
    if (submission->request) {
        const bool is_adopted = !record->blobs[SY_BLOB_FINGERPRINT] && record->number != 0;
        const bool may_differ = !submission->is_rebuilt || submission->prepare;
        if (may_differ && !sy_open_call_compare(call, &submission->description, error)) {
            call->is_other_request = !submission->is_rebuilt && !sy_list_is_empty(&call->listeners);
            return false;
        }
        if (is_adopted && adopt_fingerprint(call, &submission->description) && !record->is_leased)
            sy_open_call_save(call);
    }
    if (sy_open_call_plan(call, submission->resend) == STEADY_PLAN_STORED || journal->is_closing) {
        sy_open_call_drop_submission(call);
    } else if (journal->error) {
        sy_fail(&call->entry.trouble, steady_error_fault(journal->error), "not sent: %s",
                steady_error_message(journal->error));
        sy_open_call_drop_submission(call);
    } else if (record->is_leased && call->sender == 0) {
        wait_for_lease(call);
    } else if (submission->request) {
        return record->is_leased ? sy_run_start(call, error) : take_and_start(call, error);
    } else {
        sy_open_call_read(call);
    }
    return true;
}

static bool is_time_to_rebuild(const struct sy_open_call *call)
{
    const struct sy_record *record = &call->entry.record;
    return !call->submission->request && (record->blobs[SY_BLOB_REQUEST] || call->was_read_whole) &&
           sy_open_call_plan(call, call->submission->resend) != STEADY_PLAN_STORED &&
           (!record->is_leased || call->sender != 0) && !call->journal->is_closing;
}

bool sy_submission_proceed(struct sy_open_call *call, steady_error **error)
{
    if ((!is_time_to_rebuild(call) || rebuild(call, error)) && (call->run || step(call, error)))
        return true;
    sy_open_call_drop_submission(call);
    sy_open_call_give_back(call);
    if (call->is_claimed)
        call->journal->source->conclude(call, NULL);
    return false;
}

bool sy_open_call_resend(struct sy_open_call *call, struct sy_submission template,
                         steady_entry_fn *done, size_t *count, steady_error **error)
{
    struct sy_listener *listener = sy_listener_new(done, template.user, error);
    if (listener && !call->submission && !call->has_new_result) {
        call->submission = malloc(sizeof template);
        if (!call->submission) {
            free(listener);
            return sy_fail_no_memory(error);
        }
        *call->submission = template;
    }
    if (listener) {
        listener->count = count;
        sy_open_call_listen(call, listener);
    }
    return listener != NULL;
}
