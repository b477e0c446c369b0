/* Cancelling and waking, from other threads and from signal handlers. */
#include "transport/trial.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

/* Another thread, which acts once a first request has arrived and `ready` has been posted. */
struct bystander {
    struct trial *trial;
    steady_cancel *token;
    void (*act)(const struct bystander *);
    sem_t ready;
    pthread_t caller, thread;
};

static void cancel_all(const struct bystander *bystander)
{
    steady_client_cancel_all(bystander->trial->client);
}

static void trigger(const struct bystander *bystander)
{
    steady_cancel_trigger(bystander->token);
}

static steady_client *_Atomic signalled_client;

static void on_signal(int number)
{
    (void)number;
    steady_client_cancel_all(signalled_client);
}

static void interrupt(const struct bystander *bystander)
{
    const struct sigaction action = {.sa_handler = on_signal};
    signalled_client = bystander->trial->client;
    sigaction(SIGUSR1, &action, NULL);
    pthread_kill(bystander->caller, SIGUSR1);
}

static void (*const cancellers[])(const struct bystander *) = {cancel_all, trigger, interrupt};

static void *stand_by(void *argument)
{
    struct bystander *bystander = argument;
    sem_wait(&bystander->ready);
    server_await(bystander->trial->server, 1);
    bystander->act(bystander);
    return NULL;
}

static void post_on_wait(const steady_event *event, void *user)
{
    if (steady_event_kind(event) == STEADY_EVENT_WAIT)
        sem_post(user);
}

static void send_and_cancel(struct trial *trial, int canceller, bool during_wait)
{
    struct bystander bystander = {.trial = trial,
                                  .token = steady_cancel_new(trial->client),
                                  .act = cancellers[canceller],
                                  .caller = pthread_self()};
    sem_init(&bystander.ready, 0, during_wait ? 0 : 1);
    steady_options *watched = steady_options_new();
    steady_options_set_event_callback(watched, post_on_wait, &bystander.ready);
    steady_request_set_options(trial->request, watched);
    steady_options_free(watched);
    steady_request_set_cancel(trial->request, bystander.token);
    pthread_create(&bystander.thread, NULL, stand_by, &bystander);
    trial_send(trial);
    pthread_join(bystander.thread, NULL);
    steady_cancel_free(bystander.token);
}

TEST_EACH(a_post_cancelled_in_flight_is_unknown, cancellers)
{
    struct trial trial = trial_begin(SERVER({.kind = STEP_HANG}), "POST", "deadline=1h");
    send_and_cancel(&trial, row, false);
    assert_ended(&trial, "unknown cancelled cancelled 1");
    trial_end(&trial);
}

TEST_EACH(a_refused_post_cancelled_in_its_wait_has_failed_and_keeps_its_reply, cancellers)
{
    struct trial trial = trial_begin(SERVER({.status = 429, .headers = "Retry-After: 600\r\n"}),
                                     "POST", "deadline=1h");
    send_and_cancel(&trial, row, true);
    assert_ended(&trial, "failed cancelled * 1");
    ck_assert_int_eq(steady_result_status(trial.result), 429);
    trial_end(&trial);
}

TEST(a_token_cancels_its_own_calls_only_and_cannot_come_too_early)
{
    struct trial trial = trial_begin(SERVER({0}), "POST", "");
    steady_cancel *token = steady_cancel_new(trial.client);
    trial_submit(&trial);
    steady_cancel_trigger(token);
    steady_request_set_cancel(trial.request, token);
    trial_send(&trial);
    assert_ended(&trial, "failed cancelled cancelled 0");
    while (trial.completions == 0)
        steady_client_run_once(trial.client, -1);
    assert_received(&trial, 1);
    trial_end(&trial);
    steady_cancel_trigger(token);
    steady_cancel_free(token);
}

TEST(cancelling_all_spares_the_calls_that_come_later)
{
    struct trial trial = trial_begin(SERVER({0}), "POST", "");
    steady_client_cancel_all(trial.client);
    trial_send(&trial);
    assert_succeeded(&trial);
    trial_end(&trial);
}

enum {
    WAKE_UPS = 2000
};

struct counter {
    steady_waker *waker;
    atomic_int value;
    pthread_t owner;
    bool ran_elsewhere;
};

static void *count_up(void *argument)
{
    struct counter *counter = argument;
    while (counter->value++ < WAKE_UPS)
        steady_waker_wake(counter->waker);
    steady_waker_wake(counter->waker);
    return NULL;
}

static void stop_at_the_last(void *user)
{
    struct counter *counter = user;
    counter->ran_elsewhere |= !pthread_equal(pthread_self(), counter->owner);
    steady_waker_expect(counter->waker, counter->value <= WAKE_UPS);
}

TEST(the_last_wake_up_is_never_lost_and_runs_on_the_clients_thread)
{
    steady_client *client = trial_client(trial_options(""));
    struct counter counter = {.owner = pthread_self()};
    counter.waker = steady_waker_new(client, stop_at_the_last, &counter);
    steady_waker_expect(counter.waker, true);
    pthread_t thread;
    pthread_create(&thread, NULL, count_up, &counter);
    steady_client_run(client);
    ck_assert_int_gt(counter.value, WAKE_UPS);
    steady_client_free(client); /* the thread may still be waking it */
    pthread_join(thread, NULL);
    ck_assert(!counter.ran_elsewhere);
    steady_waker_wake(counter.waker);
    steady_waker_free(counter.waker);
}
