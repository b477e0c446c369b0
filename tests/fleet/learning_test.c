/* Ordinary calls against servers whose limit they are not told. The bounds come from the rules. */
#include "fleet/fleet.h"

static const struct {
    struct limiter limiter;
    const char *retry_after;
} limits[] = {
    {{.per_s = 20}, NULL},
    {{.per_s = 20}, "1"},
    {{.per_s = 20, .burst = 2}, "1"},
    {{.per_s = 200}, NULL},
    {{.per_s = 200}, "1"},
    {{.per_s = 200, .burst = 20}, NULL},
    {{.per_s = 200, .burst = 200}, "1"},
};

/* 1.6 times the ideal is the most that learning a limit may cost. */
TEST_EACH(an_unknown_limit_is_learnt_within_the_budget, limits)
{
    const size_t calls = (size_t)limits[row].limiter.per_s * 30;
    server.limiter = limits[row].limiter;
    server.retry_after = limits[row].retry_after;
    server.latency_ms = 1 + (double)test_random_below(20);
    steady_client *client =
        new_client("concurrency=32 deadline=1h max-attempts=20 wait-for-ready=true");
    steady_mock_advance_ms(fleet_mock(), (double)test_random_below(1000));
    submit(client, "POST", GOOD_URL, NULL, calls, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, calls);
    ck_assert_uint_le(server.requests, calls + calls / 10 + 10);
    ck_assert_double_le(tally.last_end_ms, 1.6 * 30000);
}

TEST_EACH(calls_that_cannot_wait_for_the_budget_learn_it_too, limits)
{
    const size_t calls = (size_t)limits[row].limiter.per_s * 30;
    server.limiter = limits[row].limiter;
    server.retry_after = limits[row].retry_after;
    server.latency_ms = 1 + (double)test_random_below(20);
    submit(new_client("concurrency=8 deadline=1m"), "POST", GOOD_URL, NULL, calls, &tally);
    settle();
    /* Each lost call was refused, and the throttle aims at fewer refusals than the budget earns. */
    ck_assert_uint_ge(tally.succeeded, calls - calls / 10);
    ck_assert_uint_le(server.requests, calls + calls / 10 + 10);
}

static const int stray_percents[] = {1, 2, 5, 10};

/* The budget repays a tenth of the calls. Were the origin slowed below what is offered, the queue
 * would grow until calls ran out of time. */
TEST_EACH(random_refusals_cost_a_service_no_more_calls_than_they_hit, stray_percents)
{
    server.stray_percent = stray_percents[row];
    server.retry_after = "1";
    server.latency_ms = 50;
    offer(new_client("deadline=10s"), 300, 40000);
    settle();
    const double share = stray_percents[row] / 100.0;
    const double lost = 1 - (double)tally.succeeded / (double)tally.calls;
    ck_assert_double_le(lost, share < 0.1 ? 2 * share * share : share);
}
