/* Many threads on one client, on real sockets. */
#include "base/random.h"
#include "transport/trial.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 16,
    CALLS_EACH = 40,
    CALLS = THREADS * CALLS_EACH
};

static steady_client *client;
static struct server *server;
static atomic_int completions[CALLS];
static steady_outcome outcomes[CALLS];
static int charges[CALLS];
static atomic_int callbacks_running;
static int first_attempts;
static int retries;

static void enter_callback(void)
{
    ck_assert_int_eq(atomic_fetch_add(&callbacks_running, 1), 0);
}

static void leave_callback(void)
{
    atomic_fetch_sub(&callbacks_running, 1);
}

/* It does not dedupe, so every repeat of a charge is a second one. */
static struct step charge(const struct http_request *request, size_t index, void *random)
{
    (void)index;
    const long number = strtol(http_request_header(request, "Order"), NULL, 10);
    const uint64_t luck = sy_random_next(random) % 20;
    if (luck < 3)
        return (struct step){.status = 425};
    charges[number]++;
    return (struct step){.kind = luck == 3 ? STEP_DROP : STEP_REPLY,
                         .status = luck == 4 ? 502 : 200};
}

static void watch_budget(const steady_event *event, void *user)
{
    (void)user;
    enter_callback();
    if (steady_event_kind(event) == STEADY_EVENT_ATTEMPT_STARTED) {
        ++*(steady_attempt_number(steady_event_attempt(event)) == 1 ? &first_attempts : &retries);
        ck_assert_int_le(retries, 10 + first_attempts / 10);
    }
    leave_callback();
}

static void note(const steady_result *result, atomic_int *count)
{
    outcomes[count - completions] = steady_result_outcome(result);
    atomic_fetch_add(count, 1);
}

static void on_done(const steady_result *result, void *count)
{
    enter_callback();
    note(result, count);
    leave_callback();
}

static void make_call(size_t number, uint64_t way)
{
    char order[20];
    (void)snprintf(order, sizeof order, "%zu", number);
    steady_request *request = steady_request_new("POST", server_url(server, "/"));
    steady_request_set_header(request, "Order", order);
    steady_cancel *cancel = way == 0 ? steady_cancel_new(client) : NULL;
    steady_request_set_cancel(request, cancel);
    if (way < 3) {
        ck_assert(steady_client_submit(client, request, on_done, &completions[number]));
        if (way < 2)
            steady_client_run_once(client, (int)way);
        steady_cancel_trigger(cancel);
    } else {
        steady_result *result = steady_client_send(client, request);
        note(result, &completions[number]);
        steady_result_free(result);
    }
    steady_cancel_free(cancel);
    steady_request_free(request);
}

static void *work(void *first)
{
    const size_t start = (size_t)((atomic_int *)first - completions);
    uint64_t random = test_seed() + start;
    for (size_t number = start; number < start + CALLS_EACH; number++)
        make_call(number, sy_random_next(&random) % 6);
    steady_client_run(client);
    return NULL;
}

TEST(every_call_of_sixteen_threads_completes_once_and_truly_within_the_budget)
{
    uint64_t random = test_seed();
    server = server_start_handler(charge, &random);
    steady_options *options = trial_options("throttle=false concurrency=8");
    steady_options_set_event_callback(options, watch_budget, NULL);
    client = trial_client(options);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, &completions[i * CALLS_EACH]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_uint_eq(steady_client_pending(client), 0);
    steady_client_free(client);
    server_stop(server);
    for (size_t i = 0; i < CALLS; i++) {
        ck_assert_int_eq(completions[i], 1);
        ck_assert_int_le(charges[i], 1);
        if (outcomes[i] != STEADY_UNKNOWN)
            ck_assert_int_eq(charges[i], outcomes[i] == STEADY_SUCCEEDED);
    }
    ck_assert_int_gt(retries, 10);
}

static void *send_one(void *trial)
{
    trial_send(trial);
    return NULL;
}

/* A trial on another's client, whose own thread is blocked in a call that gets no answer. */
struct blocked {
    struct trial trial;
    pthread_t thread;
};

static void block(struct blocked *blocked, steady_client *shared)
{
    blocked->trial = trial_begin(SERVER({.kind = STEP_HANG}), "POST", "deadline=none");
    if (shared) {
        steady_client_free(blocked->trial.client);
        blocked->trial.client = shared;
    }
    pthread_create(&blocked->thread, NULL, send_one, &blocked->trial);
    server_await(blocked->trial.server, 1);
}

static void unblock(struct blocked *blocked)
{
    server_hang_up(blocked->trial.server);
    pthread_join(blocked->thread, NULL);
    assert_ended(&blocked->trial, "unknown unsafe lost 1");
}

TEST(the_loop_changes_hands_when_the_thread_that_drives_it_leaves)
{
    struct blocked first;
    struct blocked second;
    block(&first, NULL);
    block(&second, first.trial.client);
    ck_assert(steady_client_run_once(first.trial.client, 1));
    unblock(&first);
    unblock(&second);
    second.trial.client = NULL;
    trial_end(&second.trial);
    trial_end(&first.trial);
}

static pthread_mutex_t applications_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t completion_began;

static void take_applications_lock(const steady_result *result, void *user)
{
    (void)result, (void)user;
    sem_post(&completion_began);
    pthread_mutex_lock(&applications_lock);
    pthread_mutex_unlock(&applications_lock);
}

TEST(a_completion_may_wait_for_a_lock_whose_holder_submits)
{
    struct blocked driver;
    block(&driver, NULL);
    sem_init(&completion_began, 0, 0);
    steady_request *request = steady_request_new("POST", "junk");
    pthread_mutex_lock(&applications_lock);
    ck_assert(steady_client_submit(driver.trial.client, request, take_applications_lock, NULL));
    sem_wait(&completion_began);
    ck_assert(steady_client_submit(driver.trial.client, request, NULL, NULL));
    pthread_mutex_unlock(&applications_lock);
    steady_request_free(request);
    unblock(&driver);
    trial_end(&driver.trial);
}

static void *submit_one(void *trial)
{
    trial_submit(trial);
    return NULL;
}

TEST(a_submission_from_another_thread_wakes_the_applications_own_loop)
{
    struct trial trial = trial_begin(SERVER({0}), "GET", "");
    struct pollfd watched = {.fd = steady_client_fd(trial.client), .events = POLLIN};
    ck_assert_int_eq(steady_client_timeout_ms(trial.client), -1);
    pthread_t thread;
    pthread_create(&thread, NULL, submit_one, &trial);
    pthread_join(thread, NULL);
    ck_assert_int_eq(poll(&watched, 1, 0), 1);
    while (steady_client_step(trial.client))
        poll(&watched, 1, steady_client_timeout_ms(trial.client));
    assert_succeeded(&trial);
    trial_end(&trial);
}

TEST(a_child_can_send_though_another_thread_was_driving_at_the_fork)
{
    struct blocked driver;
    block(&driver, NULL);
    struct server *other = SERVER({.status = 201});
    steady_request *request = steady_request_new("POST", server_url(other, "/"));
    /* Until the driver has gone back to its poll, a child would find the client half changed. */
    bool has_sent = false;
    for (int round = 0; round < 100 && !has_sent; round++) {
        steady_client_run_once(driver.trial.client, 5);
        const pid_t child = fork();
        if (child == 0)
            _exit(steady_result_status(steady_client_send(driver.trial.client, request)) != 201);
        int status = -1;
        waitpid(child, &status, 0);
        ck_assert(WIFEXITED(status));
        has_sent = WEXITSTATUS(status) == 0;
    }
    ck_assert(has_sent);
    ck_assert_uint_eq(server_request_count(other), 1);
    unblock(&driver);
    assert_received(&driver.trial, 1);
    steady_request_free(request);
    server_stop(other);
    trial_end(&driver.trial);
}
