/* Many threads on one client, on real sockets. */
#include "transport/trial.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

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
            _exit(steady_result_status(steady_client_send(driver.trial.client, request)) == 201
                      ? 0
                      : 1);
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
