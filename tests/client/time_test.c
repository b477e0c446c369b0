/* Deadlines that stand still, idle time-outs, second attempts and going on, over the mock. */
#include "transport/trial.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

static steady_mock *mock;
static char output[64];
static size_t output_length;

static struct trial begin(const char *options, const char *method)
{
    steady_options *set = trial_options(options);
    mock = steady_mock_new(test_seed());
    steady_options_set_mock(set, mock);
    steady_mock_free(mock);
    return (struct trial){.client = trial_client(set),
                          .request = steady_request_new(method, "http://shop.test/")};
}

static steady_mock_step *answer(int status, double delay_ms, const char *body)
{
    steady_mock_step *step = steady_mock_add_step(mock);
    steady_mock_step_reply(step, status, body, strlen(body));
    steady_mock_step_delay_ms(step, delay_ms);
    return step;
}

static void hang(void)
{
    steady_mock_step_fail(steady_mock_add_step(mock), STEADY_MOCK_HANG);
}

static steady_mock_step *drip(int pieces, double every_ms)
{
    steady_mock_step *step = steady_mock_add_step(mock);
    for (int i = 0; i < pieces; i++)
        steady_mock_step_piece(step, every_ms, "x", 1);
    return step;
}

static bool take(const void *bytes, size_t length, void *user)
{
    (void)user;
    ck_assert_uint_lt(output_length + length, sizeof output);
    memcpy(output + output_length, bytes, length);
    output_length += length;
    output[output_length] = '\0';
    return true;
}

static bool discard(void *user)
{
    (void)user;
    output_length = 0;
    return true;
}

/* Sends, and checks "OUTCOME STOP after ATTEMPTS at SECONDS". */
static void expect(struct trial *trial, const char *ending)
{
    trial_send(trial);
    const steady_result *result = trial->result;
    char text[100];
    (void)snprintf(text, sizeof text, "%s %s after %zu at %d",
                   steady_outcome_name(steady_result_outcome(result)),
                   steady_stop_name(steady_result_stop(result)),
                   steady_result_attempt_count(result),
                   (int)steady_result_elapsed_ms(result) / 1000);
    ck_assert_str_eq(text, ending);
}

static const struct {
    const char *options;
    bool is_streamed;
    const char *ending;
} drips[] = {
    {"", true, "succeeded done after 1 at 300"},
    {"", false, "failed deadline after 1 at 30"},
    {"deadline=30s", true, "failed deadline after 1 at 30"},
    {"deadline=none", false, "succeeded done after 1 at 300"},
    {"deadline-includes-bodies=false", false, "succeeded done after 1 at 300"},
    {"attempt-timeout=45s", true, "failed unsafe after 1 at 45"},
};

TEST_EACH(only_an_auto_deadline_stands_still_while_a_body_moves, drips)
{
    struct trial trial = begin(drips[row].options, "GET");
    drip(15, 20000);
    if (drips[row].is_streamed)
        steady_request_set_output(trial.request, take, NULL);
    expect(&trial, drips[row].ending);
    trial_end(&trial);
}

TEST(a_requests_own_deadline_never_stands_still)
{
    struct trial trial = begin("", "GET");
    drip(15, 20000);
    steady_request_set_output(trial.request, take, NULL);
    steady_request_set_deadline(trial.request, steady_deadline_after_ms(trial.client, 50000));
    expect(&trial, "failed deadline after 1 at 50");
    ck_assert_int_eq(steady_result_status(trial.result), 200);
    trial_end(&trial);
}

TEST(a_body_that_stands_still_is_tried_again_into_an_output_that_rewinds)
{
    struct trial trial = begin("", "GET");
    steady_mock_step_fail(drip(2, 20000), STEADY_MOCK_HANG);
    answer(200, 0, "whole");
    steady_request_set_output(trial.request, take, NULL);
    steady_request_set_output_rewind(trial.request, discard);
    expect(&trial, "succeeded done after 2 at 70");
    assert_contains(steady_attempt_detail(steady_result_attempt(trial.result, 0)), "idle-timeout");
    ck_assert_str_eq(output, "whole");
    trial_end(&trial);
}

static void serve_two_bytes(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    static const char file[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";
    const bool ignores_ranges = user != NULL;
    const size_t first = ignores_ranges ? 0 : output_length;
    char range[40];
    (void)snprintf(range, sizeof range, "bytes %zu-39/40", first);
    ck_assert(!output_length == !steady_headers_get(steady_outgoing_headers(request), "Range"));
    steady_mock_step_reply(step, first ? 206 : 200, NULL, 0);
    steady_mock_step_header(step, "ETag", "\"1\"");
    steady_mock_step_header(step, "Content-Range", range);
    steady_mock_step_piece(step, 10000, file + first, 2);
    if (first < 38)
        steady_mock_step_fail(step, STEADY_MOCK_TRUNCATE);
}

TEST(going_on_with_a_download_spends_neither_attempts_nor_budget)
{
    struct trial trial = begin("budget-reserve=0 base-delay=0", "GET");
    steady_mock_set_handler(mock, serve_two_bytes, NULL);
    steady_request_set_output(trial.request, take, NULL);
    expect(&trial, "succeeded done after 20 at 200");
    ck_assert_str_eq(output, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN");
    trial_end(&trial);
}

static bool keep_version(const steady_head *head, void *version)
{
    return steady_head_version(head, version, 64) > 0;
}

TEST(a_later_call_goes_on_from_a_stored_version_or_fails_without_a_rewind)
{
    char version[64];
    struct trial trial = begin("base-delay=0", "GET");
    steady_mock_step_header(answer(200, 0, "ab"), "ETag", "\"0\"");
    steady_mock_step *rest = answer(206, 0, "b");
    steady_mock_step_header(rest, "ETag", "\"0\"");
    steady_mock_step_header(rest, "Content-Range", "bytes 1-1/2");
    steady_mock_step_header(answer(200, 0, "cd"), "ETag", "\"1\"");
    steady_request *first = steady_request_copy(trial.request);
    steady_request_set_head_callback(first, keep_version, version);
    steady_result_free(steady_client_send(trial.client, first));
    steady_request_free(first);

    steady_request_set_output(trial.request, take, NULL);
    steady_request_set_resume(trial.request, 1, version);
    steady_result *same = steady_client_send(trial.client, trial.request);
    ck_assert_int_eq(steady_result_outcome(same), STEADY_SUCCEEDED);
    steady_result_free(same);
    expect(&trial, "failed unsafe after 1 at 0");
    ck_assert_str_eq(output, "b");
    trial_end(&trial);
}

TEST(a_download_that_gets_no_further_runs_out_of_attempts)
{
    struct trial trial = begin("base-delay=0", "GET");
    steady_mock_set_handler(mock, serve_two_bytes, &trial);
    steady_request_set_output(trial.request, take, NULL);
    expect(&trial, "failed attempts after 4 at 40");
    trial_end(&trial);
}

static const struct {
    const char *options;
    const char *method;
    const char *ending;
} silences[] = {
    {"", "GET", "succeeded done after 2 at 10"},
    {"deadline=6s", "PUT", "succeeded done after 2 at 2"},
    {"server-dedupes=true", "POST", "succeeded done after 2 at 10"},
    {"", "POST", "unknown deadline after 1 at 30"},
    {"idempotent=false", "PUT", "unknown deadline after 1 at 30"},
    {"server-dedupes=true key-retention=5s", "POST", "unknown deadline after 1 at 30"},
    {"budget-reserve=0", "GET", "failed deadline after 1 at 30"},
    {"max-attempts=1", "GET", "failed deadline after 1 at 30"},
};

TEST_EACH(a_silent_attempt_gets_a_second_if_that_is_safe_and_affordable, silences)
{
    struct trial trial = begin(silences[row].options, silences[row].method);
    hang();
    answer(200, 0, "");
    expect(&trial, silences[row].ending);
    trial_end(&trial);
}

static const struct {
    const char *options;
    int status;
    const char *hint, *ending;
} setbacks[] = {
    {"", 503, NULL, "succeeded done after 3 at 20"},
    {"", 429, NULL, "succeeded done after 3 at 20"},
    {"throttle=false", 429, "15", "succeeded done after 3 at 25"},
    {"", 400, NULL, "unknown deadline after 2 at 30"},
    {"max-attempts=2", 503, NULL, "unknown deadline after 2 at 30"},
    {"budget-reserve=1", 503, NULL, "unknown deadline after 2 at 30"},
    {"key-retention=15s", 503, NULL, "unknown deadline after 2 at 30"},
};

TEST_EACH(a_second_attempt_that_fails_is_replaced_while_the_first_stays_silent, setbacks)
{
    char options[64];
    (void)snprintf(options, sizeof options, "server-dedupes=true %s", setbacks[row].options);
    struct trial trial = begin(options, "POST");
    hang();
    steady_mock_step *setback = answer(setbacks[row].status, 0, "");
    if (setbacks[row].hint)
        steady_mock_step_header(setback, "Retry-After", setbacks[row].hint);
    answer(200, 0, "");
    expect(&trial, setbacks[row].ending);
    trial_end(&trial);
}

static const struct {
    int status;
    const char *ending;
} refusals[] = {
    {409, "succeeded done after 2 at 25"},
    {400, "succeeded done after 2 at 25"},
    {429, "succeeded done after 3 at 25"},
    {503, "succeeded done after 3 at 25"},
};

TEST_EACH(a_slow_write_is_waited_for_whatever_its_second_attempt_meets, refusals)
{
    struct trial trial = begin("server-dedupes=true", "POST");
    answer(201, 25000, "paid");
    answer(refusals[row].status, 0, "no");
    expect(&trial, refusals[row].ending);
    ck_assert_str_eq(steady_result_body(trial.result, NULL), "paid");
    trial_end(&trial);
}

TEST(a_permanent_answer_to_one_of_two_attempts_ends_the_retries)
{
    struct trial trial = begin("", "PUT");
    answer(503, 12000, "");
    answer(400, 0, "");
    expect(&trial, "unknown permanent after 2 at 12");
    trial_end(&trial);
}

TEST(a_decline_settles_both_attempts)
{
    struct trial trial = begin("profile=stripe", "POST");
    hang();
    answer(402, 0, "{\"error\":{\"type\":\"card_error\"}}");
    expect(&trial, "failed permanent after 2 at 10");
    trial_end(&trial);
}

TEST(an_origin_that_is_always_slow_gets_no_second_attempts)
{
    struct trial trial = begin("budget-reserve=100", "GET");
    answer(200, 15000, "");
    for (int i = 0; i < 20; i++)
        steady_result_free(steady_client_send(trial.client, trial.request));
    expect(&trial, "succeeded done after 1 at 15");
    trial_end(&trial);
}

TEST(of_two_attempts_only_one_writes_to_the_output)
{
    struct trial trial = begin("", "GET");
    answer(200, 12000, "first");
    drip(3, 1000);
    steady_request_set_output(trial.request, take, NULL);
    expect(&trial, "succeeded done after 2 at 13");
    ck_assert_str_eq(output, "xxx");
    trial_end(&trial);
}

TEST(the_longer_hint_of_two_attempts_is_kept)
{
    struct trial trial = begin("deadline=60s throttle=false", "GET");
    steady_mock_step_header(answer(503, 22000, ""), "Retry-After", "1");
    steady_mock_step_header(answer(503, 0, ""), "Retry-After", "15");
    answer(200, 0, "");
    trial_send(&trial);
    ck_assert_double_ge(steady_attempt_started_ms(steady_result_attempt(trial.result, 2)), 35000);
    trial_end(&trial);
}

TEST(a_deadline_per_attempt_starts_anew_and_counts_no_wait)
{
    struct trial trial = begin("deadline-per-attempt=true max-attempts=4 base-delay=40s "
                               "max-delay=40s jitter=none",
                               "GET");
    hang();
    hang();
    answer(503, 0, "");
    answer(200, 0, "");
    expect(&trial, "succeeded done after 4 at 110");
    trial_end(&trial);
}

TEST(no_retry_follows_an_attempt_that_ends_after_retry_max_time)
{
    struct trial trial =
        begin("retry-max-time=5s max-attempts=9 base-delay=0 breaker=false", "GET");
    answer(503, 2000, "");
    expect(&trial, "failed deadline after 3 at 6");
    assert_contains(steady_result_message(trial.result), "retry-max-time");
    trial_end(&trial);
}

TEST(the_message_gives_the_deadline_and_the_way_out)
{
    struct trial trial = begin("", "POST");
    hang();
    trial_send(&trial);
    assert_contains(steady_result_message(trial.result),
                    "(30 s); for later calls, allow more with the deadline option, or -m");
    trial_end(&trial);
}

TEST(a_rule_sees_the_body_of_a_reply_that_is_streamed)
{
    struct trial trial = begin("profile=adyen", "POST");
    answer(200, 0, "{\"resultCode\":\"Refused\"}");
    steady_request_set_output(trial.request, take, NULL);
    expect(&trial, "failed permanent after 1 at 0");
    ck_assert_str_eq(steady_result_body(trial.result, NULL), "");
    trial_end(&trial);
}

static bool note_head(const steady_head *head, void *user)
{
    char line[40];
    const int length = snprintf(line, sizeof line, "%d %zu %s;", steady_head_status(head),
                                steady_head_redirects(head), strrchr(steady_head_url(head), '/'));
    assert_contains(steady_head_status_line(head), "HTTP/1.1");
    return take(line, (size_t)length, user) && !steady_headers_get(steady_head_headers(head), "No");
}

TEST(the_head_callback_sees_each_hop_before_the_body_and_can_refuse)
{
    struct trial trial = begin("follow-redirects=true", "GET");
    steady_mock_step_header(answer(302, 0, "moved"), "Location", "/new");
    answer(200, 0, "body");
    steady_mock_step_header(answer(200, 0, "more"), "No", "1");
    steady_request_set_head_callback(trial.request, note_head, NULL);
    steady_request_set_output(trial.request, take, NULL);
    steady_result_free(steady_client_send(trial.client, trial.request));
    expect(&trial, "failed permanent after 1 at 0");
    ck_assert_str_eq(output, "302 0 /;200 1 /new;body200 0 /;");
    trial_end(&trial);
}

static void stall_once(steady_hold *hold, void *has_stalled)
{
    if (!*(bool *)has_stalled)
        steady_mock_advance_ms(mock, 100000);
    *(bool *)has_stalled = true;
    steady_hold_release(hold);
}

static const struct {
    const char *options;
    const char *ending;
} stalls[] = {
    {"deadline-includes-queue=false deadline=3s", "succeeded done after 1 at 100"},
    {"deadline=3s", "failed deadline after 1 at 100"},
};

TEST_EACH(our_own_stall_does_not_cost_an_unsent_call_that_is_in_no_hurry, stalls)
{
    struct trial trial = begin(stalls[row].options, "POST");
    bool has_stalled = false;
    steady_request_set_hold(trial.request, stall_once, &has_stalled);
    answer(200, 0, "");
    expect(&trial, stalls[row].ending);
    trial_end(&trial);
}

static void hang_and_stall(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)request, (void)user;
    steady_mock_step_fail(step, STEADY_MOCK_HANG);
    steady_mock_advance_ms(mock, 100000);
}

TEST(our_own_stall_opens_no_circuit)
{
    struct trial trial = begin("deadline=2s wait-for-ready=true", "POST");
    steady_mock_set_handler(mock, hang_and_stall, NULL);
    for (int i = 0; i < 25; i++)
        steady_result_free(steady_client_send(trial.client, trial.request));
    ck_assert_uint_eq(steady_mock_request_count(mock), 25);
    json_t *status = steady_group_status(steady_client_group(trial.client));
    char *text = steady_json_dump(status, NULL);
    assert_contains(text, "\"openings\":0");
    steady_free(text);
    json_decref(status);
    trial_end(&trial);
}
