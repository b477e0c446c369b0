/* One call through the client: holding its first attempt until it is recorded, and its result. */
#include "state.h"

#include <stdlib.h>
#include <string.h>

/* It lives until the client completes the call, which may be after the journal was closed. */
struct sy_trip {
    struct sy_job *job; /* NULL once abandoned */
    steady_request *request;
    struct sy_secrets secrets;
    int64_t key_scope;
    steady_hold *hold;
    bool is_marked;   /* the record says that the call may have been sent */
    bool is_released; /* and that is on disk */
    /* What stays true if nothing is sent. */
    steady_outcome earlier_outcome;
    struct sy_stamp earlier_first_sent;
};

static const char closed[] = "the journal was closed";
static const char other_scope[] =
    "it may have been applied, and was not repeated: the shared headers or the key's options "
    "differ "
    "from those it was sent with, so the server might not recognise its key";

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
    return steady_request_idempotency_key(request) || memmem(body, length, key, strlen(key));
}

/* Records that the call is about to be sent under this key, or says why it must not be. */
static const char *mark(struct sy_trip *trip, const char *key)
{
    struct sy_job *job = trip->job;
    struct sy_record *record = &job->entry.record;
    const bool is_replay = record->outcome == STEADY_UNKNOWN;
    if (record->key ? !key || strcmp(key, record->key) != 0 : key && is_replay)
        return "it would not carry the idempotency key that it was first sent under";
    if (key && !record->key) {
        record->key = strdup(key);
        if (!record->key)
            return "out of memory";
        record->key_is_generated = !contains(trip->request, key);
    }
    if (!is_replay)
        record->key_scope = trip->key_scope;
    if (record->first_sent.wall_ms == 0)
        record->first_sent = sy_stamp_now(job->journal->boot);
    if (steady_request_is_write(trip->request))
        record->outcome = STEADY_UNKNOWN;
    trip->is_marked = true;
    sy_job_touch(job);
    return NULL;
}

static void hold_attempt(steady_hold *hold, void *user)
{
    struct sy_trip *trip = user;
    const char *obstacle = NULL;
    if (!trip->job)
        obstacle = closed;
    else if (!trip->is_released && trip->job->journal->error)
        obstacle = steady_error_message(trip->job->journal->error);
    else if (!trip->is_marked)
        obstacle = mark(trip, steady_hold_idempotency_key(hold));

    if (obstacle)
        steady_hold_refuse(hold, obstacle);
    else if (trip->is_released)
        steady_hold_release(hold);
    else
        trip->hold = hold;
}

/* A crash while the call waits out a refusal or an outage need not leave it unknown. */
static void unmark(void *user)
{
    struct sy_trip *trip = user;
    if (!trip->job || trip->job->entry.record.outcome == trip->earlier_outcome)
        return;
    trip->job->entry.record.outcome = trip->earlier_outcome;
    trip->is_marked = trip->is_released = false;
    trip->hold = NULL;
    sy_job_touch(trip->job);
}

void sy_trip_proceed(struct sy_trip *trip)
{
    const steady_error *error = trip->job->journal->error;
    steady_hold *hold = trip->hold;
    if (!hold)
        return;
    trip->hold = NULL;
    trip->is_released = !error;
    if (error)
        steady_hold_refuse(hold, steady_error_message(error));
    else
        steady_hold_release(hold);
}

void sy_trip_abandon(struct sy_trip *trip)
{
    struct sy_job *job = trip->job;
    steady_hold *hold = trip->hold;
    if (!trip->is_released)
        job->entry.record.outcome = trip->earlier_outcome;
    sy_job_touch(job);
    job->trip = NULL;
    trip->job = NULL;
    if (hold)
        steady_hold_refuse(hold, closed);
}

/* Fresh credentials may well get past a 401, 403 or 407. */
static bool is_refused_for_good(const steady_result *result)
{
    const int status = steady_result_status(result);
    return steady_result_outcome(result) == STEADY_FAILED &&
           steady_result_stop(result) == STEADY_STOP_PERMANENT &&
           steady_result_fault(result) == STEADY_FAULT_NONE && status != 0 && status != 401 &&
           status != 403 && status != 407;
}

static void mask(const struct sy_trip *trip, char *text, size_t length)
{
    sy_secrets_mask(&trip->secrets, text, length);
    sy_secrets_mask(&trip->job->journal->secrets, text, length);
    sy_secrets_mask_schemes(text, length);
}

static bool mask_member(const struct sy_trip *trip, const json_t *object, const char *name)
{
    json_t *member = json_object_get(object, name);
    if (json_string_length(member) == 0)
        return true;
    char *text = strdup(json_string_value(member));
    if (text)
        mask(trip, text, strlen(text));
    const bool is_masked = text && json_string_set(member, text) == 0;
    free(text);
    return is_masked;
}

/* A report quotes the server, which may quote the request. Takes it; NULL without memory. */
static json_t *mask_report(const struct sy_trip *trip, json_t *report)
{
    const json_t *history = json_object_get(report, "history");
    bool is_masked = mask_member(trip, report, "message");
    for (size_t i = 0; is_masked && i < json_array_size(history); i++)
        is_masked = mask_member(trip, json_array_get(history, i), "detail");
    if (is_masked)
        return report;
    json_decref(report);
    return NULL;
}

static void keep_reply(struct sy_trip *trip, const steady_result *result)
{
    steady_journal *journal = trip->job->journal;
    steady_entry *entry = &trip->job->entry;
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    length = length <= SY_BODY_MAX_BYTES ? length : 0;
    entry->record.status = steady_result_status(result);
    free(entry->run.body);
    entry->run.body = calloc(1, length + 1);
    entry->run.body_length = entry->run.body ? length : 0;
    if (!entry->run.body) {
        sy_journal_break(journal, NULL);
        return;
    }
    memcpy(entry->run.body, body, length);
    mask(trip, entry->run.body, length);
}

/* Where the journal stood in the call's way, it knows the reason better than the client. */
static json_t *report_on(const struct sy_trip *trip, const steady_result *result)
{
    const struct sy_record *record = &trip->job->entry.record;
    const steady_error *broken = trip->job->journal->error;
    json_t *report = sy_entry_amend_report(record, steady_result_report(result));
    json_t *message = NULL;
    if (steady_result_stop(result) == STEADY_STOP_UNSAFE && record->key_scope != trip->key_scope)
        message = json_string(other_scope);
    else if (broken && !steady_result_was_sent(result) &&
             steady_result_fault(result) == STEADY_FAULT_LOCAL)
        message = json_sprintf("not sent: %s", steady_error_message(broken));
    if (message)
        (void)json_object_set_new(report, "message", message);
    return mask_report(trip, report);
}

static void record_result(struct sy_trip *trip, const steady_result *result)
{
    struct sy_job *job = trip->job;
    struct sy_record *record = &job->entry.record;
    const bool has_reply = steady_result_status(result) != 0;
    /* Only the server can settle what an earlier run left unknown. */
    if (has_reply || trip->earlier_outcome != STEADY_UNKNOWN)
        record->outcome = steady_result_outcome(result);
    if (record->outcome != STEADY_UNKNOWN && !has_reply && !steady_result_was_sent(result))
        record->first_sent = trip->earlier_first_sent;
    record->is_final = record->outcome == STEADY_SUCCEEDED || is_refused_for_good(result);
    if (has_reply)
        keep_reply(trip, result);
    job->entry.result = steady_result_copy(result);
    job->trip = NULL;
    job->has_new_result = true;
    job->was_cancelled = steady_result_stop(result) == STEADY_STOP_CANCELLED;
    /* Success at the first attempt leaves nothing to amend, and no server's words to mask. */
    if (has_reply && record->outcome == STEADY_SUCCEEDED &&
        steady_result_attempt_count(result) == 1)
        sy_job_add_run(job, NULL, steady_result_report_text(result));
    else
        sy_job_add_run(job, report_on(trip, result), NULL);
}

static void free_trip(struct sy_trip *trip)
{
    steady_request_free(trip->request);
    sy_secrets_clear(&trip->secrets);
    free(trip);
}

static void end_trip(const steady_result *result, void *user)
{
    struct sy_trip *trip = user;
    if (trip->job)
        record_result(trip, result);
    free_trip(trip);
}

/* Tells the client what the journal knows about earlier sends. */
static void continue_from_record(struct sy_trip *trip)
{
    const steady_journal *journal = trip->job->journal;
    const struct sy_record *record = &trip->job->entry.record;
    if (record->key && record->key_is_generated)
        steady_request_restore_key(trip->request, record->key);
    if (record->outcome != STEADY_UNKNOWN)
        return;
    const struct sy_stamp now = sy_stamp_now(journal->boot);
    steady_request_set_replay(trip->request, record->key_scope == trip->key_scope
                                                 ? sy_stamp_age_ms(&record->first_sent, &now)
                                                 : SY_AGE_UNKNOWN_MS);
}

static void accept_call(struct sy_job *job, struct sy_recipe *recipe)
{
    struct sy_record *record = &job->entry.record;
    record->updated_ms = sy_stamp_wall_ms();
    if (record->number == 0) {
        record->number = ++job->journal->last_number;
        record->created_ms = record->updated_ms;
        uuid_copy(record->fingerprint, recipe->fingerprint);
    }
    record->is_finished = record->is_final = record->is_acknowledged = false;
    steady_error_free(job->entry.trouble);
    job->entry.trouble = NULL;
    job->trip->secrets = recipe->secrets;
    job->recipe = recipe->bytes;
    job->recipe_length = recipe->length;
    job->is_recipe_dirty = true;
    *recipe = (struct sy_recipe){0};
    sy_job_touch(job);
}

bool sy_trip_start(struct sy_job *job, const steady_request *request, struct sy_recipe *recipe,
                   steady_error **error)
{
    steady_journal *journal = job->journal;
    const steady_options *overrides = steady_request_options(request);
    struct sy_trip *trip = malloc(sizeof *trip);
    if (!trip)
        return sy_journal_no_memory(error);
    *trip = (struct sy_trip){
        .job = job,
        .request = steady_request_copy(request),
        .key_scope = overrides ? sy_key_scope(steady_client_options(journal->client), overrides)
                               : journal->key_scope,
        .earlier_outcome = job->entry.record.outcome,
        .earlier_first_sent = job->entry.record.first_sent,
    };
    continue_from_record(trip);
    steady_request_set_hold(trip->request, hold_attempt, trip);
    steady_request_set_unapplied(trip->request, unmark);
    if (!steady_request_has_cancel(request))
        steady_request_set_cancel(trip->request, journal->cancel);

    if (steady_request_error(trip->request)) {
        sy_journal_no_memory(error);
    } else if (!steady_client_submit(journal->client, trip->request, end_trip, trip)) {
        sy_journal_fail(error, STEADY_FAULT_LOCAL,
                        "the client takes no more calls: it is out of memory, has \"max-calls\" "
                        "pending, or is being freed");
    } else {
        job->trip = trip;
        accept_call(job, recipe);
        return true;
    }
    free_trip(trip);
    return false;
}
