/* The promises, checked from outside as each event comes. A call's attempts may overlap, and end in
 * any order. */
#include "group/group.h"
#include "simulation/world.h"
#include "support/test.h"
#include "telemetry/event.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The mock's clock counts microseconds, and these books count in floating milliseconds. */
#define ROUNDING_MS 0.0015

struct census census;

bool chance(int percent)
{
    return below(100) < percent;
}

int below(int bound)
{
    return (int)test_random_below((uint64_t)bound);
}

static double now_ms(const struct order *order)
{
    return steady_mock_now_ms(order->member->world->mock);
}

void order_fail(const struct order *order, const char *broken)
{
    ck_abort_msg("after %zu calls, order %d (%s) at %.3f ms broke: %s", census.calls, order->number,
                 order->method ? order->method : "work", now_ms(order), broken);
}

static bool is_write(const struct order *order)
{
    return !order->method || strcmp(order->method, "GET") != 0;
}

static bool is_safe_to_repeat(const struct order *order)
{
    return order->method && (!is_write(order) || order->was_sent_to_receipt ||
                             order->says_it_dedupes || strcmp(order->method, "PUT") == 0);
}

static bool has_waited(const struct order *order, int region)
{
    return now_ms(order) + ROUNDING_MS >= order->not_before_ms[region];
}

void audit_start(struct order *order)
{
    struct member *member = order->member;
    struct tally *tally = &member->tallies[order->origin];
    const bool is_free = order->may_renew && order->open_attempts == 0;
    order->may_renew = false;
    order->has_renewed = order->has_renewed || is_free;
    order->attempts++;
    order->open_attempts++;
    member->in_flight++;
    census.overlapping_writes += order->open_attempts > 1 && is_write(order);
    tally->first_attempts += order->attempts == 1;
    tally->retries += order->attempts > 1 && !is_free;

    REQUIRE(order, order->completions == 0 && !order->is_submitting);
    REQUIRE(order, is_free || !order->was_told_no);
    REQUIRE(order, order->open_attempts == 1 || is_safe_to_repeat(order));
    REQUIRE(order, order->attempts - order->has_renewed <= order->max_attempts);
    REQUIRE(order, now_ms(order) + order->least_ms <= order->deadline_ms + ROUNDING_MS);
    REQUIRE(order, is_free || order->origin == SERVICE || has_waited(order, 0));
    REQUIRE(order, 10 * tally->retries <= 100 + tally->first_attempts);
    REQUIRE(order, member->in_flight <= member->concurrency + (member->concurrency >= 8));
    order->was_told_no = false;
    if (is_free)
        memset(order->not_before_ms, 0, sizeof order->not_before_ms);
}

/* A hint binds the region that gave it. A held attempt may have been admitted before that. */
static void audit_region(struct order *order, const steady_event *event)
{
    const steady_outgoing *outgoing = steady_event_outgoing(event);
    const size_t number = steady_attempt_number(steady_event_attempt(event));
    if (!outgoing)
        return;
    const int region = order->regions[number] = region_of(outgoing);
    census.moves_to_another_region += number > 1 && region != order->regions[number - 1];
    REQUIRE(order, order->is_held || has_waited(order, region));
}

static bool is_permanent(const steady_attempt *attempt)
{
    const char *advice = steady_headers_get(steady_attempt_headers(attempt), "X-Should-Retry");
    const int status = steady_attempt_status(attempt);
    if (advice)
        return strcmp(advice, "false") == 0;
    return status == 200 || (status >= 400 && status <= 402) || status == 404 || status == 413 ||
           status == 422;
}

static void audit_end(struct order *order, const steady_attempt *attempt)
{
    const char *hint = steady_headers_get(steady_attempt_headers(attempt), "Retry-After");
    order->open_attempts--;
    order->member->in_flight--;
    if (steady_attempt_fault(attempt) != STEADY_FAULT_CANCELLED) /* as the loser of two is */
        order->may_renew = steady_attempt_status(attempt) == 401 && order->member->has_tokens &&
                           !order->has_renewed;
    if (steady_attempt_fault(attempt) != STEADY_FAULT_NONE)
        return;
    const double asked_ms = hint ? now_ms(order) + 1000 * strtod(hint, NULL) : 0;
    double *not_before_ms = &order->not_before_ms[order->regions[steady_attempt_number(attempt)]];
    if (asked_ms > *not_before_ms)
        *not_before_ms = asked_ms;
    order->heard_decline |= strcmp(steady_attempt_body(attempt, NULL), DECLINE) == 0;
    /* An error cannot speak for a write's other attempt, which runs on and then decides. */
    const bool is_last_word = order->open_attempts == 0 || !is_write(order) ||
                              order->heard_decline || steady_attempt_status(attempt) == 200;
    order->was_told_no |= is_last_word && is_permanent(attempt);
}

static bool circuit_is_closed(const struct order *order, const steady_event *event)
{
    struct sy_row_ref ref = {0};
    steady_group *group = order->member->group;
    const struct sy_guard *guard =
        sy_group_lock_guard(group, &ref, event->origin, "", event->now_us);
    const bool is_closed = sy_guard_view(guard, event->now_us).circuit == SY_CLOSED;
    sy_group_unlock(group);
    return is_closed;
}

/* A call never waits for an attempt that it could not make. */
static void audit_wait(const struct order *order, const steady_event *event)
{
    const struct member *member = order->member;
    REQUIRE(order, now_ms(order) + steady_event_wait_ms(event) + order->least_ms <=
                       order->deadline_ms + ROUNDING_MS);
    if (member->has_breaker && !member->waits_for_ready && order->origin != SERVICE &&
        steady_event_wait_reason(event) != STEADY_WAIT_THROTTLE)
        REQUIRE(order, circuit_is_closed(order, event));
}

void audit_event(const steady_event *event, struct order *order)
{
    if (steady_event_kind(event) == STEADY_EVENT_ATTEMPT_STARTED && !order->is_held)
        audit_start(order);
    if (steady_event_kind(event) == STEADY_EVENT_ATTEMPT_STARTED)
        audit_region(order, event);
    else if (steady_event_kind(event) == STEADY_EVENT_ATTEMPT_ENDED)
        audit_end(order, steady_event_attempt(event));
    else if (steady_event_kind(event) == STEADY_EVENT_WAIT)
        audit_wait(order, event);
}

void audit_result(struct order *order, const steady_result *result)
{
    const steady_outcome outcome = steady_result_outcome(result);
    const steady_stop stop = steady_result_stop(result);
    const bool is_read = !is_write(order);
    const char *key = steady_result_idempotency_key(result);
    order->completions++;
    REQUIRE(order, order->completions == 1 && !order->is_submitting && order->open_attempts == 0);
    REQUIRE(order, (outcome == STEADY_SUCCEEDED) == (stop == STEADY_STOP_DONE));
    REQUIRE(order, outcome != STEADY_FAILED || order->charges == 0);
    REQUIRE(order, outcome != STEADY_SUCCEEDED || is_read || order->charges == 1);
    REQUIRE(order, outcome == STEADY_FAILED || !order->heard_decline);
    REQUIRE(order, outcome != STEADY_UNKNOWN || (!is_read && order->key[0]));
    REQUIRE(order, !order->key[0] || (key && strcmp(key, order->key) == 0));
    REQUIRE(order, steady_result_attempt_count(result) == (size_t)order->attempts);
    REQUIRE(order, order->submitted_ms + steady_result_elapsed_ms(result) <=
                       order->deadline_ms + ROUNDING_MS);
    REQUIRE(order, steady_result_waited_ms(result) >= 0 &&
                       steady_result_waited_ms(result) <= steady_result_elapsed_ms(result));
    REQUIRE(order, *steady_result_message(result));
    census.calls++;
    census.outcomes[outcome]++;
    census.stops[stop]++;
}
