/* Three runs over one journal: two in a shortage, and one that must find everything in order. */
#include "allocation/shop.h"
#include "allocation/sweep.h"
#include "support/disk.h"

#include <jansson.h>
#include <steady/journal.h>
#include <string.h>
#include <unistd.h>

#define PATH "journal"

enum {
    REPORT_MEMBERS = 8
};

struct story {
    struct shop shop;
    steady_mock *mock;
    steady_journal *journal;
    long owed_completions;
    size_t untruths;
    steady_outcome outcomes[ORDERS];
};

static void note_entry(const steady_entry *entry, void *user)
{
    struct story *story = user;
    enum order order = 0;
    while (order < ORDERS && strcmp(order_ids[order], steady_entry_id(entry)) != 0)
        order++;
    const steady_outcome outcome = steady_entry_outcome(entry);
    const char *body = steady_entry_body(entry, NULL);
    const bool owns_to_loss = !*body && steady_journal_error(story->journal);
    if (order == ORDERS || !shop_confirms(&story->shop, order, outcome) ||
        (outcome == STEADY_SUCCEEDED && strcmp(body, RECEIPT) != 0 && !owns_to_loss)) {
        story->untruths++;
        return;
    }
    story->outcomes[order] = outcome;
    json_t *report = steady_entry_report(entry);
    story->untruths += report && json_object_size(report) < REPORT_MEMBERS;
    json_decref(report);
    if (order == THROTTLED)
        steady_journal_acknowledge(story->journal, order_ids[order], NULL);
}

static void note_completion(const steady_entry *entry, void *user)
{
    ((struct story *)user)->owed_completions--;
    note_entry(entry, user);
}

/* Returns how many of the orders the journal accepted. */
static size_t run(struct story *story, bool resumes)
{
    size_t accepted = 0;
    steady_client *client = shop_client(story->mock, NULL);
    story->journal =
        client
            ? steady_journal_open(PATH, client, STEADY_JOURNAL_CREATE | STEADY_JOURNAL_RESEND, NULL)
            : NULL;
    if (story->journal && resumes) {
        steady_journal_resume(story->journal, NULL, note_entry, story, NULL);
        steady_client_run(client);
        json_decref(steady_journal_describe(story->journal, order_ids[OWN_KEY], NULL));
    }
    for (enum order order = 0; story->journal && order < ORDERS; order++) {
        steady_request *request = shop_request(order);
        accepted += steady_journal_submit(story->journal, order_ids[order], request,
                                          note_completion, story, NULL);
        steady_request_free(request);
    }
    story->owed_completions += (long)accepted;
    if (client)
        steady_client_run(client);
    steady_journal_close(story->journal);
    steady_client_free(client);
    return accepted;
}

static long pay_and_restart(struct shortage shortage)
{
    struct story story = {.mock = steady_mock_new(test_seed())};
    steady_mock_set_handler(story.mock, shop_mock, &story.shop);
    disk_enter();
    unlink(PATH);
    unlink(PATH "-wal");

    shortage_begin(shortage);
    run(&story, false);
    run(&story, true);
    const long count = shortage_end();

    expect(run(&story, false) == ORDERS);
    expect(story.owed_completions == 0);
    expect(story.untruths == 0);
    for (enum order order = 0; order < ORDERS; order++) {
        expect(shop_confirms(&story.shop, order, story.outcomes[order]));
        /* A result that could not be recorded is unknown, unless a key lets it be found out. */
        const bool may_be_lost = count == shortage.nth && order != OWN_KEY && order != KEY_IN_BODY;
        expect(story.outcomes[order] == usual_outcomes[order] ||
               (may_be_lost && story.outcomes[order] == STEADY_UNKNOWN));
    }
    steady_mock_free(story.mock);
    return count;
}

TEST_ROWS(a_journal_never_pays_twice_and_stays_usable, 2)
{
    sweep(pay_and_restart, row, 61);
}

static void report_short_of_memory(const steady_entry *entry, void *failures)
{
    json_t *whole = steady_entry_report(entry);
    for (bool had_enough = false; !had_enough;) {
        allocation_countdown = ++*(long *)failures;
        json_t *report = steady_entry_report(entry);
        had_enough = allocation_countdown > 0;
        allocation_countdown = 0;
        ck_assert(report ? json_equal(report, whole) : !had_enough);
        json_decref(report);
    }
    json_decref(whole);
}

/* The second run adds to the report what the first one knew. */
TEST(an_entrys_report_is_whole_or_null)
{
    struct story story = {.mock = steady_mock_new(test_seed())};
    steady_mock_set_handler(story.mock, shop_mock, &story.shop);
    disk_enter();
    steady_client *client = shop_client(story.mock, NULL);
    steady_journal *journal =
        steady_journal_open(PATH, client, STEADY_JOURNAL_CREATE | STEADY_JOURNAL_RESEND, NULL);
    steady_request *request = shop_request(LOST);
    for (int runs = 0; runs < 2; runs++) {
        long failures = 0;
        steady_journal_submit(journal, "lost", request, report_short_of_memory, &failures, NULL);
        steady_client_run(client);
        ck_assert_int_gt(failures, REPORT_MEMBERS);
    }
    steady_request_free(request);
    steady_journal_close(journal);
    steady_client_free(client);
    steady_mock_free(story.mock);
}
