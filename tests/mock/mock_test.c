/* The mock, used as an application's own tests would use it. */
#include "support/scarcity.h"
#include "support/test.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>

static steady_mock *mock;
static steady_client *client;
static steady_request *request;
static steady_result *result;

static void tear_down(void)
{
    steady_result_free(result);
    steady_request_free(request);
    steady_client_free(client);
    steady_mock_free(mock);
    result = NULL;
    request = NULL;
    client = NULL;
    mock = NULL;
}

static void set_up_seeded(const char *method, uint64_t seed)
{
    tear_down();
    mock = steady_mock_new(seed);
    steady_options *options = steady_options_new();
    steady_options_set_mock(options, mock);
    client = steady_client_new(options, NULL);
    steady_options_free(options);
    ck_assert_ptr_nonnull(client);
    request = steady_request_new(method, "https://api.test/orders");
}

static void set_up(const char *method)
{
    set_up_seeded(method, test_seed());
}

static steady_mock_step *add_reply(int status, const char *body)
{
    steady_mock_step *step = steady_mock_add_step(mock);
    steady_mock_step_reply(step, status, body, strlen(body));
    return step;
}

static steady_outcome send_request(void)
{
    steady_result_free(result);
    result = steady_client_send(client, request);
    return steady_result_outcome(result);
}

TEST(without_a_script_every_request_succeeds_at_once)
{
    set_up("GET");
    ck_assert_int_eq(send_request(), STEADY_SUCCEEDED);
    ck_assert_str_eq(steady_result_status_line(result), "HTTP/1.1 200");
    ck_assert_uint_eq(steady_mock_request_count(mock), 1);
    ck_assert_double_eq(steady_mock_now_ms(mock), 0);
}

TEST(steps_are_taken_in_order_and_the_last_repeats)
{
    set_up("GET");
    add_reply(404, "none");
    steady_mock_step_header(add_reply(200, "one"), "ETag", "\"1\"");
    ck_assert_int_eq(send_request(), STEADY_FAILED);
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(send_request(), STEADY_SUCCEEDED);
        ck_assert_str_eq(steady_result_body(result, NULL), "one");
        ck_assert_str_eq(steady_result_header(result, "etag"), "\"1\"");
        ck_assert_str_eq(steady_result_header(result, "Content-Length"), "3");
    }
    add_reply(200, "two");
    send_request();
    ck_assert_str_eq(steady_result_body(result, NULL), "two");
}

static const struct {
    steady_mock_failure failure;
    steady_outcome outcome;
    steady_fault fault;
    size_t requests;
} failures[] = {
    {STEADY_MOCK_REFUSE, STEADY_FAILED, STEADY_FAULT_CONNECT, 0},
    {STEADY_MOCK_LOSE_REPLY, STEADY_UNKNOWN, STEADY_FAULT_LOST, 1},
    {STEADY_MOCK_TRUNCATE, STEADY_UNKNOWN, STEADY_FAULT_TRUNCATED, 1},
    {STEADY_MOCK_HANG, STEADY_UNKNOWN, STEADY_FAULT_TIMEOUT, 1},
};

TEST_EACH(a_failure_gives_a_write_the_outcome_that_the_network_would, failures)
{
    set_up("POST");
    steady_mock_step_fail(add_reply(200, "charged"), failures[row].failure);
    ck_assert_int_eq(send_request(), failures[row].outcome);
    ck_assert_int_eq(steady_result_fault(result), failures[row].fault);
    ck_assert_uint_eq(steady_mock_request_count(mock), failures[row].requests);
}

TEST(a_slow_refusal_meets_the_connect_timeout)
{
    set_up("POST");
    steady_mock_step *step = steady_mock_add_step(mock);
    steady_mock_step_fail(step, STEADY_MOCK_REFUSE);
    steady_mock_step_delay_ms(step, INFINITY);
    ck_assert_int_eq(send_request(), STEADY_FAILED);
    ck_assert_int_eq(steady_attempt_errno(steady_result_attempt(result, 0)), ETIMEDOUT);
    ck_assert_double_eq(steady_attempt_elapsed_ms(steady_result_attempt(result, 0)), 5000);
}

static const char *const minutes[] = {"60", "Wed, 01 Jan 2025 00:01:00 GMT"};

TEST_EACH(a_wait_of_a_minute_passes_on_the_fake_clock, minutes)
{
    set_up("GET");
    steady_request_set_option(request, "deadline", "2m");
    steady_mock_step_header(add_reply(429, ""), "Retry-After", minutes[row]);
    add_reply(200, "");
    ck_assert_int_eq(send_request(), STEADY_SUCCEEDED);
    ck_assert_double_ge(steady_mock_now_ms(mock), 60000);
    ck_assert_double_le(steady_mock_now_ms(mock), 72000);
}

static const double delays_ms[][2] = {
    {0.25, 0.25}, {29999, 29999}, {-5, 0}, {NAN, 0}, {1e300, 30000}};

TEST_EACH(a_step_takes_its_delay_up_to_the_deadline, delays_ms)
{
    set_up("GET");
    steady_mock_step_delay_ms(add_reply(200, ""), delays_ms[row][0]);
    send_request();
    ck_assert_double_eq(steady_result_elapsed_ms(result), delays_ms[row][1]);
}

static const struct {
    const char *method;
    int status;
} bodiless[] = {{"HEAD", 200}, {"GET", 204}, {"GET", 304}};

TEST_EACH(a_reply_that_cannot_have_a_body_has_none, bodiless)
{
    set_up(bodiless[row].method);
    add_reply(bodiless[row].status, "ignored");
    ck_assert_int_eq(send_request(), STEADY_SUCCEEDED);
    ck_assert_str_eq(steady_result_body(result, NULL), "");
}

TEST(a_large_body_arrives_whole_or_meets_the_size_limit)
{
    static char body[100001];
    for (size_t i = 0; i + 1 < sizeof body; i++)
        body[i] = (char)('a' + test_random_below(26));
    set_up("GET");
    add_reply(200, body);
    send_request();
    ck_assert(strcmp(steady_result_body(result, NULL), body) == 0);
    steady_request_set_option(request, "max-response-size", "50k");
    send_request();
    ck_assert_int_eq(steady_result_fault(result), STEADY_FAULT_TOO_LARGE);
}

TEST(a_bad_step_fails_its_request_and_names_the_cause)
{
    set_up("POST");
    add_reply(42, "");
    steady_mock_step_header(add_reply(200, ""), "X-Note", "a\r\nb");
    steady_mock_step_fail(add_reply(200, ""), (steady_mock_failure)9);
    static const char *const causes[] = {"status 42", "X-Note", "failure 9"};
    for (size_t i = 0; i < 3; i++) {
        ck_assert_int_eq(send_request(), STEADY_FAILED);
        assert_contains(steady_result_message(result), causes[i]);
    }
    ck_assert_uint_eq(steady_mock_request_count(mock), 0);
}

static void describe_run(uint64_t seed, char text[128])
{
    set_up_seeded("PUT", seed);
    add_reply(500, "");
    send_request();
    (void)snprintf(text, 128, "%s %f", steady_result_idempotency_key(result),
                   steady_result_waited_ms(result));
}

TEST(the_seed_fixes_keys_and_jitter)
{
    char runs[3][128];
    describe_run(7, runs[0]);
    describe_run(7, runs[1]);
    describe_run(8, runs[2]);
    ck_assert_str_eq(runs[0], runs[1]);
    ck_assert_mem_ne(runs[0], runs[2], 36);
    ck_assert_str_ne(runs[0] + 36, runs[2] + 36);
}

static void echo(const steady_outgoing *outgoing, steady_mock_step *step, void *user)
{
    size_t length = 0;
    const char *body = steady_outgoing_body(outgoing, &length);
    steady_mock_step_reply(step, *(int *)user, body, length);
    steady_mock_step_header(step, "X-Target", steady_outgoing_target(outgoing));
}

TEST(a_handler_sees_the_request_and_changes_a_copy_of_the_step)
{
    int status = 201;
    set_up("POST");
    steady_request_set_body(request, "text/plain", "hello", 5);
    steady_mock_step_delay_ms(add_reply(200, "scripted"), 7);
    steady_mock_set_handler(mock, echo, &status);
    send_request();
    ck_assert_int_eq(steady_result_status(result), 201);
    ck_assert_str_eq(steady_result_body(result, NULL), "hello");
    ck_assert_str_eq(steady_result_header(result, "X-Target"), "/orders");
    ck_assert_double_eq(steady_result_elapsed_ms(result), 7);

    steady_mock_set_handler(mock, NULL, NULL);
    send_request();
    ck_assert_str_eq(steady_result_body(result, NULL), "scripted");
    ck_assert_ptr_null(steady_result_header(result, "X-Target"));
}

/* Gives one byte at a time while the count is positive, and then the count itself. */
static ptrdiff_t count_down(void *buffer, size_t size, void *user)
{
    int *left = user;
    if (*left <= 0)
        return *left;
    memset(buffer, 'x', size);
    --*left;
    return 1;
}

TEST(a_streamed_upload_is_read_to_its_end_and_may_fail)
{
    int left = 5;
    set_up("POST");
    steady_request_set_body_reader(request, NULL, -1, count_down, NULL, &left);
    ck_assert_int_eq(send_request(), STEADY_SUCCEEDED);
    ck_assert_int_eq(left, 0);
    left = -1;
    ck_assert_int_ne(send_request(), STEADY_SUCCEEDED);
    ck_assert_int_eq(steady_result_fault(result), STEADY_FAULT_LOCAL);
}

static void note_time(void *user)
{
    *(double *)user = steady_mock_now_ms(mock);
}

TEST(advancing_runs_what_falls_due_and_nothing_later)
{
    double ran_ms[3] = {-1, -1, -1};
    set_up("GET");
    for (int i = 0; i < 3; i++)
        ck_assert(steady_mock_schedule(mock, 50.0 * (i + 1), note_time, &ran_ms[i]));
    steady_mock_advance_ms(mock, 100);
    ck_assert(ran_ms[0] == 50 && ran_ms[1] == 100 && ran_ms[2] == -1);
    steady_mock_run(mock);
    ck_assert_double_eq(ran_ms[2], 150);
    ck_assert(steady_mock_schedule(mock, 1, note_time, NULL));
    tear_down();
}

static void cancel_all(void *user)
{
    steady_client_cancel_all(user);
}

TEST(a_scheduled_function_can_cancel_a_blocking_call)
{
    set_up("POST");
    steady_mock_step_delay_ms(add_reply(200, ""), 900);
    ck_assert(steady_mock_schedule(mock, 40, cancel_all, client));
    ck_assert_int_eq(send_request(), STEADY_UNKNOWN);
    ck_assert_int_eq(steady_result_stop(result), STEADY_STOP_CANCELLED);
    steady_mock_run(mock);
    ck_assert_double_eq(steady_mock_now_ms(mock), 40);
}

static void keep(const steady_result *lent, void *user)
{
    (void)user;
    result = steady_result_copy(lent);
}

TEST(running_one_client_runs_the_others)
{
    set_up("GET");
    steady_mock_step_delay_ms(add_reply(200, ""), 10);
    steady_mock_step_delay_ms(add_reply(200, ""), 20);
    steady_client *other = steady_client_new(steady_client_options(client), NULL);
    ck_assert(steady_client_submit(other, request, keep, NULL));
    steady_result_free(steady_client_send(client, request));
    ck_assert_double_eq(steady_result_elapsed_ms(result), 10);
    steady_client_free(other);
}

TEST(a_mock_lives_on_while_a_client_uses_it)
{
    set_up("GET");
    add_reply(200, "still here");
    steady_mock_free(mock);
    mock = NULL;
    send_request();
    ck_assert_str_eq(steady_result_body(result, NULL), "still here");
    tear_down();
}

static steady_work_status work_for_a_while(steady_work *work, void *user)
{
    (void)work;
    (void)user;
    steady_mock_advance_ms(mock, 20000);
    return STEADY_WORK_RETRY;
}

TEST(a_work_function_can_spend_fake_time)
{
    set_up("GET");
    steady_request_free(request);
    request = steady_request_new_work("slow", work_for_a_while, NULL);
    send_request();
    ck_assert_int_eq(steady_result_stop(result), STEADY_STOP_DEADLINE);
    ck_assert_uint_eq(steady_result_attempt_count(result), 2);
}

static steady_waker *waker;

static void *wake_from_afar(void *unused)
{
    steady_waker_wake(waker);
    return unused;
}

static void woken(void *user)
{
    note_time(user);
    steady_waker_expect(waker, false);
}

TEST(the_clock_stands_still_for_an_expected_wake_up)
{
    double woken_ms = -1;
    double later_ms = -1;
    set_up("GET");
    waker = steady_waker_new(client, woken, &woken_ms);
    steady_waker_expect(waker, true);
    ck_assert(steady_mock_schedule(mock, 1, note_time, &later_ms));
    for (int i = 0; i < 3; i++)
        steady_client_run_once(client, 1);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, wake_from_afar, NULL), 0);
    steady_mock_run(mock);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    ck_assert(woken_ms == 0 && later_ms == 1);
    steady_waker_free(waker);
}

TEST(without_memory_a_script_gives_its_whole_reply_or_says_so)
{
    bool ran_short = true;
    for (long allocation = 1; ran_short; allocation++) {
        set_up("GET");
        steady_request_set_option(request, "max-attempts", "1");
        allocation_countdown = allocation;
        steady_mock_free(steady_mock_new(1));
        double ran_ms = -1;
        const bool is_scheduled = steady_mock_schedule(mock, 1, note_time, &ran_ms);
        steady_mock_step *step = add_reply(201, "made");
        steady_mock_step_header(step, "Location", "/orders/1");
        steady_mock_step_delay_ms(step, 5);
        const steady_outcome outcome = send_request();
        ran_short = allocation_countdown <= 0;
        allocation_countdown = 0;

        steady_mock_run(mock);
        ck_assert(is_scheduled == (ran_ms > 0));
        if (outcome == STEADY_SUCCEEDED) {
            ck_assert_str_eq(steady_result_body(result, NULL), "made");
            ck_assert_str_eq(steady_result_header(result, "Location"), "/orders/1");
        } else {
            ck_assert(ran_short);
            ck_assert_int_eq(steady_result_fault(result), STEADY_FAULT_NO_MEMORY);
        }
    }
}

TEST(each_origin_has_a_script_of_its_own)
{
    set_up("GET");
    steady_mock_step_origin(add_reply(200, "b1"), "https://B.test:443/any");
    add_reply(200, "other");
    steady_mock_step_origin(add_reply(200, "b2"), "https://b.test");
    static const char *const turns[][2] = {{"https://a.test/", "other"},
                                           {"https://b.test/x", "b1"},
                                           {"http://b.test/", "other"},
                                           {"https://b.test/y", "b2"},
                                           {"https://b.test/z", "b2"}};
    for (size_t i = 0; i < sizeof turns / sizeof *turns; i++) {
        steady_request_set_url(request, turns[i][0]);
        ck_assert_int_eq(send_request(), STEADY_SUCCEEDED);
        ck_assert_str_eq(steady_result_body(result, NULL), turns[i][1]);
    }
}

TEST(a_step_tied_to_a_bad_url_says_so)
{
    set_up("GET");
    steady_mock_step_origin(add_reply(200, ""), "b.test");
    ck_assert_int_eq(send_request(), STEADY_FAILED);
    assert_contains(steady_result_message(result), "b.test");
}

static bool note_piece(const void *bytes, size_t length, void *user)
{
    char *notes = user;
    (void)sprintf(notes + strlen(notes), "%.*s@%.0f ", (int)length, (const char *)bytes,
                  steady_mock_now_ms(mock));
    return true;
}

static const struct {
    bool fails;
    steady_mock_failure failure;
    steady_fault fault;
} stream_ends[] = {{false, 0, STEADY_FAULT_NONE},
                   {true, STEADY_MOCK_TRUNCATE, STEADY_FAULT_TRUNCATED},
                   {true, STEADY_MOCK_HANG, STEADY_FAULT_TIMEOUT}};

TEST_EACH(a_stream_comes_in_timed_pieces_and_then_ends_breaks_or_hangs, stream_ends)
{
    set_up("POST");
    char notes[64] = "";
    steady_request_set_output(request, note_piece, notes);
    steady_mock_step *step = add_reply(200, "a");
    steady_mock_step_delay_ms(step, 5);
    steady_mock_step_piece(step, 100, "bb", 2);
    steady_mock_step_piece(step, 1000, "c", 1);
    if (stream_ends[row].fails)
        steady_mock_step_fail(step, stream_ends[row].failure);
    send_request();
    ck_assert_str_eq(notes, "a@5 bb@105 c@1105 ");
    ck_assert_int_eq(steady_result_fault(result), stream_ends[row].fault);
}

TEST(the_first_byte_is_timed_from_the_attempts_start_across_redirects)
{
    set_up("GET");
    steady_request_set_option(request, "follow-redirects", "true");
    steady_mock_step *step = add_reply(302, "");
    steady_mock_step_header(step, "Location", "/next");
    steady_mock_step_delay_ms(step, 30);
    step = add_reply(200, "a");
    steady_mock_step_delay_ms(step, 40);
    steady_mock_step_piece(step, 500, "b", 1);
    send_request();
    ck_assert_double_eq(steady_attempt_first_byte_ms(steady_result_attempt(result, 0)), 70);
    ck_assert_double_eq(steady_attempt_elapsed_ms(steady_result_attempt(result, 0)), 570);
}
