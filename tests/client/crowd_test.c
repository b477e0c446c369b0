/* Sixteen threads on one client and its journal, on real sockets, with faults. */
#include "base/random.h"
#include "transport/trial.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/journal.h>

enum {
    THREADS = 16,
    SLOTS = 8,
    CALLS_EACH = 40,
    CALLS = THREADS * CALLS_EACH
};

static steady_client *client;
static steady_journal *journal;
static struct server *server;
static atomic_int completions[CALLS];
static steady_outcome outcomes[CALLS];
static bool is_journalled[CALLS];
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
        /* A first attempt that waits for the journal has its slot and counts, but is yet unheard
         * of. */
        ck_assert_int_le(retries, 10 + (first_attempts + SLOTS) / 10);
    }
    leave_callback();
}

static void note(steady_outcome outcome, atomic_int *count)
{
    outcomes[count - completions] = outcome;
    atomic_fetch_add(count, 1);
}

static void on_done(const steady_result *result, void *count)
{
    enter_callback();
    note(steady_result_outcome(result), count);
    leave_callback();
}

static void on_entry(const steady_entry *entry, void *count)
{
    enter_callback();
    note(steady_entry_outcome(entry), count);
    ck_assert(steady_journal_acknowledge(journal, steady_entry_id(entry), NULL));
    leave_callback();
}

static void send_call(const char *id, const steady_request *request, atomic_int *count)
{
    steady_entry *entry = id ? steady_journal_send(journal, id, request, NULL) : NULL;
    steady_result *result = id ? NULL : steady_client_send(client, request);
    ck_assert(entry || result);
    note(id ? steady_entry_outcome(entry) : steady_result_outcome(result), count);
    steady_entry_free(entry);
    steady_result_free(result);
}

static void make_call(size_t number, uint64_t way, bool journals)
{
    char order[24];
    (void)snprintf(order, sizeof order, "%zu", number);
    steady_request *request = steady_request_new("POST", server_url(server, "/"));
    steady_request_set_header(request, "Order", order);
    steady_cancel *cancel = way == 0 ? steady_cancel_new(client) : NULL;
    if (cancel)
        steady_request_set_cancel(request, cancel);
    atomic_int *count = &completions[number];
    is_journalled[number] = journals;
    if (way < 3) {
        ck_assert(journals ? steady_journal_submit(journal, order, request, on_entry, count, NULL)
                           : steady_client_submit(client, request, on_done, count));
        if (way < 2)
            steady_client_run_once(client, (int)way);
        steady_cancel_trigger(cancel);
    } else {
        send_call(journals ? order : NULL, request, count);
    }
    steady_cancel_free(cancel);
    steady_request_free(request);
}

static bool go_on(const steady_entry *entry, void *user)
{
    (void)entry, (void)user;
    return true;
}

static void look_at_journal(uint64_t way)
{
    if (way == 0)
        ck_assert(steady_journal_flush(journal, NULL));
    if (way == 1)
        ck_assert(steady_journal_list(journal, go_on, NULL, NULL));
    ck_assert(steady_journal_pending(journal) <= CALLS && !steady_journal_error(journal));
}

static bool check_stored(const steady_entry *entry, void *unseen)
{
    const long number = strtol(steady_entry_id(entry), NULL, 10);
    ck_assert(is_journalled[number] && steady_entry_outcome(entry) == outcomes[number]);
    --*(size_t *)unseen;
    return true;
}

static void open_journal(void)
{
    char path[256];
    (void)snprintf(path, sizeof path, "%s/journal", test_folder());
    journal = steady_journal_open(path, client, STEADY_JOURNAL_CREATE, NULL);
    ck_assert_ptr_nonnull(journal);
}

static void close_journal_and_check_it(void)
{
    size_t unseen = 0;
    for (size_t i = 0; i < CALLS; i++)
        unseen += is_journalled[i];
    steady_journal_close(journal);
    open_journal();
    ck_assert(steady_journal_list(journal, check_stored, &unseen, NULL));
    ck_assert_uint_eq(unseen, 0);
    steady_journal_close(journal);
}

static void *work(void *first)
{
    const size_t start = (size_t)((atomic_int *)first - completions);
    uint64_t random = test_seed() + start;
    for (size_t number = start; number < start + CALLS_EACH; number++) {
        const uint64_t way = sy_random_next(&random) % 12;
        make_call(number, way / 2, way % 2);
        look_at_journal(sy_random_next(&random) % 40);
    }
    steady_client_run(client);
    return NULL;
}

TEST(every_call_of_sixteen_threads_completes_once_and_truly_within_the_budget)
{
    uint64_t random = test_seed();
    server = server_start_handler(charge, &random);
    steady_options *options = trial_options("throttle=false");
    steady_options_set_integer(options, "concurrency", SLOTS);
    steady_options_set_event_callback(options, watch_budget, NULL);
    client = trial_client(options);
    open_journal();
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, &completions[i * CALLS_EACH]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_uint_eq(steady_client_pending(client), 0);
    ck_assert_uint_eq(steady_journal_pending(journal), 0);
    close_journal_and_check_it();
    steady_client_free(client);
    server_stop(server);
    for (size_t i = 0; i < CALLS; i++) {
        ck_assert_int_eq(completions[i], 1);
        ck_assert_int_le(charges[i], 1);
        if (outcomes[i] != STEADY_UNKNOWN)
            ck_assert_int_eq(charges[i], outcomes[i] == STEADY_SUCCEEDED);
    }
    ck_assert_int_gt(retries, 10);
    ck_assert_int_le(retries, 10 + first_attempts / 10);
}

static pthread_mutex_t applications_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t completion_began;

static void take_applications_lock(const steady_entry *entry, void *user)
{
    (void)entry, (void)user;
    sem_post(&completion_began);
    pthread_mutex_lock(&applications_lock);
    pthread_mutex_unlock(&applications_lock);
}

static void *send_one(void *trial)
{
    trial_send(trial);
    return NULL;
}

TEST(a_journal_is_opened_used_and_closed_while_another_thread_drives_the_client)
{
    struct trial driver = trial_begin(SERVER({.kind = STEP_HANG}), "POST", "deadline=none");
    pthread_t thread;
    pthread_create(&thread, NULL, send_one, &driver);
    server_await(driver.server, 1);
    client = driver.client;
    server = SERVER({0});
    steady_request *request = steady_request_new("POST", server_url(server, "/"));
    sem_init(&completion_began, 0, 0);
    for (char id[] = "a"; *id <= 't'; ++*id) {
        open_journal();
        pthread_mutex_lock(&applications_lock);
        ck_assert(steady_journal_submit(journal, id, request, take_applications_lock, NULL, NULL));
        sem_wait(&completion_began);
        ck_assert(steady_journal_acknowledge(journal, id, NULL));
        pthread_mutex_unlock(&applications_lock);
        steady_journal_close(journal);
    }
    ck_assert_uint_eq(server_request_count(server), 20);
    server_hang_up(driver.server);
    pthread_join(thread, NULL);
    steady_request_free(request);
    server_stop(server);
    trial_end(&driver);
}
