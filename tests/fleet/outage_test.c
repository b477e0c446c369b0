/* The budget, the breaker and wait-for-ready. */
#include "fleet/fleet.h"

#include <string.h>

TEST(without_a_breaker_an_outage_sees_a_tenth_more_traffic_plus_the_reserve)
{
    server.down_to_ms = 1e9;
    offer(new_client("breaker=false"), 500, 10000);
    settle();
    ck_assert_uint_le(server.requests, 5510);
    ck_assert_uint_ge(server.requests, 5500);
    ck_assert_uint_gt(tally.stops[STEADY_STOP_BUDGET], 4500);
}

TEST(the_members_of_a_group_share_one_budget)
{
    for (int i = 0; i < 16; i++)
        submit(new_client("breaker=false"), "GET", DOWN_URL, NULL, 50, &tally);
    settle();
    ck_assert_uint_le(server.requests, 890);
}

TEST(an_open_circuit_lets_only_probes_through_and_closes_after_the_outage)
{
    server.down_to_ms = 10000;
    offer(new_client(""), 200, 25000);
    settle();
    ck_assert_uint_le(arrivals_between(1010, 10000), 3);
    ck_assert_uint_gt(tally.stops[STEADY_STOP_CIRCUIT_OPEN], 1700);
    ck_assert_uint_eq(arrivals_between(20000, 25000), 1000);
}

TEST(a_blip_of_50_ms_at_5000_calls_a_second_loses_under_20)
{
    server.down_from_ms = 2000;
    server.down_to_ms = 2050;
    offer(new_client(""), 5000, 2500);
    settle();
    ck_assert_uint_gt(server.requests, tally.calls + 240);
    ck_assert_uint_lt(tally.calls - tally.succeeded, 20);
}

/* Leaves the circuit of HUNG_URL half open. */
static void open_the_circuit(steady_client *client)
{
    for (int i = 0; i < 25; i++) {
        submit(client, "GET", HUNG_URL, NULL, 1, &others);
        steady_mock_advance_ms(fleet_mock(), 100);
    }
    ck_assert_uint_gt(others.stops[STEADY_STOP_CIRCUIT_OPEN], 0);
    steady_mock_advance_ms(fleet_mock(), 1200);
    server.requests = 0;
}

TEST(a_whole_group_sends_one_probe_and_cancelling_it_frees_the_slot)
{
    open_the_circuit(new_client("attempt-timeout=50ms max-attempts=1"));
    steady_client *members[8];
    for (int i = 0; i < 8; i++) {
        members[i] = new_client("");
        submit(members[i], "GET", HUNG_URL, NULL, 5, &tally);
    }
    steady_mock_advance_ms(fleet_mock(), 1000);
    ck_assert_uint_eq(server.requests, 1);
    ck_assert_uint_eq(tally.stops[STEADY_STOP_CIRCUIT_OPEN], 39);

    steady_client_cancel_all(members[0]);
    steady_mock_advance_ms(fleet_mock(), 1);
    submit(members[1], "GET", HUNG_URL, NULL, 5, &tally);
    settle();
    ck_assert_uint_eq(server.requests, 2);
}

static const double outage_starts_ms[] = {0, 50};

TEST_EACH(a_batch_rides_out_an_outage_of_three_seconds, outage_starts_ms)
{
    server.down_from_ms = outage_starts_ms[row];
    server.down_to_ms = server.down_from_ms + 3000;
    submit(new_client(BATCH "server-dedupes=true"), "POST", GOOD_URL, NULL, 2000, &tally);
    settle();
    ck_assert_uint_gt(tally.succeeded, 1980);
    ck_assert_uint_le(server.requests, 2210);
    ck_assert_double_lt(tally.last_end_ms, 9000);
}

TEST(a_batch_of_unsafe_writes_loses_few_rows_to_an_outage)
{
    server.down_to_ms = 2000;
    submit(new_client(BATCH), "POST", GOOD_URL, NULL, 2000, &tally);
    settle();
    ck_assert_uint_gt(tally.succeeded, 1960);
    ck_assert_uint_eq(server.requests, 2000);
}

TEST(a_batch_gives_up_on_an_origin_that_is_down_for_a_whole_deadline)
{
    submit(new_client(BATCH), "GET", DOWN_URL, NULL, 2000, &tally);
    settle();
    ck_assert_uint_lt(server.requests, 50);
    ck_assert_double_gt(tally.last_end_ms, 10000);
    ck_assert_double_lt(tally.last_end_ms, 62000);
}

static const struct {
    const char *url;
    const char *settings;
    size_t most_requests;
    double most_ms;
} quiet_outages[] = {
    {HUNG_URL, BATCH, 15, 30100},
    {HUNG_URL, BATCH "concurrency=1", 3, 90100},
    {HUNG_URL, BATCH "breaker=false", 15, 30100},
    {DOWN_URL, BATCH "rate=6/m", 4, 30100},
    {GOOD_URL, BATCH "deadline=30s", 100, 4 * 30000},
};

TEST_EACH(a_batch_gives_up_also_on_an_outage_that_opens_no_circuit, quiet_outages)
{
    server.stray_percent = 100;
    server.retry_after = "0";
    submit(new_client(quiet_outages[row].settings), "POST", quiet_outages[row].url, NULL, 2000,
           &tally);
    settle();
    ck_assert_uint_le(server.requests, quiet_outages[row].most_requests);
    ck_assert_double_ge(tally.last_end_ms, 30000);
    ck_assert_double_lt(tally.last_end_ms, quiet_outages[row].most_ms);
}

static void serve_a_run_of_bad_rows(const steady_outgoing *request, steady_mock_step *step,
                                    void *user)
{
    const int *late_ms = user;
    const bool is_bad = strstr(steady_outgoing_url(request), "bad");
    steady_mock_step_reply(step, is_bad ? 500 : 200, NULL, 0);
    steady_mock_step_delay_ms(step, is_bad ? 30 : *late_ms);
}

/* In row 1, the good rows that went with the bad ones are answered after the circuit has opened. */
TEST_ROWS(a_run_of_bad_rows_does_not_pass_for_an_outage, 2)
{
    int late_ms = row == 0 ? 5 : 40;
    steady_client *client = new_client(BATCH "concurrency=32 deadline=3s budget-reserve=100");
    steady_mock_set_handler(fleet_mock(), serve_a_run_of_bad_rows, &late_ms);
    submit(client, "GET", GOOD_URL, NULL, 2, &tally);
    submit(client, "GET", GOOD_URL "bad", NULL, 100, &others);
    submit(client, "GET", GOOD_URL, NULL, 500, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 502);
}

TEST(two_rows_that_hang_do_not_end_a_batch)
{
    steady_client *client = new_client(BATCH "concurrency=1 deadline=100ms");
    server.slow_percent = 100;
    submit(client, "POST", GOOD_URL, NULL, 10, &tally);
    steady_mock_advance_ms(fleet_mock(), 150);
    server.slow_percent = 0;
    settle();
    ck_assert_uint_eq(tally.succeeded, 8);
}

TEST(a_batch_does_not_wait_out_a_hold_only_to_give_up)
{
    server.stray_percent = 100;
    server.retry_after = "3601";
    submit(new_client(BATCH), "POST", GOOD_URL, NULL, 2000, &tally);
    settle();
    ck_assert_uint_eq(tally.stops[STEADY_STOP_DEADLINE], 2000);
    ck_assert_double_lt(tally.last_end_ms, 100);
}

TEST(waiting_for_the_budget_spends_no_more_than_it_allows_and_ends_with_the_last_earner)
{
    submit(new_client("wait-for-ready=true breaker=false"), "GET", DOWN_URL, NULL, 1000, &tally);
    settle();
    ck_assert_uint_eq(server.requests, 1110);
    ck_assert_double_lt(tally.last_end_ms, 1000);
}

TEST(a_retry_that_waits_for_the_budget_is_paid_by_later_calls)
{
    server.down_to_ms = 0.5;
    submit(new_client("wait-for-ready=true breaker=false"), "GET", GOOD_URL, NULL, 1000, &tally);
    settle();
    ck_assert_uint_eq(server.requests, 1064);
    ck_assert_uint_eq(tally.succeeded, 1000);
}
