/* What a run's result makes of a call's record. */
#include "message/result.h"
#include "journal/state.h"

/* Fresh credentials may well get past a 401, 403 or 407, and a paid bill past a 429. */
static bool is_refused_for_good(const steady_result *result)
{
    const int status = steady_result_status(result);
    return steady_result_outcome(result) == STEADY_FAILED && steady_result_is_final(result) &&
           steady_result_fault(result) == STEADY_FAULT_NONE && status != 0 && status != 401 &&
           status != 403 && status != 407 && status != 429;
}

/* False without memory. */
static bool mask_echoes(const struct sy_open_call *call, const steady_result *result,
                        struct sy_blob *reply)
{
    const struct sy_service *service = &call->journal->service;
    const steady_request *request = call->submission->request;
    const char *token =
        result->reply ? steady_headers_get(&result->reply->sent, "Authorization") : NULL;
    if (!call->submission->description.has_secrets && !token)
        return sy_secrets_mask(&service->secrets, reply->bytes, reply->length);
    struct sy_secrets secrets = {0};
    sy_secrets_add_options(&secrets, service->options);
    sy_secrets_add_options(&secrets, steady_request_options(request));
    const steady_headers *headers = steady_request_headers(request);
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(headers, &at, &name, &value);)
        sy_secrets_add_header(&secrets, name, value);
    sy_secrets_add_header(&secrets, "Authorization", token ? token : "");
    sy_secrets_add_url(&secrets, steady_request_url(request));
    size_t length = 0;
    const char *body = steady_request_body(request, &length);
    sy_secrets_add_body(&secrets, steady_headers_get(headers, "Content-Type"), body, length);
    const bool is_masked =
        sy_secrets_mask(&secrets, reply->bytes, reply->length) && !sy_secrets_failed(&secrets);
    sy_secrets_free(&secrets);
    return is_masked;
}

static void keep_reply(struct sy_open_call *call, const steady_result *result)
{
    struct sy_record *record = &call->entry.record;
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    struct sy_blob *reply = sy_blob_new(body, length <= SY_BODY_MAX_BYTES ? length : 0);
    if (!reply || !mask_echoes(call, result, reply)) {
        sy_blob_replace(&reply, NULL);
        sy_journal_break(call->journal, NULL);
    }
    sy_blob_replace(&record->blobs[SY_BLOB_BODY], reply);
    record->status = steady_result_status(result);
}

/* Where the journal stood in the call's way, it knows the reason better than the client. */
static void add_report(struct sy_open_call *call, const steady_result *result,
                       const char *objection)
{
    const struct sy_record *record = &call->entry.record;
    const steady_error *broken = call->journal->error;
    json_t *message = objection ? json_string(objection) : NULL;
    if (!message && broken && !steady_result_was_sent(result) &&
        steady_result_fault(result) == STEADY_FAULT_LOCAL)
        message = json_sprintf("not sent: %s", steady_error_message(broken));
    if (!message && record->outcome == steady_result_outcome(result) &&
        record->status == steady_result_status(result) &&
        (steady_result_idempotency_key(result) || !record->blobs[SY_BLOB_KEY])) {
        sy_open_call_add_result(call, NULL, steady_result_report_text(result));
        return;
    }
    json_t *report = sy_entry_amend_report(record, steady_result_report(result));
    if (message)
        (void)json_object_set_new(report, "message", message);
    sy_open_call_add_result(call, report, NULL);
}

/* The server has stored an error under the key, and a person has seen that it had no effect. With
 * more attempts than one, the error could be this run's own. */
static bool needs_new_key(const struct sy_open_call *call, const steady_result *result)
{
    const struct sy_record *record = &call->entry.record;
    return record->was_resolved && call->earlier.outcome == STEADY_FAILED && !call->is_fenced &&
           record->key_is_generated && steady_result_is_replayed(result) &&
           steady_result_status(result) >= 400 && steady_result_attempt_count(result) == 1;
}

static void start_afresh(struct sy_open_call *call)
{
    struct sy_record *record = &call->entry.record;
    sy_blob_replace(&record->blobs[SY_BLOB_KEY], NULL);
    record->outcome = STEADY_FAILED;
    record->first_sent = (struct sy_stamp){0};
    record->is_finished = record->is_final = record->is_acknowledged = false;
    record->was_resolved = false;
    json_decref(call->entry.report);
    call->entry.report = NULL;
}

void sy_record_result(struct sy_open_call *call, const steady_result *result, const char *objection)
{
    struct sy_record *record = &call->entry.record;
    const bool has_reply = steady_result_status(result) != 0;
    /* It was resolved in mid-call. */
    if (record->outcome == STEADY_SUCCEEDED && steady_result_outcome(result) != STEADY_SUCCEEDED) {
        sy_open_call_drop_submission(call);
        sy_open_call_make_ready(call);
        sy_journal_wake(call->journal);
        return;
    }
    /* Only the server can settle what an earlier run left unknown. */
    record->outcome = has_reply || call->earlier.outcome != STEADY_UNKNOWN
                          ? steady_result_outcome(result)
                          : STEADY_UNKNOWN;
    if (!has_reply && !steady_result_was_sent(result)) {
        record->first_sent = call->earlier.first_sent;
        record->sender = call->earlier.sender;
    }
    record->is_final = record->outcome == STEADY_SUCCEEDED || is_refused_for_good(result);
    record->attempts += (int64_t)steady_result_attempt_count(result);
    if (has_reply)
        keep_reply(call, result);
    add_report(call, result, objection);
    if (needs_new_key(call, result)) {
        start_afresh(call);
        return;
    }
    steady_result_free(call->entry.result);
    call->entry.result = steady_result_copy(result);
    call->has_new_result = true;
    call->was_cancelled = steady_result_stop(result) == STEADY_STOP_CANCELLED;
    if (call->is_claimed)
        call->journal->source->conclude(call, result);
    sy_open_call_drop_submission(call);
}
