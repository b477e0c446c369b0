#include "fleet/fleet.h"

static size_t calls_slower_than(double limit_ms)
{
    size_t count = 0;
    for (size_t i = 0; i < tally.calls; i++)
        count += tally.elapsed_ms[i] > limit_ms;
    return count;
}

static void meet_a_slow_tail(const char *settings)
{
    server.latency_ms = 5;
    server.slow_percent = 2;
    offer(new_client(settings), 500, 10000);
    settle();
    ck_assert_uint_eq(tally.succeeded, 5000);
}

TEST(hedging_is_off_by_default)
{
    meet_a_slow_tail("");
    ck_assert_uint_eq(server.requests, 5000);
    ck_assert_uint_gt(calls_slower_than(200), 50);
}

static const char *const hedges[] = {"hedge=10ms", "hedge=auto"};

TEST_EACH(hedging_cuts_the_99th_percentile_fivefold_for_a_tenth_more_requests, hedges)
{
    meet_a_slow_tail(hedges[row]);
    ck_assert_uint_le(server.requests, 5500);
    ck_assert_uint_lt(calls_slower_than(200.0 / 5), 50);
}

static const char *const writes[] = {"POST", "PUT", "DELETE"};

TEST_EACH(a_write_is_never_hedged, writes)
{
    server.latency_ms = 500;
    submit(new_client("hedge=10ms server-dedupes=true"), writes[row], GOOD_URL, NULL, 5, &tally);
    settle();
    ck_assert_uint_eq(server.requests, 5);
}

TEST(hedges_are_paid_from_the_budget_and_an_unpaid_one_harms_no_call)
{
    server.latency_ms = 50;
    offer(new_client("hedge=1ms"), 200, 5000);
    settle();
    ck_assert_uint_eq(tally.succeeded, 1000);
    ck_assert_uint_le(server.requests, 1110);
    ck_assert_uint_ge(server.requests, 1100);
}

TEST(the_loser_is_cancelled)
{
    server.slow_percent = 100;
    submit(new_client("hedge=10ms"), "GET", GOOD_URL, NULL, 1, &tally);
    steady_mock_advance_ms(fleet_mock(), 1);
    server.slow_percent = 0;
    settle();
    ck_assert_uint_eq(tally.succeeded, 1);
    ck_assert_uint_eq(tally.attempts, 2);
    ck_assert_double_lt(now_ms(), 12);
}

TEST(a_hedge_that_fails_does_not_end_the_attempt_that_it_backs)
{
    server.slow_percent = 100;
    server.down_from_ms = 5;
    server.down_to_ms = 1e9;
    submit(new_client("hedge=10ms"), "GET", GOOD_URL, NULL, 1, &tally);
    steady_mock_advance_ms(fleet_mock(), 1);
    server.slow_percent = 0;
    settle();
    ck_assert_uint_eq(tally.succeeded, 1);
    ck_assert_uint_ge(server.requests, 2);
}
