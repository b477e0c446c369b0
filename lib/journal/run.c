/* One pass of a call through the client. Each attempt is held until the store says that the call
 * may have been sent, and until it is certain that no other process has taken the call. */
#include "attempt/attempt.h"
#include "base/text.h"
#include "journal/state.h"

#include <stdlib.h>
#include <string.h>

/* It lives until the client completes the call, which may be after the journal was closed. */
struct sy_run {
    struct sy_open_call *call; /* NULL once abandoned */
    struct sy_threads *threads;
    steady_hold *hold;
    bool is_out_of_scope; /* a replay whose key the server might not recognise */
    bool is_marked;       /* the record says that the call may have been sent */
    bool mark_is_saved;
    bool has_started;
    bool may_have_left; /* since it was last known to be without effect */
};

static const char closed[] = "the journal was closed";
static const char fenced[] = "another process has taken or resolved the call";
static const char other_scope[] =
    "it may have been applied, and was not repeated: the base URL, the shared headers or the key's "
    "options differ from those it was sent with, so the server might not recognise its key";

/* A generated key is random, so the request can only contain the caller's own. */
static bool contains(const steady_request *request, const char *key)
{
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_request_headers(request), &at, &name, &value);)
        if (strstr(value, key))
            return true;
    size_t length = 0;
    const char *body = steady_request_body(request, &length);
    return steady_request_idempotency_key(request) ||
           (body && sy_find_text(body, body + length, key, strlen(key)) < body + length);
}

static bool goes_to(const struct sy_description *description, const char *endpoint)
{
    return strncmp(sy_buffer_text(&description->url), endpoint, strlen(endpoint)) == 0;
}

/* A client without a base URL does not change what a call's URL is relative to. */
static const char *endpoint_of(const struct sy_open_call *call)
{
    const struct sy_description *description = &call->submission->description;
    const char *stored = sy_record_text(&call->entry.record, SY_BLOB_ENDPOINT);
    return !description->endpoint && stored && goes_to(description, stored) ? stored
                                                                            : description->endpoint;
}

/* Records that the call is about to be sent under this key, or says why it must not be. A claim has
 * often recorded just that, and then there is nothing to save. */
static const char *mark(struct sy_run *run, const steady_hold *hold, const char *endpoint)
{
    const char *key = steady_hold_idempotency_key(hold);
    struct sy_open_call *call = run->call;
    struct sy_record *record = &call->entry.record;
    const struct sy_submission *submission = call->submission;
    const int64_t scope = sy_key_scope_of_attempt(submission->description.key_scope, hold->attempt);
    const bool is_replay = call->earlier.outcome == STEADY_UNKNOWN;
    const bool has_key = sy_blob_equals(record->blobs[SY_BLOB_KEY], key);
    const bool has_endpoint = sy_blob_equals(record->blobs[SY_BLOB_ENDPOINT], endpoint);
    if (!has_key && (is_replay || (record->was_resolved && record->blobs[SY_BLOB_KEY])))
        return "it would not carry the idempotency key that it was first sent under";
    if ((!has_key && !sy_blob_set_text(&record->blobs[SY_BLOB_KEY], key)) ||
        (!has_endpoint && !sy_blob_set_text(&record->blobs[SY_BLOB_ENDPOINT], endpoint)))
        return "out of memory";
    if (!has_key)
        record->key_is_generated = key && !contains(submission->request, key);
    if (!has_key || !has_endpoint || record->outcome != STEADY_UNKNOWN ||
        (!is_replay && record->key_scope != scope)) {
        run->mark_is_saved = false;
        sy_open_call_save(call);
    }
    if (!is_replay)
        record->key_scope = scope;
    /* The person who resolved it may be wrong, and then the server's key is as old as ever. */
    if (record->outcome != STEADY_UNKNOWN && !(record->was_resolved && record->first_sent.wall_ms))
        record->first_sent = sy_stamp_now(call->journal->boot);
    if (sy_service_takes_for_write(&call->journal->service, submission->request))
        record->outcome = STEADY_UNKNOWN;
    run->is_marked = true;
    return NULL;
}

static bool has_time_on_lease(const struct sy_open_call *call)
{
    steady_journal *journal = call->journal;
    return !journal->store->is_shared ||
           (!journal->committer.is_away &&
            call->lease_ends_ms - sy_stamp_uptime_ms() >= journal->lease_ms / 2);
}

static const char *obstacle_to(const struct sy_run *run)
{
    const struct sy_open_call *call = run->call;
    if (!call)
        return closed;
    if (call->is_fenced || call->entry.record.outcome == STEADY_SUCCEEDED)
        return fenced;
    const steady_error *broken = call->journal->error;
    return broken && (!run->mark_is_saved || !has_time_on_lease(call))
               ? steady_error_message(broken)
               : NULL;
}

static void note_start(struct sy_run *run)
{
    run->call->journal->unstarted_runs -= !run->has_started;
    run->has_started = true;
}

void sy_run_proceed(struct sy_run *run)
{
    steady_hold *hold = run->hold;
    const char *obstacle = hold ? obstacle_to(run) : NULL;
    if (obstacle) {
        run->hold = NULL;
        steady_hold_refuse(hold, obstacle);
    }
    if (!run->hold)
        return;
    const bool is_saved = sy_open_call_is_saved(run->call);
    run->mark_is_saved |= is_saved;
    if (run->mark_is_saved && has_time_on_lease(run->call)) {
        note_start(run);
        run->may_have_left = true;
        run->hold = NULL;
        steady_hold_release(hold);
    } else if (is_saved) {
        sy_open_call_save(run->call); /* which renews the lease */
    }
}

static void hold_attempt(steady_hold *hold, void *user)
{
    struct sy_run *run = user;
    const char *obstacle = obstacle_to(run);
    if (!obstacle) {
        const char *endpoint =
            hold->endpoint ? sy_service_endpoint_at(&run->call->journal->service, hold->endpoint)
                           : endpoint_of(run->call);
        /* A call that is not in doubt may move on without having waited for a retry. */
        if (!run->is_marked ||
            !sy_blob_equals(run->call->entry.record.blobs[SY_BLOB_ENDPOINT], endpoint))
            obstacle = mark(run, hold, endpoint);
    }
    run->hold = obstacle ? NULL : hold;
    if (obstacle)
        steady_hold_refuse(hold, obstacle);
    else
        sy_run_proceed(run);
}

/* A crash while the call waits out a refusal or an outage need not leave it unknown. */
static void unmark(void *user)
{
    struct sy_run *run = user;
    struct sy_open_call *call = run->call;
    run->hold = NULL;
    if (!call || call->is_fenced || call->entry.record.outcome != STEADY_UNKNOWN ||
        call->earlier.outcome == STEADY_UNKNOWN)
        return;
    call->entry.record.outcome = call->earlier.outcome;
    call->entry.record.first_sent = call->earlier.first_sent;
    run->is_marked = run->mark_is_saved = run->may_have_left = false;
    sy_open_call_save(call);
}

void sy_run_unmark_if_unstarted(struct sy_run *run)
{
    if (!run->has_started && !run->hold)
        unmark(run);
}

static void detach(struct sy_run *run)
{
    note_start(run);
    run->call->journal->runs--;
    run->call->run = NULL;
    run->call = NULL;
}

void sy_run_abandon(struct sy_run *run)
{
    struct sy_open_call *call = run->call;
    steady_hold *hold = run->hold;
    if (!run->may_have_left)
        unmark(run);
    detach(run);
    call->entry.record.is_leased = false;
    sy_open_call_drop_submission(call);
    sy_open_call_save(call);
    if (hold)
        steady_hold_refuse(hold, closed);
}

static void end_run(const steady_result *result, void *user)
{
    struct sy_run *run = user;
    sy_threads_lock(run->threads);
    struct sy_open_call *call = run->call;
    if (call) {
        const bool is_held_back =
            run->is_out_of_scope && steady_result_stop(result) == STEADY_STOP_UNSAFE;
        detach(run);
        sy_record_result(call, result, is_held_back ? other_scope : NULL);
    }
    sy_threads_unlock(run->threads);
    free(run);
}

/* Tells the client what the journal knows about earlier sends. */
static void continue_from_record(struct sy_run *run, steady_request *request)
{
    const struct sy_open_call *call = run->call;
    const struct sy_record *record = &call->entry.record;
    const struct sy_description *description = &call->submission->description;
    const char *endpoint = sy_record_text(record, SY_BLOB_ENDPOINT);
    if (record->blobs[SY_BLOB_KEY] && record->key_is_generated)
        steady_request_restore_key(request, sy_record_text(record, SY_BLOB_KEY));
    const struct sy_service *service = &call->journal->service;
    const uint32_t number = sy_service_endpoint_number(service, endpoint);
    const bool is_replay = call->earlier.outcome == STEADY_UNKNOWN;
    /* The person who resolved it may be wrong, and then only that endpoint knows its key. */
    struct sy_extras *extras =
        is_replay || (record->was_resolved && number) ? sy_request_edit_extras(request) : NULL;
    if (extras)
        extras->endpoint = number ? number : 1;
    if (!is_replay)
        return;
    const bool has_choice = sy_service_endpoint_at(service, 2) &&
                            !sy_url_is_absolute(steady_request_url(request)) &&
                            !steady_options_is_set(steady_request_options(request), "base-url");
    run->is_out_of_scope = !sy_key_scopes_match(record->key_scope, description->key_scope) ||
                           (has_choice ? number == 0 : endpoint && !goes_to(description, endpoint));
    sy_inherit_caution(service, request, record->key_scope, description->key_scope);
    const struct sy_stamp now = sy_stamp_now(call->journal->boot);
    steady_request_set_replay(request, run->is_out_of_scope
                                           ? SY_AGE_UNKNOWN_MS
                                           : sy_stamp_age_ms(&record->first_sent, &now));
}

bool sy_run_start(struct sy_open_call *call, steady_error **error)
{
    steady_journal *journal = call->journal;
    struct sy_run *run = malloc(sizeof *run);
    if (!run)
        return sy_fail_no_memory(error);
    *run = (struct sy_run){.call = call, .threads = journal->threads};
    steady_request *request = steady_request_copy(call->submission->request);
    continue_from_record(run, request);
    steady_request_set_hold(request, hold_attempt, run);
    steady_request_set_unapplied(request, unmark);
    if (!steady_request_has_cancel(call->submission->request))
        steady_request_set_cancel(request, journal->cancel);

    if (steady_request_error(request))
        sy_fail_no_memory(error);
    else if (steady_client_submit(journal->client, request, end_run, run))
        call->run = run;
    else
        sy_fail(
            error, STEADY_FAULT_LOCAL,
            "the client takes no more calls: it is out of memory, has \"max-calls\" pending, or "
            "is being freed");
    steady_request_free(request);
    if (!call->run) {
        free(run);
        return false;
    }
    steady_error_free(call->entry.trouble);
    call->entry.trouble = NULL;
    journal->runs++;
    journal->unstarted_runs++;
    return true;
}
