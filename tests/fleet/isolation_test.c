/* One origin's or tenant's trouble is its own, and concurrency is shared fairly. */
#include "fleet/fleet.h"

static const struct {
    const char *url;
    const char *scope;
} neighbours[] = {{DOWN_URL, NULL}, {GOOD_URL, "noisy"}};

TEST_EACH(a_neighbours_outage_neither_spends_the_budget_nor_opens_the_circuit, neighbours)
{
    steady_client *client = new_client("jitter=none");
    server.down_to_ms = 3000;
    for (int i = 0; i < 300; i++) {
        submit(client, "GET", neighbours[row].url, neighbours[row].scope, 1, &others);
        steady_mock_advance_ms(fleet_mock(), 9.9);
    }
    ck_assert_uint_gt(others.stops[STEADY_STOP_CIRCUIT_OPEN], 0);
    submit(client, "GET", GOOD_URL, NULL, 10, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 10);
    ck_assert_uint_eq(tally.attempts, 20);
}

TEST(a_held_tenant_does_not_hold_another)
{
    steady_client *client = new_client("");
    server.stray_percent = 100;
    server.retry_after = "20";
    submit(client, "GET", GOOD_URL, "noisy", 500, &others);
    steady_mock_advance_ms(fleet_mock(), 10);
    server.stray_percent = 0;
    submit(client, "GET", GOOD_URL, "quiet", 500, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 500);
    ck_assert_double_lt(tally.last_end_ms, 50);
}

static const double head_starts_ms[] = {0, 1000};

TEST_EACH(an_origin_that_hangs_does_not_take_all_the_concurrency, head_starts_ms)
{
    steady_client *client = new_client("");
    submit(client, "GET", HUNG_URL, NULL, 1000, &others);
    steady_mock_advance_ms(fleet_mock(), head_starts_ms[row]);
    submit(client, "GET", GOOD_URL, NULL, 200, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 200);
    ck_assert_double_lt(tally.last_end_ms, head_starts_ms[row] + 1000);
}

TEST(a_long_queue_does_not_starve_a_short_one)
{
    steady_client *client = new_client("concurrency=8");
    submit(client, "GET", GOOD_URL, "bulk", 5000, &others);
    submit(client, "GET", GOOD_URL, "urgent", 40, &tally);
    settle();
    ck_assert_double_lt(tally.last_end_ms, 20);
    ck_assert_uint_eq(others.succeeded, 5000);
}

TEST(a_fixed_concurrency_is_used_and_kept)
{
    submit(new_client("concurrency=7"), "GET", HUNG_URL, NULL, 100, &tally);
    steady_mock_advance_ms(fleet_mock(), 1000);
    ck_assert_uint_eq(server.requests, 7);
}

static const struct {
    size_t earlier_calls;
    size_t calls;
    size_t in_flight;
} widths[] = {
    {0, 1000, 4}, {10, 1000, 14}, {5000, 100, 64}, {100, 100, (10 + (100 + 100) / 10) / 2}};

TEST_EACH(auto_risks_four_more_than_have_succeeded_and_half_of_what_the_budget_could_repay, widths)
{
    steady_client *client = new_client(BATCH);
    submit(client, "GET", GOOD_URL, NULL, widths[row].earlier_calls, &others);
    settle();
    server.latency_ms = 5000;
    submit(client, "GET", GOOD_URL, NULL, widths[row].calls, &tally);
    steady_mock_advance_ms(fleet_mock(), 900);
    ck_assert_uint_eq(server.requests - widths[row].earlier_calls, widths[row].in_flight);
}
