/* The deadline ends whatever would go on for ever. A miss shows as a test that times out. */
#include "transport/fake_system.h"
#include "transport/trial.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define OK "HTTP/1.1 200 OK\r\n"

static const struct step stalls[] = {
    {.kind = STEP_HANG},
    {.kind = STEP_HANG, .body = OK "Content-Length: 9\r\n\r\npa"},
    {.kind = STEP_ENDLESS, .headers = OK "X-Drip: ", .body = "x", .delay_ms = 2},
    {.kind = STEP_ENDLESS, .headers = OK "\r\n", .body = "x", .delay_ms = 2},
    {.kind = STEP_ENDLESS, .body = "HTTP/1.1 102 Processing\r\n\r\n", .delay_ms = 10},
    {.kind = STEP_ENDLESS,
     .headers = OK "Transfer-Encoding: chunked\r\n\r\n1;",
     .body = "an extension that comes at full speed and that no limit counts"},
};

TEST_EACH(the_deadline_ends_a_stall_or_a_drip, stalls)
{
    struct trial trial = trial_begin(SERVER(stalls[row]), "POST", "deadline=20m");
    trial_submit(&trial);
    trial_run_until_received(&trial, 1);
    for (int turn = 0; turn < 20; turn++)
        steady_client_run_once(trial.client, 1);
    ck_assert_uint_eq(trial.completions, 0);
    let_time_pass_s(1200);
    steady_client_run(trial.client);
    assert_ended(&trial, "unknown deadline timeout 1");
    assert_received(&trial, 1);
    trial_end(&trial);
}

TEST(the_deadline_runs_while_a_call_is_queued)
{
    struct trial trial =
        trial_begin(SERVER({.kind = STEP_HANG}), "POST", "concurrency=1 deadline=1h");
    trial_submit(&trial);
    steady_request_set_option(trial.request, "deadline", "30ms");
    trial_send(&trial);
    assert_ended(&trial, "failed deadline * 0");
    ck_assert_uint_eq(trial.completions, 0);
    trial_run_until_received(&trial, 1);
    trial_end(&trial);
}

TEST(the_attempt_timeout_leaves_time_to_retry)
{
    struct trial trial =
        trial_begin(SERVER({.kind = STEP_HANG}), "GET", "attempt-timeout=20ms deadline=1h");
    trial_send(&trial);
    assert_ended(&trial, "failed attempts timeout 3");
    trial_end(&trial);
}

TEST(a_handshake_that_stalls_has_sent_nothing)
{
    char plain[LOOPBACK_URL_SIZE];
    const int silent = bind_loopback(plain);
    ck_assert_int_eq(listen(silent, 8), 0);
    char url[LOOPBACK_URL_SIZE + 1];
    (void)snprintf(url, sizeof url, "https%s", strchr(plain, ':'));
    struct trial trial = trial_begin_at(url, "POST", "connect-timeout=30ms deadline=1h");
    trial_send(&trial);
    close(silent);
    assert_ended(&trial, "failed attempts timeout 3");
    ck_assert(!steady_attempt_was_sent(trial_last_attempt(&trial)));
    trial_end(&trial);
}

TEST(each_attempt_tells_the_server_how_much_time_is_left)
{
    struct trial trial =
        trial_begin(SERVER({.status = 503}, {0}), "GET", "deadline=1h base-delay=20ms jitter=none");
    trial_send(&trial);
    long left_ms[2];
    for (size_t i = 0; i < 2; i++)
        left_ms[i] = strtol(
            http_request_header(server_request(trial.server, i), "X-Request-Timeout-Ms"), NULL, 10);
    ck_assert_int_le(left_ms[0], 3600000);
    ck_assert_int_lt(left_ms[1], left_ms[0]);
    ck_assert_int_gt(left_ms[1], 0);
    trial_end(&trial);
}

struct chain {
    struct trial *trial;
    int links;
};

/* A bad request completes with no traffic, so each link is one more task for the loop. */
static void add_slow_link(const steady_result *result, void *user)
{
    (void)result;
    struct chain *chain = user;
    usleep(1000);
    if (!chain->trial->result && ++chain->links < 1000)
        steady_client_submit(chain->trial->client, NULL, add_slow_link, chain);
}

TEST(slow_tasks_that_keep_coming_do_not_hold_up_a_deadline)
{
    struct trial trial = trial_begin(SERVER({.kind = STEP_HANG}), "GET", "deadline=30ms");
    struct chain chain = {.trial = &trial};
    trial_submit(&trial);
    add_slow_link(NULL, &chain);
    steady_client_run(trial.client);
    assert_ended(&trial, "failed deadline timeout *");
    ck_assert_int_lt(chain.links, 1000);
    trial_end(&trial);
}
