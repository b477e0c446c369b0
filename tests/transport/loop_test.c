/* One engine, driven by submit and run or by the application's own event loop. */
#include "transport/trial.h"

#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

static void drive_with_run(steady_client *client)
{
    steady_client_run(client);
}

static void drive_with_poll(steady_client *client)
{
    struct pollfd watch = {.fd = steady_client_fd(client), .events = POLLIN};
    do
        poll(&watch, 1, steady_client_timeout_ms(client));
    while (steady_client_step(client));
}

static void drive_with_epoll(steady_client *client)
{
    const int set = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN};
    ck_assert_int_eq(epoll_ctl(set, EPOLL_CTL_ADD, steady_client_fd(client), &event), 0);
    do
        epoll_wait(set, &event, 1, steady_client_timeout_ms(client));
    while (steady_client_step(client));
    close(set);
}

static void (*const drivers[])(steady_client *) = {drive_with_run, drive_with_poll,
                                                   drive_with_epoll};

TEST_EACH(a_call_is_retried_to_success, drivers)
{
    struct trial trial = trial_begin(SERVER({.kind = STEP_DROP}, {.status = 503}, {.delay_ms = 5}),
                                     "GET", "deadline=1h");
    trial_submit(&trial);
    drivers[row](trial.client);
    assert_ended(&trial, "succeeded done none 3");
    ck_assert_uint_eq(trial.completions, 1);
    trial_end(&trial);
}

TEST_EACH(a_deadline_fires_with_no_traffic, drivers)
{
    struct trial trial = trial_begin(SERVER({.kind = STEP_HANG}), "GET", "deadline=30ms");
    trial_submit(&trial);
    drivers[row](trial.client);
    assert_ended(&trial, "failed deadline * *");
    trial_end(&trial);
}

TEST_EACH(a_bad_request_completes_once_and_not_inside_submit, drivers)
{
    struct trial trial = trial_begin_at("no url", "GET", "");
    trial_submit(&trial);
    ck_assert_uint_eq(trial.completions, 0);
    drivers[row](trial.client);
    ck_assert_uint_eq(trial.completions, 1);
    assert_ended(&trial, "failed permanent invalid 0");
    trial_end(&trial);
}

static void send_and_submit(const steady_result *result, void *user)
{
    (void)result;
    trial_send(user);
    assert_succeeded(user);
    trial_submit(user);
}

TEST_EACH(a_completion_may_send_and_submit, drivers)
{
    struct trial trial = trial_begin(SERVER({0}), "POST", "concurrency=2");
    for (int call = 0; call < 5; call++)
        ck_assert(steady_client_submit(trial.client, trial.request, send_and_submit, &trial));
    drivers[row](trial.client);
    ck_assert_uint_eq(trial.completions, 5);
    assert_received(&trial, 15);
    trial_end(&trial);
}

static bool is_ready(steady_client *client)
{
    struct pollfd watch = {.fd = steady_client_fd(client), .events = POLLIN};
    return steady_client_timeout_ms(client) == 0 || poll(&watch, 1, 0) > 0;
}

static void assert_settles(steady_client *client)
{
    for (int step = 0; step < 100 && is_ready(client); step++) {
        steady_client_step(client);
        poll(NULL, 0, 1);
    }
    ck_assert(!is_ready(client));
}

TEST(a_client_with_nothing_to_do_does_not_spin_the_loop)
{
    struct trial trial = trial_begin(SERVER({0}, {.kind = STEP_HANG}), "GET", "");
    const int fd = steady_client_fd(trial.client);
    ck_assert_int_eq(steady_client_timeout_ms(trial.client), -1);
    trial_send(&trial);
    server_hang_up(trial.server);
    assert_settles(trial.client);
    trial_submit(&trial);
    trial_run_until_received(&trial, 2);
    assert_settles(trial.client);
    ck_assert_int_eq(steady_client_fd(trial.client), fd);
    trial_end(&trial);
}

TEST(freeing_the_client_completes_each_call_with_the_truth)
{
    struct trial sent = trial_begin(SERVER({.kind = STEP_HANG}), "POST", "concurrency=1");
    struct trial queued = sent;
    trial_submit(&sent);
    trial_submit(&queued);
    trial_run_until_received(&sent, 1);
    steady_client_free(sent.client);
    sent.client = NULL;
    assert_ended(&sent, "unknown cancelled cancelled 1");
    assert_ended(&queued, "failed cancelled cancelled 0");
    ck_assert_uint_eq(sent.completions + queued.completions, 2);
    steady_result_free(queued.result);
    trial_end(&sent);
}

static void free_client(const steady_result *result, void *user)
{
    (void)result;
    struct trial *trial = user;
    steady_client_free(trial->client);
    trial->client = NULL;
}

TEST_EACH(a_completion_may_free_the_client, drivers)
{
    struct trial trial = trial_begin(SERVER({.kind = STEP_HANG}, {0}), "POST", "");
    trial_submit(&trial);
    trial_run_until_received(&trial, 1);
    ck_assert(steady_client_submit(trial.client, trial.request, free_client, &trial));
    drivers[row](trial.client);
    assert_ended(&trial, "unknown cancelled cancelled 1");
    ck_assert_uint_eq(trial.completions, 1);
    trial_end(&trial);
}
