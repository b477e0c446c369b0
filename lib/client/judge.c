#include "client/judge.h"

#include "client/attempt.h"
#include "client/download.h"
#include "content/inflate.h"
#include "content/problem.h"
#include "policy/retry_after.h"

static char *servers_words(const struct sy_exchange *exchange)
{
    struct sy_buffer words = {0};
    if (!sy_problem_describe(&words, &exchange->reply->body, &exchange->outgoing))
        words.failed = true;
    return sy_buffer_take(&words);
}

static void write_history(struct sy_flight *flight, int64_t now_us)
{
    struct sy_exchange *exchange = &flight->exchange;
    steady_attempt *attempt = sy_flight_attempt(flight);
    attempt->status = (int16_t)(exchange->reply ? exchange->reply->status : 0);
    attempt->sent = flight->was_sent || exchange->sent;
    attempt->fault = exchange->fault;
    attempt->os_error = exchange->os_error;
    attempt->elapsed_us = now_us - flight->call->submitted_us - attempt->started_us;
    attempt->reply = attempt->status ? exchange->reply : NULL;
    if (exchange->detail) {
        attempt->detail = exchange->detail;
        exchange->detail = NULL;
    } else if (attempt->status >= 400 && attempt->fault == STEADY_FAULT_NONE) {
        attempt->detail = servers_words(exchange);
    }
}

static struct sy_attempt_facts gather_facts(const struct sy_flight *flight,
                                            struct sy_ending *ending)
{
    const struct sy_call *call = flight->call;
    const steady_attempt *attempt = sy_flight_attempt(flight);
    struct sy_attempt_facts facts = {
        .sent = flight->exchange.sent, .status = attempt->status, .fault = attempt->fault};
    if (!attempt->reply)
        return facts;
    const int64_t wall_us = call->client->loop->driver->wall_us(call->client->loop);
    facts.headers = &attempt->reply->headers;
    if (facts.fault == STEADY_FAULT_NONE && sy_inflater_is_complete(flight->inflater))
        facts.body = &attempt->reply->body;
    ending->hint_us = sy_retry_after_us(facts.headers, wall_us);
    ending->observation.quota = sy_quota_parse(facts.headers, wall_us);
    facts.has_hint = ending->hint_us >= 0;
    facts.quota_is_spent = sy_quota_is_spent(ending->observation.quota);
    return facts;
}

static void observe(const struct sy_flight *flight, struct sy_ending *ending, bool was_launched)
{
    const struct sy_call *call = flight->call;
    struct sy_observation *observation = &ending->observation;
    /* What another origin answers after a redirect says nothing about this one. */
    if (!was_launched || flight->has_left_origin) {
        observation->health = was_launched ? SY_HEALTH_ANSWERED : SY_HEALTH_UNKNOWN;
        observation->quota.remaining = -1;
        return;
    }
    observation->health = ending->judgement.health;
    observation->pushed_back = ending->judgement.pushed_back;
    observation->hint_us = ending->hint_us;
    if (call->settings->hedge_us == SY_AUTO && call->terms.is_read &&
        ending->judgement.retryability == SY_SUCCESS)
        observation->latency_us = sy_flight_attempt(flight)->elapsed_us;
}

static struct sy_classification classify(struct sy_flight *flight, struct sy_attempt_facts facts)
{
    struct sy_call *call = flight->call;
    if (flight->has_worked)
        return sy_classify_work(flight->work_status, facts.callers_verdict);
    const struct sy_classification judgement =
        sy_classify(&call->settings->rules, &call->terms, &facts);
    if (judgement.retryability != SY_SUCCESS || !flight->is_streaming || sy_download_commit(flight))
        return judgement;
    steady_attempt *attempt = sy_flight_attempt(flight);
    attempt->fault = facts.fault = flight->exchange.fault;
    attempt->detail = flight->exchange.detail;
    flight->exchange.detail = NULL;
    return sy_classify(&call->settings->rules, &call->terms, &facts);
}

struct sy_ending sy_attempt_judge(struct sy_flight *flight, bool ran_its_course)
{
    struct sy_call *call = flight->call;
    const struct sy_settings *settings = call->settings;
    struct sy_ending ending = {
        .now_us = sy_loop_now_us(call->client->loop),
        .hint_us = flight->has_worked ? flight->work_hint_us : SY_NO_HINT,
        .observation = {.hint_us = SY_NO_HINT, .quota.remaining = -1, .latency_us = -1},
    };
    const bool was_launched = flight->is_launched;
    if (!was_launched)
        sy_attempt_announce_start(flight, NULL, ending.now_us);
    write_history(flight, ending.now_us);
    steady_attempt *attempt = sy_flight_attempt(flight);
    struct sy_attempt_facts facts = gather_facts(flight, &ending);
    if (settings->classify && ran_its_course && was_launched)
        facts.callers_verdict = settings->classify(attempt, settings->classify_user);
    ending.judgement = classify(flight, facts);
    ending.fault = attempt->fault;
    if (ending.judgement.pushed_back)
        ending.hint_us = sy_refusal_hint_us(ending.hint_us, ending.observation.quota);
    if (!settings->guard.throttle)
        ending.observation.quota.remaining = -1;
    observe(flight, &ending, was_launched);
    call->may_be_applied = sy_may_be_applied(call->may_be_applied, ending.judgement.effect);

    sy_call_announce(call, &(steady_event){.type = STEADY_EVENT_ATTEMPT_ENDED,
                                           .now_us = ending.now_us,
                                           .attempt = attempt});
    if (attempt->reply && facts.fault == STEADY_FAULT_NONE) {
        sy_result_keep_reply(&call->result, flight->exchange.reply, ending.hint_us);
        call->result.is_replayed = ending.judgement.is_replayed;
        flight->exchange.reply = NULL;
    } else if (flight->has_worked) {
        call->result.hint_us = ending.hint_us;
    }
    attempt->reply = NULL;
    return ending;
}
