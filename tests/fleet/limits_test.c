/* The throttle, known rates and announced quotas. */
#include "fleet/fleet.h"

#include <string.h>

static const struct {
    struct limiter limiter;
    const char *retry_after;
    double latency_ms;
} limits[] = {
    {{.per_s = 200, .burst = 20}, NULL, 0.3},
    {{.per_s = 200, .burst = 20}, NULL, 5},
    {{.per_s = 200, .burst = 20}, NULL, 50},
    {{.per_s = 200}, "1", 0.3},
    {{.per_s = 200}, "1", 20},
    {{.per_s = 200}, NULL, 1},
    {{.per_s = 200, .burst = 200}, "1", 1},
};

TEST_EACH(a_batch_gets_through_an_unknown_limit_within_1_4_times_the_ideal, limits)
{
    server.limiter = limits[row].limiter;
    server.retry_after = limits[row].retry_after;
    server.latency_ms = limits[row].latency_ms;
    steady_client *client = new_client(BATCH);
    const double began_ms = (double)test_random_below(1000);
    steady_mock_advance_ms(fleet_mock(), began_ms);
    submit(client, "POST", GOOD_URL, NULL, 2000, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 2000);
    ck_assert_uint_le(server.requests, 2000 + 2000 / 10 + 10);
    ck_assert_double_le(tally.last_end_ms - began_ms, 14000);
}

TEST_ROWS(a_short_batch_gets_through_a_low_limit, 10)
{
    server.limiter.per_s = 20;
    server.retry_after = "1";
    steady_client *client = new_client(BATCH);
    steady_mock_advance_ms(fleet_mock(), 100 * row + 95);
    submit(client, "POST", GOOD_URL, NULL, 100, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 100);
    ck_assert_double_le(tally.last_end_ms, 9000);
}

TEST_ROWS(a_short_batch_spends_no_retry_on_a_search_that_it_cannot_afford, 9)
{
    server.limiter.per_s = 10;
    server.retry_after = "1";
    steady_client *client = new_client(BATCH);
    steady_mock_advance_ms(fleet_mock(), 100 * row + 50);
    submit(client, "POST", GOOD_URL, NULL, 60, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 60);
}

static void serve_one_a_second(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)request;
    (void)user;
    const bool accepts = limiter_accepts(&server.limiter, now_ms());
    steady_mock_step_delay_ms(step, accepts ? 1 : 2);
    if (accepts)
        return;
    steady_mock_step_reply(step, 429, NULL, 0);
    steady_mock_step_header(step, "Retry-After", "1");
}

/* The success comes first and lets two more attempts go, so half the budget is gone at once. */
TEST(a_short_batch_does_not_take_the_cost_of_learning_for_rivals)
{
    server.limiter.per_s = 1;
    steady_mock_set_handler(fleet_mock(), serve_one_a_second, NULL);
    submit(new_client(BATCH), "POST", GOOD_URL, NULL, 20, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 20);
    ck_assert_double_le(tally.last_end_ms, 1.6 * 19000);
}

static void serve_two_limits(const steady_outgoing *request, steady_mock_step *step, void *limiters)
{
    const bool is_second = strstr(steady_outgoing_url(request), "//b.") != NULL;
    steady_mock_step_delay_ms(step, (double)(1 + test_random_below(20)));
    if (limiter_accepts((struct limiter *)limiters + is_second, now_ms()))
        return;
    steady_mock_step_reply(step, 429, NULL, 0);
    if (server.retry_after)
        steady_mock_step_header(step, "Retry-After", server.retry_after);
}

TEST_ROWS(two_limited_endpoints_do_not_each_count_on_the_whole_budget, 20)
{
    static struct limiter limiters[] = {{.per_s = 5}, {.per_s = 5}};
    server.retry_after = row % 2 ? "1" : NULL;
    steady_mock_set_handler(fleet_mock(), serve_two_limits, limiters);
    steady_mock_advance_ms(fleet_mock(), 50 * row);
    submit(new_client(BATCH "endpoints=http://a.test,http://b.test"), "POST", "/", NULL, 500,
           &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 500);
}

TEST(a_batch_gets_through_a_limit_behind_a_redirect)
{
    server.limiter.per_s = 20;
    server.retry_after = "1";
    submit(new_client(BATCH "follow-redirects=true"), "GET", MOVED_URL, NULL, 500, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 500);
}

TEST(a_hint_from_behind_a_redirect_does_not_hold_the_first_origin)
{
    steady_client *client = new_client(BATCH "follow-redirects=true");
    server.stray_percent = 100;
    server.retry_after = "7200";
    submit(client, "GET", MOVED_URL, NULL, 1, &others);
    settle();
    server.stray_percent = 0;
    submit(client, "GET", MOVED_URL, NULL, 1, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 1);
    ck_assert_double_lt(tally.last_end_ms, 5000);
}

TEST(a_batch_is_told_the_rule_for_a_limit_sent_as_a_bare_503)
{
    steady_client *client = new_client(BATCH "budget-reserve=0");
    steady_request *request = steady_request_new("GET", DOWN_URL);
    steady_result *result = steady_client_send(client, request);
    assert_contains(steady_result_message(result), "--rules '503 refused'");
    steady_result_free(result);
    steady_request_free(request);
}

TEST(a_batch_waits_out_a_window_far_longer_than_its_deadline)
{
    steady_client *client = new_client(BATCH "deadline=2s");
    submit(client, "POST", GOOD_URL, NULL, 10, &others);
    settle();
    server.stray_percent = 100;
    server.retry_after = "3000";
    submit(client, "POST", GOOD_URL, NULL, 100, &tally);
    steady_mock_advance_ms(fleet_mock(), 60000);
    const size_t refusals = server.refusals;
    server.stray_percent = 0;
    settle();
    ck_assert_uint_eq(tally.succeeded, 100);
    ck_assert_uint_eq(server.requests, 110 + refusals);
    ck_assert_uint_eq(arrivals_between(1000, 2999000), 0);
}

static const struct {
    int shut_s;
    bool announces_quota;
    size_t succeeded;
} shut_at_first[] = {{280, false, 1000}, {3000, false, 0}, {3000, true, 1000}};

TEST_EACH(a_batch_waits_minutes_for_its_first_success_and_max_wait_for_a_quota, shut_at_first)
{
    server.stray_percent = 100;
    server.announces_quota = shut_at_first[row].announces_quota;
    submit(new_client(BATCH), "POST", GOOD_URL, NULL, 1000, &tally);
    steady_mock_advance_ms(fleet_mock(), 1000.0 * shut_at_first[row].shut_s);
    server.stray_percent = 0;
    server.announces_quota = false;
    settle();
    ck_assert_uint_eq(tally.succeeded, shut_at_first[row].succeeded);
}

static void check_message(const steady_result *result, void *user)
{
    (void)user;
    assert_contains(steady_result_message(result),
                    "at most 5 minutes; to wait longer, set the deadline");
    tally.calls++;
}

TEST(giving_up_on_an_origin_that_accepted_nothing_names_the_way_to_wait_longer)
{
    server.stray_percent = 100;
    server.retry_after = "100";
    steady_request *request = steady_request_new("POST", GOOD_URL);
    steady_client_submit(new_client(BATCH), request, check_message, NULL);
    steady_request_free(request);
    settle();
    ck_assert_uint_eq(tally.calls, 1);
}

/* The probe at the end of an hour's window meets a stray refusal. */
TEST(a_batch_does_not_give_up_at_the_first_refusal_past_max_wait)
{
    steady_client *client = new_client(BATCH);
    submit(client, "POST", GOOD_URL, NULL, 10, &others);
    settle();
    server.stray_percent = 100;
    submit(client, "POST", GOOD_URL, NULL, 1000, &tally);
    steady_mock_advance_ms(fleet_mock(), 3600000);
    for (const size_t refusals = server.refusals; server.refusals == refusals;)
        steady_mock_advance_ms(fleet_mock(), 1000);
    server.stray_percent = 0;
    settle();
    ck_assert_uint_eq(tally.succeeded, 1000);
}

static const struct limiter shared_limits[] = {
    {.per_s = 1}, {.per_s = 20}, {.per_s = 10, .burst = 1}};

TEST_EACH(batches_that_compete_for_a_limit_lose_no_row, shared_limits)
{
    static const char *const scopes[] = {"a", "b", "c"};
    server.limiter = shared_limits[row];
    server.latency_ms = 50;
    for (size_t i = 0; i < 3; i++)
        submit(new_client(BATCH), "POST", GOOD_URL, scopes[i], 200, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 600);
}

/* A hold can double the wait so far, and testing its measurement takes a few times as long. */
TEST_ROWS(a_pause_soon_after_the_start_is_not_taken_for_a_low_limit, 2)
{
    steady_client *client = new_client(BATCH);
    submit(client, "GET", GOOD_URL, NULL, 1, &others);
    settle();
    server.stray_percent = 100;
    server.retry_after = "2";
    submit(client, "GET", GOOD_URL, NULL, row == 0 ? 30 : 1000, &tally);
    steady_mock_advance_ms(fleet_mock(), 14000);
    server.stray_percent = 0;
    settle();
    ck_assert_uint_eq(tally.succeeded, tally.calls);
    ck_assert_double_le(tally.last_end_ms, 2 * 4 * 14000);
}

static const struct {
    const char *retry_after;
    double least_ms;
    double most_ms;
} endless[] = {{"60", 600000, 4 * 600000}, {NULL, 600000, 4 * 600000}, {"601", 0, 1000}};

TEST_EACH(push_back_is_waited_out_for_max_wait_and_no_more, endless)
{
    steady_client *client = new_client(BATCH "max-wait=10m");
    submit(client, "POST", GOOD_URL, NULL, 10, &others);
    settle();
    server.stray_percent = 100;
    server.retry_after = endless[row].retry_after;
    submit(client, "POST", GOOD_URL, NULL, 1000, &tally);
    settle();
    ck_assert_uint_eq(tally.stops[STEADY_STOP_DEADLINE], 1000);
    ck_assert_double_ge(tally.last_end_ms, endless[row].least_ms);
    ck_assert_double_le(tally.last_end_ms, endless[row].most_ms);
}

static const struct {
    const char *settings;
    size_t attempts;
} refused[] = {{"", 3}, {BATCH "max-attempts=3", 3}, {BATCH "deadline=none", 1 + 10}};

TEST_EACH(only_the_budget_counts_a_batchs_refusals_unless_max_attempts_is_set, refused)
{
    server.stray_percent = 100;
    submit(new_client(refused[row].settings), "POST", GOOD_URL, NULL, 1, &tally);
    settle();
    ck_assert_uint_eq(tally.attempts, refused[row].attempts);
}

TEST(a_slow_rate_of_one_member_does_not_delay_another)
{
    submit(new_client("rate=1/h"), "GET", GOOD_URL, NULL, 1, &tally);
    settle();
    submit(new_client("rate=100/s"), "GET", GOOD_URL, NULL, 1, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 2);
    ck_assert_double_eq(server.arrivals_ms[1], 10);
}

TEST(stray_refusals_do_not_cripple_a_batch)
{
    server.stray_percent = 2;
    server.retry_after = "1";
    submit(new_client(BATCH), "POST", GOOD_URL, NULL, 10000, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 10000);
    ck_assert_double_lt(tally.last_end_ms, 15000);
}

TEST(a_known_rate_is_shared_by_a_group_and_meets_no_refusal)
{
    server.limiter = (struct limiter){.per_s = 50, .burst = 1};
    for (int i = 0; i < 4; i++)
        submit(new_client("rate=50/s"), "POST", GOOD_URL, NULL, 100, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 400);
    ck_assert_uint_eq(server.refusals, 0);
    ck_assert_double_eq_tol(tally.last_end_ms, 7981, 1);
}

TEST(calls_whose_turn_does_not_come_in_time_end_unsent)
{
    submit(new_client("rate=1/s deadline=4500ms"), "GET", GOOD_URL, NULL, 20, &tally);
    settle();
    ck_assert_uint_eq(server.requests, 5);
    ck_assert_uint_eq(tally.stops[STEADY_STOP_DEADLINE], 15);
    ck_assert_double_le(tally.last_end_ms, 4500);
}

TEST(an_announced_quota_is_kept_without_one_refusal)
{
    server.limiter.per_s = 50;
    server.announces_quota = true;
    submit(new_client(BATCH), "POST", GOOD_URL, NULL, 500, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 500);
    ck_assert_uint_eq(server.refusals, 0);
    ck_assert_double_le(tally.last_end_ms, 10000);
}

static void be_told_to_wait(const char *seconds)
{
    server.stray_percent = 100;
    server.retry_after = seconds;
    submit(new_client("max-attempts=1"), "GET", GOOD_URL, NULL, 1, &others);
    steady_mock_advance_ms(fleet_mock(), 2);
    server.stray_percent = 0;
}

TEST(one_members_push_back_holds_the_others)
{
    be_told_to_wait("5");
    submit(new_client(""), "GET", GOOD_URL, NULL, 1, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 1);
    ck_assert_double_eq_tol(server.arrivals_ms[1], 5001, 1);
}

TEST(a_hold_that_outlasts_the_deadline_ends_the_call_at_once)
{
    be_told_to_wait("20");
    submit(new_client("deadline=10s"), "POST", GOOD_URL, NULL, 3, &tally);
    settle();
    ck_assert_uint_eq(tally.stops[STEADY_STOP_DEADLINE], 3);
    ck_assert_uint_eq(tally.attempts, 0);
    ck_assert_double_eq(tally.last_end_ms, 2);
}

TEST(a_client_without_the_throttle_ignores_a_hold)
{
    be_told_to_wait("20");
    submit(new_client("throttle=false"), "GET", GOOD_URL, NULL, 1, &tally);
    settle();
    ck_assert_uint_eq(tally.succeeded, 1);
    ck_assert_double_lt(tally.last_end_ms, 4);
}
