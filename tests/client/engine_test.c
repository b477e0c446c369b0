/* The engine's own rules: nesting, limits, refunds and copies, over the mock. */
#include "transport/trial.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define URL "http://shop.test/"

static steady_mock *mock;

/* A trial whose server gives this status to every request. The options are freed. */
static struct trial begin_with(steady_options *options, const char *method, int status)
{
    mock = steady_mock_new(test_seed());
    steady_mock_step_reply(steady_mock_add_step(mock), status, "{\"error\":\"no\"}", 14);
    steady_options_set_mock(options, mock);
    steady_mock_free(mock);
    return (struct trial){.client = trial_client(options),
                          .request = steady_request_new(method, URL)};
}

static struct trial begin(const char *options, const char *method, int status)
{
    return begin_with(trial_options(options), method, status);
}

static void send_from_event(const steady_event *event, void *user)
{
    (void)event;
    struct trial *trial = user;
    steady_result *result = steady_client_send(trial->client, trial->request);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    assert_contains(steady_result_message(result), "submit it instead");
    steady_result_free(result);
    trial->completions++;
}

TEST(a_blocking_call_from_an_event_is_refused_unsent)
{
    struct trial trial = {0};
    steady_options *options = trial_options("");
    steady_options_set_event_callback(options, send_from_event, &trial);
    trial = begin_with(options, "POST", 200);
    trial_send(&trial);
    assert_succeeded(&trial);
    ck_assert_uint_eq(trial.completions, 3);
    ck_assert_uint_eq(steady_mock_request_count(mock), 1);
    trial_end(&trial);
}

static void free_client(void *user)
{
    struct trial *trial = user;
    steady_client_free(trial->client);
    ck_assert(!steady_client_submit(trial->client, trial->request, NULL, NULL));
    steady_result *refused = steady_client_send(trial->client, trial->request);
    assert_contains(steady_result_message(refused), "being freed");
    steady_result_free(refused);
    trial->client = NULL;
}

static void send_from_completion(const steady_result *result, void *user)
{
    (void)result;
    steady_mock_step_fail(steady_mock_add_step(mock), STEADY_MOCK_HANG);
    steady_mock_schedule(mock, 100, free_client, user);
    trial_send(user);
}

TEST(freeing_the_client_under_a_nested_blocking_call_leaves_it_unknown)
{
    struct trial trial = begin("", "POST", 200);
    steady_client_submit(trial.client, trial.request, send_from_completion, &trial);
    steady_client_run(trial.client);
    assert_ended(&trial, "unknown cancelled cancelled 1");
    trial_end(&trial);
}

TEST(max_calls_refuses_unsent_until_a_call_completes)
{
    struct trial trial = begin("max-calls=2", "POST", 200);
    trial_submit(&trial);
    trial_submit(&trial);
    ck_assert(!steady_client_submit(trial.client, trial.request, NULL, NULL));
    trial_send(&trial);
    assert_ended(&trial, "failed permanent local 0");
    assert_contains(steady_result_message(trial.result), "max-calls");
    steady_client_run(trial.client);
    trial_send(&trial);
    assert_succeeded(&trial);
    ck_assert_uint_eq(trial.completions, 2);
    ck_assert_uint_eq(steady_mock_request_count(mock), 3);
    trial_end(&trial);
}

TEST(a_retry_that_is_cancelled_in_its_wait_is_refunded)
{
    struct trial trial =
        begin("budget-reserve=1 budget-ratio=0 jitter=none base-delay=1s", "GET", 503);
    trial_submit(&trial);
    steady_mock_advance_ms(mock, 500);
    steady_client_cancel_all(trial.client);
    steady_client_run(trial.client);
    assert_ended(&trial, "failed cancelled * 1");
    trial_send(&trial);
    assert_ended(&trial, "failed budget * 2");
    trial_send(&trial);
    assert_ended(&trial, "failed budget * 1");
    trial_end(&trial);
}

TEST(a_report_is_the_same_as_text_and_as_an_object)
{
    struct trial trial = begin("max-attempts=3", "PUT", 503);
    trial_send(&trial);
    json_t *report = steady_result_report(trial.result);
    char *dumped = steady_json_dump(report, NULL);
    char *text = steady_result_report_text(trial.result);
    ck_assert_str_eq(text, dumped);
    const json_t *last = json_array_get(json_object_get(report, "history"), 2);
    ck_assert(json_real_value(json_object_get(last, "waited_ms")) ==
              steady_attempt_waited_ms(steady_result_attempt(trial.result, 2)));
    free(text);
    free(dumped);
    json_decref(report);
    trial_end(&trial);
}

TEST(a_copy_outlives_its_result_and_its_client)
{
    struct trial trial = begin("max-attempts=5", "PUT", 503);
    trial_send(&trial);
    json_t *before = steady_result_report(trial.result);
    const double waited_ms = steady_result_waited_ms(trial.result);
    steady_result *copy = steady_result_copy(trial.result);
    trial_end(&trial);
    json_t *after = steady_result_report(copy);
    ck_assert(json_equal(before, after));
    ck_assert_uint_eq(json_array_size(json_object_get(after, "history")), 5);
    ck_assert_str_eq(steady_result_url(copy), URL);
    ck_assert_str_eq(steady_result_body(copy, NULL), "{\"error\":\"no\"}");
    ck_assert(waited_ms > 0 && steady_result_waited_ms(copy) == waited_ms);
    json_decref(before);
    json_decref(after);
    steady_result_free(copy);
}

static void assert_own_url(const char *url, size_t number)
{
    char own[64];
    (void)snprintf(own, sizeof own, URL "v1/%zu", number);
    /* Check records each assertion that passes, which is slow. */
    if (!url || strcmp(url, own) != 0)
        ck_abort_msg("%s is not %s", url, own);
}

static void see_url(const steady_outgoing *request, steady_mock_step *step, void *count)
{
    (void)step;
    assert_own_url(steady_outgoing_url(request), (*(size_t *)count)++);
}

static void check_url(const steady_result *result, void *count)
{
    assert_own_url(steady_result_url(result), (*(size_t *)count)++);
}

TEST_ROWS(calls_deep_in_a_queue_keep_their_urls_whether_sent_or_cancelled, 2)
{
    enum {
        CALLS = 17000 /* past the depth at which parsed URLs are given up */
    };
    struct trial trial = begin("concurrency=1 base-url=" URL "v1", "GET", 200);
    size_t sent = 0;
    size_t completed = 0;
    steady_mock_set_handler(mock, see_url, &sent);
    for (size_t i = 0; i < CALLS; i++) {
        char path[16];
        (void)snprintf(path, sizeof path, "%zu", i);
        steady_request_set_url(trial.request, path);
        steady_client_submit(trial.client, trial.request, check_url, &completed);
    }
    if (row == 0)
        steady_client_run(trial.client);
    trial_end(&trial);
    ck_assert_uint_eq(sent, row == 0 ? CALLS : 0);
    ck_assert_uint_eq(completed, CALLS);
}
