/* Gathering a stopped attempt's facts, for the policy and the history. */
#include "attempt/attempt.h"

#include "attempt/clock.h"
#include "attempt/download.h"
#include "attempt/event_output.h"
#include "content/inflate.h"
#include "content/problem.h"
#include "policy/retry_after.h"

#include <steady/json.h>
#include <string.h>

enum {
    MOST_DECODED_BYTES = 16 * 1024 * 1024
};

static char *servers_words(const struct sy_exchange *exchange, const struct sy_settings *settings)
{
    struct sy_buffer words = {0};
    if (!sy_problem_describe(&words, &exchange->reply->body, &exchange->outgoing,
                             settings->secret_fields))
        words.failed = true;
    return sy_buffer_take(&words);
}

static void take_fault(struct sy_exchange *exchange, steady_attempt *record)
{
    record->fault = exchange->fault;
    record->os_error = exchange->os_error;
    record->detail = exchange->detail;
    exchange->detail = NULL;
}

static void write_record(struct sy_attempt *attempt, steady_attempt *record)
{
    struct sy_exchange *exchange = &attempt->exchange;
    record->status = (int16_t)(exchange->reply ? exchange->reply->status : 0);
    record->sent = attempt->was_sent || exchange->sent;
    record->reply = record->status ? exchange->reply : NULL;
    take_fault(exchange, record);
    if (!record->detail && record->status >= 400 && record->fault == STEADY_FAULT_NONE)
        record->detail = servers_words(exchange, attempt->plan->settings);
}

/* A hold or a redirect may have come between the attempt's start and its last exchange's. */
static void write_timings(const struct sy_attempt *attempt, steady_attempt *record, int64_t now_us)
{
    if (sy_attempt_keep_timings(record, &attempt->exchange.timings) &&
        record->timings->first_byte_us)
        record->timings->first_byte_us +=
            record->elapsed_us - (now_us - attempt->exchange_started_us);
}

static struct sy_attempt_facts gather_facts(const struct sy_attempt *attempt,
                                            const steady_attempt *record,
                                            struct sy_attempt_end *end)
{
    struct sy_attempt_facts facts = {
        .sent = attempt->exchange.sent, .status = record->status, .fault = record->fault};
    if (!record->reply)
        return facts;
    const int64_t wall_us = attempt->loop->driver->wall_us(attempt->loop);
    facts.headers = &record->reply->headers;
    if (attempt->is_whole && sy_inflater_is_complete(attempt->inflater) &&
        (!attempt->is_streaming || attempt->decoded_bytes == (int64_t)record->reply->body.length))
        facts.body = &record->reply->body;
    end->hint_us = sy_retry_after_us(facts.headers, wall_us);
    end->observation.quota = sy_quota_parse(facts.headers, wall_us);
    facts.has_hint = end->hint_us >= 0;
    facts.quota_is_spent = sy_quota_is_spent(end->observation.quota);
    return facts;
}

/* A body that the caller gets as it came, as after its own Accept-Encoding, is decoded for the
 * rules alone. */
static void decode_for_rules(const struct sy_attempt *attempt, steady_attempt *record,
                             struct sy_attempt_facts *facts, struct sy_buffer *plain)
{
    if (!facts->body || facts->body->length == 0 || attempt->inflater ||
        !sy_rules_need_body(&attempt->plan->settings->rules, facts->status) ||
        !sy_is_encoded(facts->headers))
        return;
    if (sy_inflate_whole(facts->headers, facts->body, MOST_DECODED_BYTES, plain)) {
        facts->body = plain;
        return;
    }
    /* Some servers name a coding that they have not applied. */
    facts->body_is_encoded =
        steady_json_read(facts->body->bytes, facts->body->length, NULL).type == STEADY_JSON_NONE;
    if (facts->body_is_encoded && !record->detail)
        record->detail = strdup("a rule cannot read the reply in its Content-Encoding");
}

/* False with the exchange's fault set. */
static bool satisfies_output(struct sy_attempt *attempt)
{
    if (sy_plan_wants_events(attempt->plan))
        return sy_event_output_accepts(attempt);
    return !attempt->is_streaming || sy_download_commit(attempt);
}

static struct sy_classification classify(struct sy_attempt *attempt, steady_attempt *record,
                                         struct sy_attempt_facts facts)
{
    const struct sy_settings *settings = attempt->plan->settings;
    if (attempt->has_worked)
        return sy_classify_work(attempt->work_status, facts.callers_verdict);
    const struct sy_classification classification =
        sy_classify(&settings->rules, &attempt->call.safety, &facts);
    if (classification.retryability != SY_SUCCESS || satisfies_output(attempt))
        return classification;
    take_fault(&attempt->exchange, record);
    facts.fault = record->fault;
    return sy_classify(&settings->rules, &attempt->call.safety, &facts);
}

static void observe(const struct sy_attempt *attempt, const steady_attempt *record,
                    struct sy_attempt_end *end)
{
    const struct sy_settings *settings = attempt->plan->settings;
    struct sy_observation *observation = &end->observation;
    /* What another origin answers after a redirect says nothing about this one, and its hints must
     * not hold it. But a batch meets that origin's limit unless it slows down here. */
    if (!attempt->is_started || attempt->has_left_origin) {
        observation->health = attempt->is_started ? SY_HEALTH_ANSWERED : SY_HEALTH_UNKNOWN;
        observation->pushed_back = attempt->call.is_patient && end->classification.pushed_back;
        observation->quota.remaining = -1;
        return;
    }
    if (!settings->guard.throttle)
        observation->quota.remaining = -1;
    observation->health = end->classification.health;
    observation->pushed_back = end->classification.pushed_back;
    observation->hint_us = end->hint_us;
    if ((settings->hedge_us != SY_AUTO || attempt->call.safety.is_read) &&
        end->classification.retryability == SY_SUCCESS)
        observation->latency_us = record->elapsed_us;
}

struct sy_observation sy_attempt_observe_head(const struct sy_attempt *attempt)
{
    struct sy_observation observation = {.health = SY_HEALTH_ANSWERED,
                                         .hint_us = SY_NO_HINT,
                                         .quota.remaining = -1,
                                         .latency_us = -1};
    if (attempt->plan->settings->guard.throttle && !attempt->has_left_origin)
        observation.quota = sy_quota_parse(&attempt->exchange.reply->headers,
                                           attempt->loop->driver->wall_us(attempt->loop));
    return observation;
}

struct sy_attempt_end sy_attempt_judge(struct sy_attempt *attempt, steady_attempt *record,
                                       bool ran_its_course, int64_t now_us)
{
    const struct sy_settings *settings = attempt->plan->settings;
    struct sy_attempt_end end = {
        .hint_us = attempt->has_worked ? attempt->work_hint_us : SY_NO_HINT,
        .observation = {.hint_us = SY_NO_HINT, .quota.remaining = -1, .latency_us = -1},
    };
    write_record(attempt, record);
    if (attempt->exchange.outgoing.url)
        write_timings(attempt, record, now_us);
    attempt->is_whole = record->fault == STEADY_FAULT_NONE;
    struct sy_attempt_facts facts = gather_facts(attempt, record, &end);
    if (settings->classify && ran_its_course && attempt->is_started)
        facts.callers_verdict = settings->classify(record, settings->classify_user);
    struct sy_buffer plain = {0};
    decode_for_rules(attempt, record, &facts, &plain);
    end.classification = classify(attempt, record, facts);
    sy_buffer_free(&plain);
    if (end.classification.pushed_back)
        end.hint_us = sy_refusal_hint_us(end.hint_us, end.observation.quota);
    observe(attempt, record, &end);
    if (attempt->was_paused)
        end.observation.latency_us = -1;
    if (sy_attempt_was_stalled(attempt, now_us) || (attempt->was_paused && record->fault))
        end.observation.health = SY_HEALTH_UNKNOWN;
    end.has_advanced = attempt->is_streaming && sy_download_has_advanced(attempt->plan);
    sy_event_output_judge(attempt, record, &end);
    return end;
}

void sy_attempt_hand_over(struct sy_attempt *attempt, const steady_attempt *record,
                          const struct sy_attempt_end *end, steady_result *result)
{
    struct sy_exchange *exchange = &attempt->exchange;
    if (exchange->outgoing.url) {
        sy_url_release(result->url);
        result->url = exchange->outgoing.url;
        result->has_left_origin = attempt->has_left_origin;
        exchange->outgoing.url = NULL;
    }
    if (attempt->is_streaming)
        sy_buffer_free(&exchange->reply->body);
    if (record->reply && (attempt->is_whole || attempt->is_streaming)) {
        if (attempt->bearer_number && attempt->plan->request->extras->hold) {
            exchange->reply->sent = exchange->outgoing.headers;
            exchange->outgoing.headers = (steady_headers){0};
        }
        sy_result_keep_reply(result, exchange->reply, end->hint_us);
        result->is_replayed = end->classification.is_replayed;
        exchange->reply = NULL;
    } else if (attempt->redirect) {
        sy_result_keep_reply(result, attempt->redirect, SY_NO_HINT);
        attempt->redirect = NULL;
    } else if (attempt->has_worked) {
        result->hint_us = end->hint_us;
    }
}
