#include "policy/decide.h"
#include "support/test.h"

#define NOW_US (100 * SY_SECOND)

/* A lost reply to a write whose server dedupes, with everything in favour of a retry. */
static struct sy_retry_input input = {
    .call.safety.dedupes = true,
    .classification = {.retryability = SY_TRANSIENT, .effect = SY_MAYBE_APPLIED},
    .call.may_be_applied = true,
    .streams_repeat = true,
    .attempts = 1,
    .max_attempts = 3,
    .backoff = {100 * SY_MILLISECOND, 3 * SY_SECOND, SY_JITTER_NONE},
    .hint_us = -1,
    .retry_by_us = SY_NEVER,
    .now_us = NOW_US,
    .call.start_by_us = NOW_US + 30 * SY_SECOND,
    .call.key_expires_us = SY_NEVER,
    .random = 0.5,
};
static struct sy_guard_rules rules = {
    .budget_ratio = 0.1, .budget_reserve = 10, .breaker = true, .throttle = true};
static struct sy_guard guard;

static bool pay(const struct sy_retry_input *asked)
{
    return sy_guard_pay(&guard, &rules, asked->now_us);
}

static struct sy_decision decide(void)
{
    input.obstacle = sy_guard_obstacle(&guard, &rules, input.now_us);
    input.wait_for_ready = rules.wait_for_ready;
    input.pay = pay;
    return sy_decide(&input);
}

#define assert_stops(why)                             \
    do {                                              \
        const struct sy_decision decision = decide(); \
        ck_assert(!decision.retries);                 \
        ck_assert_int_eq(decision.stop, why);         \
    } while (0)

static double tokens(void)
{
    return sy_budget_tokens(&guard.budget, rules.budget_reserve, NOW_US);
}

static void spend_budget(void)
{
    while (sy_guard_pay(&guard, &rules, NOW_US)) {
    }
}

static void open_circuit(void)
{
    const struct sy_observation failure = {
        .health = SY_HEALTH_FAILED, .hint_us = -1, .quota.remaining = -1, .latency_us = -1};
    for (int64_t at_us = NOW_US - 2 * SY_SECOND; at_us <= NOW_US; at_us += SY_SECOND / 10)
        sy_guard_record(&guard, &rules, &(struct sy_ticket){.turn.started_us = at_us}, &failure,
                        at_us, 0.5);
    ck_assert_int_eq(sy_guard_obstacle(&guard, &rules, NOW_US).verdict, SY_CIRCUIT_OPEN);
}

TEST(a_retry_that_passes_every_gate_pays_one_token)
{
    const struct sy_decision decision = decide();
    ck_assert(decision.retries && decision.is_paid);
    ck_assert_int_eq(decision.wait_us, 100 * SY_MILLISECOND);
    ck_assert_int_eq(decision.reason, STEADY_WAIT_BACKOFF);
    ck_assert_double_eq(tokens(), 9);
}

TEST(the_first_gate_that_refuses_is_the_stop)
{
    spend_budget();
    assert_stops(STEADY_STOP_BUDGET);
    open_circuit();
    assert_stops(STEADY_STOP_CIRCUIT_OPEN);
    input.call.start_by_us = NOW_US + 99 * SY_MILLISECOND;
    assert_stops(STEADY_STOP_DEADLINE);
    input.attempts = 3;
    assert_stops(STEADY_STOP_ATTEMPTS);
    input.call.safety.dedupes = false;
    assert_stops(STEADY_STOP_UNSAFE);
    input.classification.retryability = SY_PERMANENT;
    assert_stops(STEADY_STOP_PERMANENT);
    input.was_cut_off = true;
    assert_stops(STEADY_STOP_DEADLINE);
    input.classification.retryability = SY_SUCCESS;
    assert_stops(STEADY_STOP_DONE);
}

TEST(a_retry_that_another_gate_refuses_costs_nothing)
{
    open_circuit();
    assert_stops(STEADY_STOP_CIRCUIT_OPEN);
    ck_assert_double_eq(tokens(), 10);
}

TEST(without_deduplication_only_a_refusal_is_repeated)
{
    input.call.safety.dedupes = false;
    input.call.may_be_applied = false;
    input.classification.effect = SY_REFUSED;
    ck_assert(decide().retries);
    input.classification.effect = SY_REJECTED;
    assert_stops(STEADY_STOP_UNSAFE);
    input.call.safety.is_idempotent = true;
    ck_assert(decide().retries);
}

TEST(a_refusal_does_not_make_an_earlier_doubt_safe)
{
    input.call.safety.dedupes = false;
    input.classification.effect = SY_REFUSED;
    assert_stops(STEADY_STOP_UNSAFE);
}

TEST(fetching_a_receipt_is_always_safe)
{
    input.call.safety = (struct sy_retry_safety){.is_fetching_receipt = true};
    ck_assert(decide().retries);
}

TEST(a_key_that_would_be_forgotten_during_the_wait_protects_nothing)
{
    input.call.key_expires_us = NOW_US + 100 * SY_MILLISECOND;
    assert_stops(STEADY_STOP_UNSAFE);
    input.call.key_expires_us++;
    ck_assert(decide().retries);
}

TEST(a_stream_that_cannot_start_again_is_unsafe)
{
    input.streams_repeat = false;
    assert_stops(STEADY_STOP_UNSAFE);
}

TEST(the_longer_of_hint_and_backoff_is_waited)
{
    input.hint_us = 10 * SY_SECOND;
    ck_assert_int_eq(decide().wait_us, 11 * SY_SECOND);
    ck_assert_int_eq(decide().reason, STEADY_WAIT_RETRY_AFTER);
    input.hint_us = 10 * SY_MILLISECOND;
    ck_assert_int_eq(decide().wait_us, 100 * SY_MILLISECOND);
    ck_assert_int_eq(decide().reason, STEADY_WAIT_BACKOFF);
}

TEST(jitter_never_pushes_a_hint_that_fits_past_the_deadline)
{
    input.hint_us = 29 * SY_SECOND;
    ck_assert_int_eq(decide().wait_us, 29500 * SY_MILLISECOND);
    input.hint_us = 30 * SY_SECOND + 1;
    assert_stops(STEADY_STOP_DEADLINE);
}

TEST(an_endless_hint_fits_no_deadline)
{
    input.hint_us = SY_NEVER;
    input.call.start_by_us = SY_NEVER;
    assert_stops(STEADY_STOP_DEADLINE);
}

TEST(a_hold_that_outlasts_the_deadline_ends_the_call)
{
    guard.throttle.hold.refused_us = input.call.start_by_us;
    guard.throttle.hold.until_us = input.call.start_by_us + 1;
    assert_stops(STEADY_STOP_DEADLINE);
}

TEST(wait_for_ready_outwaits_an_open_circuit_within_the_deadline)
{
    open_circuit();
    rules.wait_for_ready = true;
    ck_assert(decide().retries);
    input.call.start_by_us = sy_guard_obstacle(&guard, &rules, NOW_US).until_us - 1;
    assert_stops(STEADY_STOP_DEADLINE);
}

TEST(wait_for_ready_waits_for_the_budget_only_while_it_can_grow)
{
    spend_budget();
    rules.wait_for_ready = true;
    assert_stops(STEADY_STOP_BUDGET);
    input.budget_may_grow = true;
    const struct sy_decision decision = decide();
    ck_assert(decision.retries && !decision.is_paid);
}

TEST(a_new_retry_does_not_take_the_token_that_an_older_one_waits_for)
{
    rules.wait_for_ready = true;
    input.budget_may_grow = true;
    input.budget_is_owed = true;
    ck_assert(!decide().is_paid);
    ck_assert_double_eq(tokens(), 10);
}
