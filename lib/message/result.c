#include "message/result.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_RECORDS = 1024
};

const char *steady_outcome_name(steady_outcome outcome)
{
    static const char *const names[] = {
        [STEADY_SUCCEEDED] = "succeeded",
        [STEADY_FAILED] = "failed",
        [STEADY_UNKNOWN] = "unknown",
    };
    return (size_t)outcome < SY_COUNT(names) ? names[outcome] : "?";
}

const char *steady_stop_name(steady_stop stop)
{
    static const char *const names[] = {
        [STEADY_STOP_DONE] = "done",         [STEADY_STOP_PERMANENT] = "permanent",
        [STEADY_STOP_UNSAFE] = "unsafe",     [STEADY_STOP_ATTEMPTS] = "attempts",
        [STEADY_STOP_DEADLINE] = "deadline", [STEADY_STOP_CIRCUIT_OPEN] = "circuit_open",
        [STEADY_STOP_BUDGET] = "budget",     [STEADY_STOP_CANCELLED] = "cancelled",
    };
    return (size_t)stop < SY_COUNT(names) ? names[stop] : "?";
}

#define UNMADE(its_outcome, its_fault)                                                 \
    {                                                                                  \
        .outcome = (its_outcome), .stop = STEADY_STOP_PERMANENT, .fault = (its_fault), \
        .hint_us = -1, .is_constant = true                                             \
    }

steady_result *sy_result_unmade(bool has_client, bool may_be_applied)
{
    static const steady_result results[2][2] = {
        {UNMADE(STEADY_FAILED, STEADY_FAULT_INVALID), UNMADE(STEADY_UNKNOWN, STEADY_FAULT_INVALID)},
        {UNMADE(STEADY_FAILED, STEADY_FAULT_NO_MEMORY),
         UNMADE(STEADY_UNKNOWN, STEADY_FAULT_NO_MEMORY)},
    };
    return sy_unconst(&results[has_client][may_be_applied]);
}

bool sy_result_set_key(steady_result *result, const char *key)
{
    const size_t size = strlen(key) + 1;
    result->key = size <= sizeof result->short_key ? result->short_key : malloc(size);
    return result->key && memcpy(result->key, key, size);
}

/* Most calls make one attempt, which needs no allocation. The room then doubles. */
bool sy_result_reserve_attempt(steady_result *result)
{
    const size_t count = result->attempt_count;
    if (count == 0)
        result->attempts = &result->only_attempt;
    if (count == 0 || (count & (count - 1)) != 0)
        return true;
    const bool is_inline = result->attempts == &result->only_attempt;
    steady_attempt *more = realloc(is_inline ? NULL : result->attempts, 2 * count * sizeof *more);
    if (!more)
        return false;
    if (is_inline)
        more[0] = result->only_attempt;
    result->attempts = more;
    return true;
}

size_t sy_result_add_attempt(steady_result *result, bool is_second, int64_t started_us)
{
    steady_attempt *attempt = &result->attempts[result->attempt_count++];
    *attempt = (steady_attempt){
        .number = sy_result_attempts_made(result), .is_hedge = is_second, .started_us = started_us};
    if (attempt->number > 1 && !is_second) {
        int64_t last_end_us = 0;
        const steady_attempt *earlier = attempt;
        do {
            earlier--;
            last_end_us = sy_max(last_end_us, earlier->started_us + earlier->elapsed_us);
        } while (earlier->is_hedge);
        attempt->waited_us = started_us - last_end_us;
    }
    return attempt->number;
}

void sy_result_keep_reply(steady_result *result, struct sy_reply *reply, int64_t hint_us)
{
    sy_reply_release(result->reply);
    result->reply = reply;
    result->hint_us = hint_us;
}

static void clear_record(steady_attempt *attempt)
{
    free(attempt->detail);
    free(attempt->timings);
    sy_url_release(attempt->url);
}

static void forget_older_attempts(steady_result *result)
{
    /* A second attempt stays with the one that it ran beside. */
    uint32_t count = result->attempt_count - MOST_RECORDS / 2;
    while (result->attempts[count].is_hedge)
        count--;
    for (size_t i = 0; i < count; i++) {
        result->forgotten_waits_us += result->attempts[i].waited_us;
        result->forgot_a_send = result->forgot_a_send || result->attempts[i].sent;
        clear_record(&result->attempts[i]);
    }
    result->forgotten_attempts += count;
    result->attempt_count -= count;
    memmove(result->attempts, result->attempts + count,
            result->attempt_count * sizeof *result->attempts);
}

void sy_result_compact(steady_result *result)
{
    if (result->attempt_count >= MOST_RECORDS)
        forget_older_attempts(result);
    if (result->reply) {
        sy_buffer_shrink(&result->reply->headers.packed);
        sy_buffer_shrink(&result->reply->body);
    }
}

void sy_result_clear(steady_result *result)
{
    for (size_t i = 0; i < result->attempt_count; i++)
        clear_record(&result->attempts[i]);
    if (result->attempts != &result->only_attempt)
        free(result->attempts);
    if (result->key != result->short_key)
        free(result->key);
    free(result->message);
    sy_result_keep_reply(result, NULL, -1);
    sy_url_release(result->url);
}

void steady_result_free(steady_result *result)
{
    if (!result || result->is_constant)
        return;
    sy_result_clear(result);
    free(result);
}

static bool copy_text(char **copy, const char *text)
{
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

static bool copy_reply(steady_result *copy, const struct sy_reply *reply)
{
    copy->reply = calloc(1, sizeof *copy->reply);
    if (!copy->reply)
        return false;
    copy->reply->status = reply->status;
    memcpy(copy->reply->status_line, reply->status_line, sizeof reply->status_line);
    return sy_headers_add_all(&copy->reply->headers, &reply->headers) &&
           sy_headers_add_all(&copy->reply->sent, &reply->sent) &&
           sy_buffer_append(&copy->reply->body, reply->body.bytes, reply->body.length);
}

static bool copy_attempts(steady_result *copy, const steady_result *result)
{
    for (size_t i = 0; i < result->attempt_count; i++) {
        if (!sy_result_reserve_attempt(copy))
            return false;
        copy->attempts[copy->attempt_count++] = result->attempts[i];
        if (result->attempts[i].url)
            sy_url_retain(result->attempts[i].url);
        const struct sy_timings *timings = result->attempts[i].timings;
        const bool has_timings = sy_attempt_keep_timings(&copy->attempts[i], timings);
        if (!copy_text(&copy->attempts[i].detail, result->attempts[i].detail) || !has_timings)
            return false;
    }
    return true;
}

steady_result *steady_result_copy(const steady_result *result)
{
    steady_result *copy = result ? malloc(sizeof *copy) : NULL;
    if (!copy)
        return NULL;
    *copy = (steady_result){.outcome = result->outcome,
                            .stop = result->stop,
                            .fault = result->fault,
                            .url = result->url ? sy_url_retain(result->url) : NULL,
                            .elapsed_us = result->elapsed_us,
                            .hint_us = result->hint_us,
                            .forgotten_attempts = result->forgotten_attempts,
                            .forgotten_waits_us = result->forgotten_waits_us,
                            .forgot_a_send = result->forgot_a_send,
                            .is_replayed = result->is_replayed,
                            .is_safe_to_repeat = result->is_safe_to_repeat,
                            .has_left_origin = result->has_left_origin};
    if (copy_text(&copy->message,
                  result->is_constant ? steady_result_message(result) : result->message) &&
        copy_attempts(copy, result) && (!result->key || sy_result_set_key(copy, result->key)) &&
        (!result->reply || copy_reply(copy, result->reply)))
        return copy;
    steady_result_free(copy);
    return NULL;
}

steady_outcome steady_result_outcome(const steady_result *result)
{
    return result->outcome;
}

steady_stop steady_result_stop(const steady_result *result)
{
    return result->stop;
}

bool steady_result_is_final(const steady_result *result)
{
    const bool is_local =
        result->fault == STEADY_FAULT_LOCAL || result->fault == STEADY_FAULT_NO_MEMORY;
    return result->stop == STEADY_STOP_DONE || (result->stop == STEADY_STOP_PERMANENT && !is_local);
}

bool steady_result_is_repeatable(const steady_result *result)
{
    return result->outcome == STEADY_FAILED || result->is_safe_to_repeat;
}

bool steady_result_is_replayed(const steady_result *result)
{
    return result->is_replayed;
}

steady_fault steady_result_fault(const steady_result *result)
{
    return result->fault;
}

const char *steady_result_message(const steady_result *result)
{
    static const char *const plain[] = {
        [STEADY_SUCCEEDED] = "the call succeeded",
        [STEADY_FAILED] = "out of memory; nothing was changed",
        [STEADY_UNKNOWN] = "out of memory; the call may have been applied",
    };
    if (result->is_constant && result->fault == STEADY_FAULT_INVALID)
        return "not sent: the client is NULL, and the error from steady_client_new says why";
    return result->message ? result->message : plain[result->outcome];
}

int steady_result_status(const steady_result *result)
{
    return result->reply ? result->reply->status : 0;
}

const char *steady_result_status_line(const steady_result *result)
{
    return result->reply ? result->reply->status_line : "";
}

const steady_headers *steady_result_headers(const steady_result *result)
{
    return result->reply ? &result->reply->headers : NULL;
}

const char *steady_result_header(const steady_result *result, const char *name)
{
    return steady_headers_get(steady_result_headers(result), name);
}

const char *steady_result_body(const steady_result *result, size_t *length)
{
    return sy_reply_body(result->reply, length);
}

const char *steady_result_url(const steady_result *result)
{
    return result->url ? result->url->text : NULL;
}

const char *steady_result_idempotency_key(const steady_result *result)
{
    return result->key;
}

double steady_result_elapsed_ms(const steady_result *result)
{
    return sy_to_ms(result->elapsed_us);
}

double steady_result_waited_ms(const steady_result *result)
{
    int64_t waited_us = result->forgotten_waits_us;
    int64_t last_end_us = result->attempt_count ? 0 : result->elapsed_us;
    for (size_t i = 0; i < result->attempt_count; i++) {
        const steady_attempt *attempt = &result->attempts[i];
        waited_us += attempt->waited_us;
        last_end_us = sy_max(last_end_us, attempt->started_us + attempt->elapsed_us);
    }
    /* A wait that was cut short counts too. */
    return sy_to_ms(waited_us + result->elapsed_us - last_end_us);
}

double steady_result_retry_after_ms(const steady_result *result)
{
    return result->hint_us < 0 ? -1 : sy_to_ms(result->hint_us);
}

bool steady_result_forbids_retry(const steady_result *result)
{
    return result->stop != STEADY_STOP_DONE && result->stop != STEADY_STOP_CANCELLED;
}

size_t steady_result_attempt_count(const steady_result *result)
{
    return result->attempt_count;
}

bool steady_result_was_sent(const steady_result *result)
{
    for (size_t i = 0; i < result->attempt_count; i++)
        if (result->attempts[i].sent)
            return true;
    return result->forgot_a_send;
}

const steady_attempt *steady_result_attempt(const steady_result *result, size_t index)
{
    return index < result->attempt_count ? &result->attempts[index] : NULL;
}
