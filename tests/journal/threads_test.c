/* Many threads on one journal and its client, on real sockets. */
#include "base/random.h"
#include "database.h"
#include "support/server.h"
#include "support/test.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/journal.h>
#include <steady/steady.h>

enum {
    THREADS = 16,
    CALLS_EACH = 20,
    SLOTS = 8,
    /* Fewer than there are calls, so that threads meet on an id. */
    ORDERS = 200
};

static steady_client *client;
static steady_journal *journal;
static struct server *server;
static int charges[ORDERS];
static atomic_int owed_completions;
static atomic_bool was_reported[ORDERS][STEADY_UNKNOWN + 1];
static atomic_int refusals;
static int first_attempts;
static int retries;
static int overdrafts;

/* It does not dedupe, so every repeat of a charge is a second one. */
static struct step charge(const struct http_request *request, size_t index, void *random)
{
    (void)index;
    const uint64_t luck = sy_random_next(random) % 20;
    if (luck < 3)
        return (struct step){.status = 425};
    const long order = strtol(http_request_header(request, "Order"), NULL, 10);
    if (order < ORDERS)
        charges[order]++;
    return (struct step){.kind = luck == 3 ? STEP_DROP : STEP_REPLY,
                         .status = luck == 4 ? 502 : 200};
}

static void watch_budget(const steady_event *event, void *user)
{
    (void)user;
    if (steady_event_kind(event) != STEADY_EVENT_ATTEMPT_STARTED)
        return;
    ++*(steady_attempt_number(steady_event_attempt(event)) == 1 ? &first_attempts : &retries);
    /* A first attempt earns when it gets its slot, and starts only once the journal has it. */
    overdrafts += retries > 10 + (first_attempts + SLOTS) / 10;
}

static void note(const steady_entry *entry, void *user)
{
    (void)user;
    was_reported[strtol(steady_entry_id(entry), NULL, 10)][steady_entry_outcome(entry)] = true;
    steady_journal_acknowledge(journal, steady_entry_id(entry), NULL);
    owed_completions--;
}

static void make_call(uint64_t order, uint64_t way)
{
    char id[24];
    (void)snprintf(id, sizeof id, "%d", way == 0 ? ORDERS : (int)order);
    steady_request *request = steady_request_new("POST", server_url(server, "/"));
    steady_request_set_header(request, "Order", id);
    steady_cancel *cancel = way == 1 ? steady_cancel_new(client) : NULL;
    steady_request_set_cancel(request, cancel);
    owed_completions += way != 0;
    if (way == 0) {
        steady_result_free(steady_client_send(client, request));
    } else if (way < 4) {
        refusals += !steady_journal_submit(journal, id, request, note, NULL, NULL) ||
                    (way == 2 && !steady_journal_flush(journal, NULL));
        steady_client_run_once(client, 0);
        steady_cancel_trigger(cancel);
        steady_entry_free(steady_journal_find(journal, id, NULL));
    } else {
        steady_entry *entry = steady_journal_send(journal, id, request, NULL);
        if (entry)
            note(entry, NULL);
        steady_entry_free(entry);
    }
    steady_cancel_free(cancel);
    steady_request_free(request);
}

static void *work(void *random)
{
    for (int i = 0; i < CALLS_EACH; i++)
        make_call(sy_random_next(random) % ORDERS, sy_random_next(random) % 7);
    steady_client_run(client);
    return NULL;
}

TEST(every_journalled_call_of_sixteen_threads_completes_once_and_truly_within_the_budget)
{
    uint64_t randoms[THREADS + 1];
    for (size_t i = 0; i <= THREADS; i++)
        randoms[i] = test_random();
    server = server_start_handler(charge, &randoms[THREADS]);
    steady_options *options = steady_options_new();
    steady_options_set(options, "throttle", "false");
    steady_options_set(options, "base-delay", "1ms");
    steady_options_set_integer(options, "concurrency", SLOTS);
    steady_options_set_event_callback(options, watch_budget, NULL);
    client = steady_client_new(options, NULL);
    steady_options_free(options);
    char path[256];
    (void)snprintf(path, sizeof path, "%s/journal", test_folder());
    if (database_url())
        database_empty();
    journal = steady_journal_open(database_url() ? database_url() : path, client,
                                  STEADY_JOURNAL_CREATE, NULL);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, &randoms[i]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_uint_eq(steady_journal_pending(journal), 0);
    steady_journal_close(journal);
    steady_client_free(client);
    server_stop(server);
    ck_assert_int_eq(owed_completions, 0);
    ck_assert_int_eq(refusals, 0);
    ck_assert_int_eq(overdrafts, 0);
    int paid = 0;
    for (size_t i = 0; i < ORDERS; i++) {
        ck_assert_int_le(charges[i], !was_reported[i][STEADY_FAILED]);
        ck_assert_int_ge(charges[i], was_reported[i][STEADY_SUCCEEDED]);
        paid += charges[i];
    }
    ck_assert_int_gt(paid, ORDERS / 4);
}
