/* Fails each allocation of a journal's life in turn: the library's, jansson's and SQLite's. */
#include "support/disk.h"
#include "support/scarcity.h"
#include "support/test.h"

#include <jansson.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <steady/journal.h>
#include <steady/steady.h>
#include <unistd.h>

static sqlite3_mem_methods plenty;
static pthread_t starved_thread;
static bool starves_sqlite;

/* Faults are only noted here, since an assertion allocates. */
struct shop {
    steady_mock *mock;
    steady_client *client;
    size_t expected; /* completions */
    bool was_misreported;
};

/* The writer's thread is spared, so that every run counts the same allocations. */
static void *scarce_sqlite_malloc(int size)
{
    const bool fails = pthread_equal(pthread_self(), starved_thread) && starves_sqlite &&
                       allocation_countdown > 0 && --allocation_countdown == 0;
    return fails ? NULL : plenty.xMalloc(size);
}

static void judge(const steady_entry *entry, void *user)
{
    struct shop *shop = user;
    shop->expected--;
    json_decref(steady_entry_report(entry));
    const bool was_paid = steady_mock_request_count(shop->mock) > 0;
    shop->was_misreported |=
        steady_entry_outcome(entry) == (was_paid ? STEADY_FAILED : STEADY_SUCCEEDED);
}

static void add_token(const char *id, steady_request *request, void *user)
{
    (void)id;
    (void)user;
    steady_request_set_header(request, "Authorization", "Bearer s3cret-token");
}

/* Accepts the order and closes; then sends it from the journal, and looks at it. */
static void live(struct shop *shop, int first_run)
{
    for (int run = first_run; run < 2; run++) {
        steady_journal *journal =
            steady_journal_open("journal", shop->client, STEADY_JOURNAL_CREATE, NULL);
        starves_sqlite = true;
        steady_request *request = steady_request_new("POST", "http://shop.test/charges");
        steady_request_add_form(request, "order", "a");
        steady_request_set_option(request, "max-attempts", "1");
        add_token("a", request, NULL);
        if (run == 1) {
            shop->expected += steady_journal_retry(journal, "a", add_token, judge, shop, NULL);
            steady_client_run(shop->client);
            json_decref(steady_journal_describe(journal, "a", NULL));
            steady_journal_acknowledge(journal, "a", NULL);
        }
        shop->expected += steady_journal_submit(journal, "a", request, judge, shop, NULL);
        steady_request_free(request);
        starves_sqlite = false;
        steady_journal_close(journal);
        steady_client_run(shop->client);
    }
}

TEST(a_lack_of_memory_never_sends_twice_or_gives_a_wrong_outcome)
{
    disk_enter();
    starved_thread = pthread_self();
    ck_assert_int_eq(sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plenty), SQLITE_OK);
    sqlite3_mem_methods scarce = plenty;
    scarce.xMalloc = scarce_sqlite_malloc;
    ck_assert_int_eq(sqlite3_config(SQLITE_CONFIG_MALLOC, &scarce), SQLITE_OK);
    json_set_alloc_funcs(failing_malloc, free);

    long failing = 0;
    for (bool has_failed = true; has_failed;) {
        struct shop shop = {.mock = steady_mock_new(1)};
        steady_mock_step_reply(steady_mock_add_step(shop.mock), 201, "paid", 4);
        steady_options *options = steady_options_new();
        steady_options_set_mock(options, shop.mock);
        shop.client = steady_client_new(options, NULL);
        steady_options_free(options);

        allocation_countdown = ++failing;
        live(&shop, 0);
        has_failed = allocation_countdown <= 0;
        allocation_countdown = 0;
        live(&shop, 1);
        ck_assert(shop.expected == 0 && !shop.was_misreported);
        ck_assert_uint_le(steady_mock_request_count(shop.mock), 1);
        ck_assert(has_failed || steady_mock_request_count(shop.mock) == 1);

        steady_client_free(shop.client);
        steady_mock_free(shop.mock);
        ck_assert_int_eq(unlink("journal"), 0);
        ck_assert_uint_eq(disk_entry_count(), 0);
    }
    ck_assert_int_gt(failing, 100);
}
