/* One round of a claimed call: whether it may be sent, and whether another round follows. */
#include "base/random.h"
#include "journal/worker/worker.h"
#include "policy/backoff.h"

enum {
    QUICK_MS = 50,
    FIRST_DELAY_MS = 1000,
    LONGEST_DELAY_MS = 3000 * 1000, /* an hour with its jitter */
    MOST_DOUBLINGS = 12
};

static bool is_to_service(const steady_worker *worker, const struct sy_description *description)
{
    if (description->endpoint)
        return true;
    struct sy_url *url = sy_url_parse(sy_buffer_text(&description->url), NULL, NULL);
    const bool is_served = url && sy_service_has_origin(&worker->journal->service, url->origin);
    sy_url_release(url);
    return is_served;
}

bool sy_worker_admit(struct sy_open_call *call, steady_error **error)
{
    const steady_worker *worker = call->journal->worker;
    steady_request *request = call->submission->request;
    /* A claim marks a read like any other call. */
    if (!sy_service_takes_for_write(&call->journal->service, request))
        call->earlier.outcome = STEADY_FAILED;
    if (worker->adds_wait_for_ready)
        steady_request_set_option(request, "wait-for-ready", "true");
    if (call->journal->service.origins.length == 0)
        return true;
    if (!sy_check_route(call->entry.record.blobs[SY_BLOB_REQUEST], request, error)) {
        /* As a dead letter, it would be retried with a person's credentials. */
        struct sy_record *record = &call->entry.record;
        record->is_final =
            (record->is_leased ? call->earlier.outcome : record->outcome) == STEADY_FAILED;
        return false;
    }
    return is_to_service(worker, &call->submission->description) ||
           sy_fail(error, STEADY_FAULT_INVALID,
                   "not sent: its URL has another origin than the worker's base URL");
}

static void put_off(struct sy_open_call *call, int64_t delay_ms)
{
    steady_worker *worker = call->journal->worker;
    struct sy_record *record = &call->entry.record;
    record->is_finished = record->is_acknowledged = false;
    record->due_in_ms = delay_ms;
    sy_open_call_save(call);
    worker->is_empty = false;
    worker->next_claim_ms = sy_min(worker->next_claim_ms, sy_stamp_uptime_ms() + delay_ms);
}

static int64_t next_delay_ms(steady_worker *worker, int64_t rounds, const steady_result *result)
{
    const int64_t backoff_ms =
        sy_min((int64_t)FIRST_DELAY_MS << sy_min(rounds, MOST_DOUBLINGS), LONGEST_DELAY_MS);
    const double hint_ms = steady_result_retry_after_ms(result);
    const int64_t least_ms = hint_ms < (double)SY_AGE_UNKNOWN_MS
                                 ? sy_max(backoff_ms, (int64_t)hint_ms + 1)
                                 : SY_AGE_UNKNOWN_MS;
    return sy_hinted_wait_us(sy_from_ms(least_ms), sy_random_fraction(&worker->random)) /
           SY_MILLISECOND;
}

static bool is_safe_after(const struct sy_open_call *call, const steady_result *result,
                          int64_t delay_ms)
{
    const struct sy_record *record = &call->entry.record;
    const struct sy_stamp now = sy_stamp_now(call->journal->boot);
    return record->outcome == STEADY_FAILED ||
           (steady_result_is_repeatable(result) &&
            steady_result_stop(result) != STEADY_STOP_UNSAFE &&
            sy_from_ms(sy_stamp_age_ms(&record->first_sent, &now) + delay_ms) <
                call->submission->description.key_retention_us);
}

static void conclude_unstarted(struct sy_open_call *call)
{
    const steady_error *trouble = call->entry.trouble;
    if (steady_error_fault(trouble) == STEADY_FAULT_INVALID)
        sy_open_call_add_result(call,
                                sy_entry_bare_report(&call->entry.record, STEADY_STOP_PERMANENT,
                                                     steady_error_message(trouble)),
                                NULL);
    else
        put_off(call, FIRST_DELAY_MS);
}

void sy_worker_conclude(struct sy_open_call *call, const steady_result *result)
{
    steady_worker *worker = call->journal->worker;
    struct sy_record *record = &call->entry.record;
    if (worker->drains)
        worker->next_claim_ms = 0;
    if (!result) {
        conclude_unstarted(call);
        return;
    }
    const int64_t elapsed_ms = (int64_t)steady_result_elapsed_ms(result);
    worker->quick_results += record->outcome == STEADY_SUCCEEDED && elapsed_ms < QUICK_MS;
    worker->extra_attempts += sy_max((int64_t)steady_result_attempt_count(result) - 1, 0);
    if (record->outcome == STEADY_SUCCEEDED || steady_result_is_final(result))
        return;
    if (steady_result_stop(result) == STEADY_STOP_CANCELLED && !steady_result_was_sent(result)) {
        put_off(call, 0);
        return;
    }
    const int64_t delay_ms = next_delay_ms(worker, record->rounds++, result);
    record->retried_ms += elapsed_ms + delay_ms;
    if (sy_from_ms(record->retried_ms) <= call->submission->description.retry_for_us &&
        is_safe_after(call, result, delay_ms))
        put_off(call, delay_ms);
}
