#include "rest/rest.h"

#include <stdio.h>
#include <string.h>

/* Each try takes the script's next letter, of which the last repeats. */
struct job {
    const char *script; /* done, retry, failed, unknown; or w, to retry after a minute */
    size_t tries;
    char key[60];
    int64_t remaining_ms;
};

static steady_work_status try_job(steady_work *work, void *user)
{
    static const char letters[] = "drfu";
    struct job *job = user;
    ck_assert_uint_eq(steady_work_attempt(work), ++job->tries);
    if (job->tries == 1)
        (void)snprintf(job->key, sizeof job->key, "%s", steady_work_idempotency_key(work));
    ck_assert_str_eq(steady_work_idempotency_key(work), job->key);
    job->remaining_ms = steady_work_remaining_ms(work);
    const char letter = *job->script;
    job->script += job->script[1] != '\0';
    if (letter != 'd')
        steady_work_set_detail(work, "deadlock\ndetected");
    if (letter != 'w')
        return (steady_work_status)(strchr(letters, letter) - letters);
    steady_work_set_retry_after_ms(work, 60000);
    return STEADY_WORK_RETRY;
}

static steady_client *client_on_a_fake_clock(steady_options *options)
{
    steady_mock *mock = steady_mock_new(test_seed());
    steady_options_set_mock(options, mock);
    steady_mock_free(mock);
    return client_of(options);
}

static const struct {
    const char *script, *option, *value, *ending;
} jobs[] = {
    {"rrd", NULL, NULL, "succeeded done 0 after 3"},
    {"r", NULL, NULL, "failed attempts 0 after 3"},
    {"rf", NULL, NULL, "failed permanent 0 after 2"},
    {"ud", NULL, NULL, "unknown unsafe 0 after 1"},
    {"ud", "idempotent", "true", "succeeded done 0 after 2"},
    {"uf", "idempotent", "true", "unknown permanent 0 after 2"},
    {"ud", "server-dedupes", "true", "succeeded done 0 after 2"},
    {"wd", NULL, NULL, "failed deadline 0 after 1"},
    {"r", "max-attempts", "50", "failed budget 0 after 11"},
};

TEST_EACH(work_passes_the_same_gates_as_a_request, jobs)
{
    struct job job = {.script = jobs[row].script};
    steady_request *request = steady_request_new_work("ledger", try_job, &job);
    if (jobs[row].option)
        steady_request_set_option(request, jobs[row].option, jobs[row].value);
    steady_result *result = send_once(client_on_a_fake_clock(OPTIONS(NULL)), request);
    if (steady_result_outcome(result) != STEADY_SUCCEEDED)
        assert_contains(steady_result_message(result), "deadlock detected");
    ck_assert_pstr_eq(steady_result_idempotency_key(result), job.key);
    expect(result, jobs[row].ending);
}

TEST(work_waits_as_long_as_it_asks_and_learns_what_time_is_left)
{
    struct job job = {.script = "wd"};
    steady_result *result = send_once(client_on_a_fake_clock(OPTIONS("deadline", "100s")),
                                      steady_request_new_work("ledger", try_job, &job));
    ck_assert_double_ge(steady_result_waited_ms(result), 60000);
    ck_assert(job.remaining_ms >= 28000 && job.remaining_ms <= 40000);
    expect(result, "succeeded done 0 after 2");
}

TEST(what_a_client_says_of_its_servers_does_not_make_work_safe_to_repeat)
{
    struct job job = {.script = "ud"};
    expect(send_once(client_on_a_fake_clock(OPTIONS("profile", "stripe", "server-dedupes", "true")),
                     steady_request_new_work("ledger", try_job, &job)),
           "unknown unsafe 0 after 1");
}

static size_t count_tries(steady_client *client, const char *name)
{
    struct job job = {.script = "r"};
    steady_request *request = steady_request_new_work(name, try_job, &job);
    steady_result_free(steady_client_send(client, request));
    steady_request_free(request);
    return job.tries;
}

TEST(work_of_one_name_shares_a_budget)
{
    steady_client *client = client_on_a_fake_clock(OPTIONS("max-attempts", "50"));
    ck_assert_uint_eq(count_tries(client, "ledger"), 11);
    ck_assert_uint_eq(count_tries(client, "ledger"), 1);
    ck_assert_uint_eq(count_tries(client, "mail"), 11);
    steady_client_free(client);
}

TEST(submitted_work_runs_later_on_the_real_clock)
{
    struct job job = {.script = "rd"};
    size_t successes = 0;
    steady_client *client = CLIENT(NULL);
    steady_request *request = steady_request_new_work("ledger", try_job, &job);
    ck_assert(steady_client_submit(client, request, count_success, &successes));
    ck_assert_uint_eq(job.tries, 0);
    steady_client_run(client);
    ck_assert(job.tries == 2 && successes == 1);
    steady_request_free(request);
    steady_client_free(client);
}
