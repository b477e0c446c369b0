/* Several endpoints of one service, over the mock. */
#include "telemetry/event.h"
#include "transport/trial.h"

#include <stdio.h>
#include <string.h>

#define THREE "endpoints=http://a.test/v1,http://b.test/v1/,http://c.test "

static steady_mock *mock;

/* What each endpoint does: a status, or R to refuse, L to lose the reply and H to hang. */
static struct {
    int act;
    const char *retry_after;
    double delay_ms;
    size_t requests;
} hosts[3];
static char visits[32];
static char last_url[100];

static void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)user;
    const char *url = steady_outgoing_url(request);
    const size_t host = (size_t)(url[strlen("http://")] - 'a');
    ck_assert_pstr_eq(steady_headers_get(steady_outgoing_headers(request), "Authorization"),
                      "Bearer hush");
    (void)snprintf(last_url, sizeof last_url, "%s", url);
    if (strlen(visits) + 1 < sizeof visits)
        visits[strlen(visits)] = (char)('a' + host);
    hosts[host].requests++;
    const int act = hosts[host].act;
    steady_mock_step_delay_ms(step, hosts[host].delay_ms);
    if (hosts[host].retry_after)
        steady_mock_step_header(step, "Retry-After", hosts[host].retry_after);
    if (act >= 200)
        steady_mock_step_reply(step, act, NULL, 0);
    else if (act == 'R')
        steady_mock_step_fail(step, STEADY_MOCK_REFUSE);
    else
        steady_mock_step_fail(step, act == 'L' ? STEADY_MOCK_LOSE_REPLY : STEADY_MOCK_HANG);
}

static struct trial begin(const char *options, const char *method, const int acts[3])
{
    steady_options *set = trial_options(options);
    mock = steady_mock_new(test_seed());
    steady_mock_set_handler(mock, serve, NULL);
    steady_options_set(set, "bearer", "hush");
    steady_options_set_mock(set, mock);
    steady_mock_free(mock);
    for (size_t i = 0; i < 3; i++)
        hosts[i].act = acts[i];
    return (struct trial){.client = trial_client(set),
                          .request = steady_request_new(method, "/pay")};
}

static const struct {
    const char *options;
    const char *method;
    int acts[3];
    const char *visits;
    const char *ending;
} stories[] = {
    {THREE, "POST", {200, 200, 200}, "a", "succeeded *"},
    {THREE, "POST", {'R', 429, 200}, "abc", "succeeded *"},
    {THREE, "GET", {503, 'L', 200}, "abc", "succeeded *"},
    {THREE, "PUT", {'L', 200, 200}, "ab", "succeeded *"},
    {THREE, "GET", {'H', 200, 200}, "ab", "succeeded *"},
    {THREE "max-attempts=5", "GET", {503, 503, 503}, "abcab", "failed attempts *"},
    {THREE, "POST", {'L', 200, 200}, "a", "unknown unsafe *"},
    {THREE "server-dedupes=true", "POST", {'L', 200, 200}, "aaa", "unknown attempts *"},
    {THREE "server-dedupes=true", "POST", {'R', 504, 200}, "abb", "unknown attempts *"},
    {THREE "server-dedupes=true", "POST", {'H', 200, 200}, "aa", "unknown deadline *"},
    {THREE "server-dedupes=true endpoints-share-keys=true",
     "POST",
     {'L', 200, 200},
     "ab",
     "succeeded *"},
    {THREE "endpoints-share-keys=true", "POST", {'L', 200, 200}, "a", "unknown unsafe *"},
};

TEST_EACH(a_call_moves_on_unless_only_its_endpoint_knows_its_key, stories)
{
    struct trial trial = begin(stories[row].options, stories[row].method, stories[row].acts);
    trial_send(&trial);
    assert_ended(&trial, stories[row].ending);
    ck_assert_str_eq(visits, stories[row].visits);
    trial_end(&trial);
}

TEST(a_key_protects_only_if_it_does_at_every_endpoint)
{
    struct trial trial = begin(THREE "endpoints-share-keys=true", "POST", (int[]){'L', 200, 200});
    steady_request_set_option(trial.request, "dedupe-endpoints", "POST /v1/pay");
    trial_send(&trial);
    assert_ended(&trial, "unknown unsafe lost 1");
    trial_end(&trial);
}

TEST(a_hint_binds_only_the_endpoint_that_gave_it)
{
    struct trial trial =
        begin(THREE "max-attempts=4 throttle=false", "GET", (int[]){503, 503, 503});
    hosts[0].retry_after = "120";
    trial_send(&trial);
    ck_assert_str_eq(visits, "abcb");
    ck_assert_double_lt(steady_mock_now_ms(mock), 1000);
    trial_end(&trial);
}

TEST(when_every_endpoint_gives_a_hint_the_call_waits)
{
    struct trial trial =
        begin(THREE "max-attempts=4 throttle=false", "GET", (int[]){429, 429, 429});
    hosts[0].retry_after = hosts[1].retry_after = "120";
    hosts[2].retry_after = "5";
    trial_send(&trial);
    ck_assert_str_eq(visits, "abcc");
    ck_assert_double_ge(steady_mock_now_ms(mock), 5000);
    trial_end(&trial);
}

TEST(the_call_waits_for_the_endpoints_that_asked_for_least)
{
    struct trial trial =
        begin(THREE "max-attempts=4 throttle=false", "GET", (int[]){429, 429, 429});
    hosts[0].retry_after = hosts[1].retry_after = "5";
    hosts[2].retry_after = "120";
    trial_send(&trial);
    ck_assert_str_eq(visits, "abca");
    ck_assert_double_ge(steady_mock_now_ms(mock), 5000);
    trial_end(&trial);
}

static void note_end(const steady_event *event, void *ends)
{
    if (steady_event_kind(event) == STEADY_EVENT_ATTEMPT_ENDED)
        ((char *)ends)[strlen(ends)] = event->origin[strlen("http://")];
}

TEST(an_attempt_that_outlasts_its_hedge_keeps_its_own_endpoint)
{
    struct trial trial = begin("endpoints=http://a.test,http://b.test hedge=10ms throttle=false",
                               "GET", (int[]){429, 503, 0});
    hosts[0].delay_ms = 50;
    hosts[0].retry_after = "5";
    char ends[8] = "";
    steady_options *options = steady_options_new();
    steady_options_set_event_callback(options, note_end, ends);
    steady_request_set_options(trial.request, options);
    steady_options_free(options);
    trial_send(&trial);
    ck_assert_str_eq(visits, "abb");
    ck_assert_str_eq(ends, "bab");
    trial_end(&trial);
}

static void send_for(struct trial *trial, int seconds)
{
    for (int i = 0; i < 100 * seconds; i++) {
        trial_send(trial);
        assert_ended(trial, "succeeded *");
        steady_mock_advance_ms(mock, 10);
    }
}

TEST(an_endpoint_that_keeps_failing_is_passed_over_until_a_probe_succeeds)
{
    struct trial trial = begin(THREE, "GET", (int[]){503, 200, 200});
    send_for(&trial, 10);
    /* Three find it out, and then one a second at most. */
    ck_assert_uint_le(hosts[0].requests, 3 + (size_t)steady_mock_now_ms(mock) / 1000);
    hosts[0].act = 200;
    send_for(&trial, 10);
    trial_send(&trial);
    ck_assert_str_eq(last_url, "http://a.test/v1/pay");
    ck_assert_uint_eq(hosts[2].requests, 0);
    trial_end(&trial);
}

TEST(the_endpoints_share_one_budget)
{
    struct trial trial = begin(THREE "breaker=false", "GET", (int[]){503, 503, 503});
    for (int i = 0; i < 100; i++)
        trial_send(&trial);
    ck_assert_uint_le(steady_mock_request_count(mock), 100 + 10 + 10);
    ck_assert_uint_ge(steady_mock_request_count(mock), 100 + 10 + 9);
    trial_end(&trial);
}

static size_t late_calls;

static void count_late(const steady_result *result, void *user)
{
    (void)user;
    ck_assert_int_eq(steady_result_outcome(result), STEADY_SUCCEEDED);
    late_calls += steady_result_elapsed_ms(result) > 1000;
}

static const struct {
    const char *options;
    int act;
    size_t most_late;
} outages[] = {
    {THREE, 'R', 0},
    {THREE "balance=least-busy", 'R', 0},
    {THREE "balance=least-busy", 'H', 30000 / 100},
};

TEST_EACH(no_call_is_lost_when_an_endpoint_dies_under_load, outages)
{
    struct trial trial = begin(outages[row].options, "GET", (int[]){200, 200, 200});
    hosts[0].delay_ms = hosts[1].delay_ms = hosts[2].delay_ms = 3;
    for (int ms = 0; ms < 15000; ms++) {
        hosts[0].act = ms < 1000 ? 200 : outages[row].act;
        steady_client_submit(trial.client, trial.request, count_late, NULL);
        steady_client_submit(trial.client, trial.request, count_late, NULL);
        steady_mock_advance_ms(mock, 1);
    }
    steady_client_run(trial.client);
    ck_assert_uint_le(late_calls, outages[row].most_late);
    trial_end(&trial);
}

TEST(a_batch_finishes_though_its_first_endpoint_hangs)
{
    struct trial trial =
        begin(THREE "deadline-includes-queue=false wait-for-ready=true concurrency=auto", "GET",
              (int[]){'H', 200, 200});
    for (int i = 0; i < 1000; i++)
        steady_client_submit(trial.client, trial.request, count_late, NULL);
    steady_client_run(trial.client);
    ck_assert_uint_le(hosts[0].requests, 10);
    trial_end(&trial);
}

TEST(least_busy_spreads_calls_that_come_one_at_a_time)
{
    struct trial trial = begin(THREE "balance=least-busy", "GET", (int[]){200, 200, 200});
    trial_submit(&trial);
    for (int i = 0; i < 5; i++)
        trial_send(&trial);
    ck_assert(hosts[0].requests > 0 && hosts[1].requests > 0 && hosts[2].requests > 0);
    trial_end(&trial);
}

TEST(a_replay_needs_the_url_that_it_first_went_to)
{
    struct trial trial = begin(THREE "max-attempts=2", "POST", (int[]){'R', 'L', 200});
    steady_request_set_idempotency_key(trial.request, "order-7");
    trial_send(&trial);
    char url[100];
    (void)snprintf(url, sizeof url, "%s", steady_result_url(trial.result));
    hosts[0].act = hosts[1].act = 200;
    steady_request_set_replay(trial.request, 0);
    trial_send(&trial);
    assert_ended(&trial, "unknown permanent invalid 0");
    assert_contains(steady_result_message(trial.result), "steady_result_url");
    steady_request_set_url(trial.request, url);
    trial_send(&trial);
    assert_succeeded(&trial);
    ck_assert_str_eq(visits, "abb");
    trial_end(&trial);
}

TEST(a_requests_own_base_url_keeps_the_credentials_at_any_endpoint)
{
    struct trial trial = begin(THREE, "GET", (int[]){200, 200, 200});
    steady_request_set_option(trial.request, "base-url", "http://c.test/other");
    trial_send(&trial);
    ck_assert_str_eq(last_url, "http://c.test/other/pay");
    trial_end(&trial);
}

static const char *const mistakes[][2] = {
    {"endpoints=,", "from 1 to 32"},
    {"endpoints=http://a.test,b.test", "b.test"},
    {"endpoints=http://a.test base-url=http://b.test", "exclude each other"},
    {"endpoints=https://api.stripe.com,https://proxy.test", "different profiles"},
};

TEST_EACH(a_bad_list_is_refused_by_name, mistakes)
{
    steady_options *options = trial_options(mistakes[row][0]);
    steady_error *error = NULL;
    ck_assert_ptr_null(steady_client_new(options, &error));
    assert_contains(steady_error_message(error), mistakes[row][1]);
    steady_error_free(error);
    steady_options_free(options);
}
