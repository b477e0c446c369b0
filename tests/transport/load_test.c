/* The promises that must hold over many calls, judged by the server. */
#include "loopback/payments.h"
#include "transport/trial.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    ORDERS = 150,
    THREADS = 8,
    CALLS_PER_THREAD = 50,
};

struct order {
    char name[16];
    steady_outcome outcome;
    size_t completions;
};

static void settle(const steady_result *result, void *user)
{
    struct order *order = user;
    order->outcome = steady_result_outcome(result);
    order->completions++;
}

static void submit_order(struct trial *trial, struct order *order, int number)
{
    char body[64];
    (void)snprintf(order->name, sizeof order->name, "order-%d", number);
    (void)snprintf(body, sizeof body, "{\"order\":\"%s\"}", order->name);
    steady_request_set_body(trial->request, NULL, body, strlen(body));
    ck_assert(steady_client_submit(trial->client, trial->request, settle, order));
}

/* The deadline is shorter than the server's Retry-After, so nothing waits for long. */
#define IMPATIENT \
    "deadline=900ms min-attempt-time=0 attempt-timeout=30ms throttle=false budget-reserve=1000"

TEST_ROWS(no_order_is_charged_twice_or_misreported_under_random_faults_and_cancels, 4)
{
    const struct payments_settings settings = {.dedupes = row % 2 == 1,
                                               .fault_percent = 40,
                                               .stalls = true,
                                               .seed = (unsigned)test_random() + (unsigned)row};
    struct payments *payments = payments_start(&settings);
    struct trial trial = trial_begin_at(payments_url(payments), "POST",
                                        settings.dedupes ? IMPATIENT " server-dedupes" : IMPATIENT);
    struct order orders[ORDERS] = {0};
    for (int i = 0; i < ORDERS; i++) {
        submit_order(&trial, &orders[i], i);
        if (test_random_below(2) == 0)
            steady_client_run_once(trial.client, 1);
        if (row >= 2 && test_random_below(20) == 0)
            steady_client_cancel_all(trial.client);
    }
    steady_client_run(trial.client);
    trial_end(&trial);
    size_t paid = 0;
    for (const struct order *order = orders; order < orders + ORDERS; order++) {
        const size_t charges = payments_charges(payments, order->name);
        ck_assert_uint_eq(order->completions, 1);
        ck_assert_uint_le(charges, order->outcome == STEADY_FAILED ? 0 : 1);
        ck_assert_uint_ge(charges, order->outcome == STEADY_SUCCEEDED ? 1 : 0);
        paid += charges;
    }
    ck_assert_uint_gt(paid, 0);
    payments_stop(payments);
}

struct fleet {
    steady_options *options;
    steady_request *request;
    atomic_size_t calls, retries;
    atomic_bool overspent;
};

static bool is_within_budget(size_t retries, size_t calls)
{
    return 10 * retries <= 100 + calls;
}

static void watch_retries(const steady_event *event, void *user)
{
    struct fleet *fleet = user;
    if (steady_event_kind(event) != STEADY_EVENT_ATTEMPT_STARTED ||
        steady_attempt_number(steady_event_attempt(event)) == 1)
        return;
    const size_t retries = ++fleet->retries;
    if (!is_within_budget(retries, fleet->calls))
        fleet->overspent = true;
}

static void *call_repeatedly(void *argument)
{
    struct fleet *fleet = argument;
    steady_client *client = steady_client_new(fleet->options, NULL);
    for (int call = 0; client && call < CALLS_PER_THREAD; call++) {
        fleet->calls++;
        steady_result_free(steady_client_send(client, fleet->request));
    }
    steady_client_free(client);
    return NULL;
}

TEST(eight_threads_in_one_group_keep_to_one_budget)
{
    struct server *server = SERVER({.status = 503});
    struct fleet fleet = {.options = trial_options("breaker=false"),
                          .request = steady_request_new("GET", server_url(server, "/"))};
    steady_group *group = steady_group_new();
    steady_options_set_group(fleet.options, group);
    steady_group_free(group);
    steady_options_set_event_callback(fleet.options, watch_retries, &fleet);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, call_repeatedly, &fleet), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    ck_assert_uint_eq(fleet.calls, (size_t)THREADS * CALLS_PER_THREAD);
    ck_assert(!fleet.overspent);
    ck_assert_uint_eq(server_request_count(server), fleet.calls + fleet.retries);
    ck_assert_msg(!is_within_budget(fleet.retries + THREADS + 1, fleet.calls), "budget unused");
    steady_options_free(fleet.options);
    steady_request_free(fleet.request);
    server_stop(server);
}
