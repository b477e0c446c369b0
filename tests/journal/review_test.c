/* Dead letters: retrying, resolving and pruning. */
#include "rig.h"

#include <stdlib.h>

static void retry(const char *id)
{
    rig.status = 201;
    ck_assert(steady_journal_retry(rig.journal, id, NULL, note_entry, NULL, NULL));
    steady_client_run(rig.client);
}

static size_t prune(int64_t age_ms)
{
    size_t count = 99;
    ck_assert(steady_journal_prune(rig.journal, age_ms, &count, NULL));
    return count;
}

TEST(a_retry_sends_a_refused_call_again_and_keeps_its_history)
{
    START(0, NULL);
    pay("a", 402);
    retry("a");
    ck_assert_str_eq(sent(1, "Idempotency-Key"), sent(0, "Idempotency-Key"));
    json_t *description = steady_journal_describe(rig.journal, "a", NULL);
    const char *url = NULL;
    int statuses[2] = {0};
    ck_assert_int_eq(json_unpack(description, "{ss si s[{si}!]}", "url", &url, "status",
                                 &statuses[1], "earlier", "status", &statuses[0]),
                     0);
    ck_assert_str_eq(url, URL);
    ck_assert(statuses[0] == 402 && statuses[1] == 201);
    json_decref(description);

    steady_error *error = NULL;
    ck_assert(!steady_journal_retry(rig.journal, "a", NULL, NULL, NULL, &error));
    assert_contains(message_of(error), "has succeeded");
    rig_stop();
}

TEST(a_retry_needs_the_headers_that_the_client_had)
{
    START(0, "Stripe-Account: acct_1");
    pay("a", 401);
    START(0, NULL);
    retry("a");
    assert_contains(latest("message"), "Stripe-Account");
    ck_assert_uint_eq(sent_count(), 1);
    rig_stop();
}

TEST(an_unknown_call_is_sent_again_only_once_it_is_resolved_as_failed)
{
    START(0, NULL);
    pay("a", LOSE);
    retry("a");
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert(steady_journal_resolve(rig.journal, "a", STEADY_FAILED, NULL, NULL));
    retry("a");
    ck_assert_str_eq(latest("outcome"), "succeeded");
    rig_stop();
}

TEST(a_resolution_is_on_disk_at_once_and_is_delivered_as_a_result)
{
    START(0, NULL);
    pay("a", 500);
    ck_assert(steady_journal_acknowledge(rig.journal, "a", NULL));
    ck_assert(steady_journal_resolve(rig.journal, "a", STEADY_SUCCEEDED, "ticket 7", NULL));
    rig_crash();
    START(STEADY_JOURNAL_RESEND, "server-dedupes=true");
    ck_assert(steady_journal_resume(rig.journal, NULL, note_entry, NULL, NULL));
    steady_client_run(rig.client);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    assert_contains(latest("message"), "ticket 7");
    pay("a", 201);
    ck_assert_uint_eq(sent_count(), 1);
    rig_stop();
}

TEST(only_an_unknown_call_that_is_not_running_can_be_resolved_as_failed)
{
    static const char *const cases[][2] = {
        {"paid", "only an unknown call"}, {"running", "being sent"}, {"absent", "no id"}};
    START(0, NULL);
    pay("paid", 201);
    rig.status = HANG;
    submit("running", charge("running"));
    rig_await(2);
    for (size_t i = 0; i < 3; i++) {
        steady_error *error = NULL;
        ck_assert(!steady_journal_resolve(rig.journal, cases[i][0], STEADY_FAILED, NULL, &error));
        assert_contains(message_of(error), cases[i][1]);
    }
    rig_stop();
}

static const int earlier_answers[] = {201, 402, 429, LOSE};

TEST_EACH(news_of_a_charge_is_accepted_in_any_state_and_never_undone, earlier_answers)
{
    START(STEADY_JOURNAL_RESEND, "server-dedupes=true");
    pay("a", earlier_answers[row]);
    if (earlier_answers[row] == LOSE)
        ck_assert(steady_journal_resolve(rig.journal, "a", STEADY_FAILED, NULL, NULL));
    ck_assert(steady_journal_resolve(rig.journal, "a", STEADY_SUCCEEDED, NULL, NULL));
    ck_assert(steady_journal_resolve_with_body(rig.journal, "a", "webhook", "news", 4, NULL));
    ck_assert(steady_journal_resolve(rig.journal, "a", STEADY_SUCCEEDED, NULL, NULL));
    ck_assert(!steady_journal_resolve(rig.journal, "a", STEADY_FAILED, NULL, NULL));
    START(STEADY_JOURNAL_RESEND, "server-dedupes=true");
    pay("a", 201);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    ck_assert_str_eq(latest("body"), earlier_answers[row] == 201 ? "paid" : "news");
    ck_assert_uint_eq(sent_count(), 1);
    rig_stop();
}

static const bool is_from_outside[] = {false, true};

TEST_EACH(news_of_a_charge_in_mid_call_outlives_the_calls_own_end, is_from_outside)
{
    START(0, NULL);
    rig.status = HANG;
    submit("a", charge("a"));
    rig_await(1);
    steady_journal *other = steady_journal_open(rig.path, NULL, 0, NULL);
    steady_journal *told = is_from_outside[row] ? other : rig.journal;
    steady_error *error = NULL;
    ck_assert(!steady_journal_resolve(told, "a", STEADY_FAILED, NULL, &error));
    assert_contains(message_of(error), "being sent");
    ck_assert(steady_journal_resolve(told, "a", STEADY_SUCCEEDED, "webhook", NULL));
    steady_journal_close(other);
    steady_client_run(rig.client);
    for (int i = 0; i < 2; i++) {
        ck_assert_str_eq(latest("outcome"), "succeeded");
        assert_contains(latest("message"), "webhook");
        START(STEADY_JOURNAL_RESEND, "server-dedupes=true");
        pay("a", 201);
    }
    ck_assert_uint_eq(sent_count(), 1);
    rig_stop();
}

TEST_EACH(a_call_that_is_resolved_while_it_queues_is_never_sent, is_from_outside)
{
    START(0, "concurrency=1");
    rig.status = HANG;
    steady_request *request = charge("first");
    ck_assert(steady_journal_submit(rig.journal, "first", request, NULL, NULL, NULL));
    steady_request_free(request);
    request = charge("a");
    steady_request_set_option(request, "deadline", "1h");
    submit("a", request);
    rig_await(1);
    steady_journal *other = steady_journal_open(rig.path, NULL, 0, NULL);
    ck_assert(steady_journal_resolve(is_from_outside[row] ? other : rig.journal, "a",
                                     STEADY_SUCCEEDED, NULL, NULL));
    steady_journal_close(other);
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert_str_eq(latest("id"), "a");
    ck_assert_str_eq(latest("outcome"), "succeeded");
    rig_stop();
}

static const bool was_resolved[] = {false, true};

TEST_EACH(a_replayed_error_brings_a_new_key_only_after_a_resolution, was_resolved)
{
    START(0, "server-dedupes=true");
    rig.stores_errors = true;
    pay("a", 500);
    if (was_resolved[row])
        ck_assert(steady_journal_resolve(rig.journal, "a", STEADY_FAILED, NULL, NULL));
    retry("a");
    ck_assert_uint_eq(sent_count(), was_resolved[row] ? 3 : 2);
    ck_assert_str_eq(sent(1, "Idempotency-Key"), sent(0, "Idempotency-Key"));
    ck_assert_str_eq(latest("outcome"), was_resolved[row] ? "succeeded" : "unknown");
    ck_assert_str_eq(latest("idempotency_key"), sent(sent_count() - 1, "Idempotency-Key"));
    rig_stop();
}

TEST(pruning_drops_the_details_and_leaves_the_id_unpayable)
{
    START(STEADY_JOURNAL_AUTO_ACKNOWLEDGE, NULL);
    rig.body = "a receipt";
    pay("a", 201);
    pay("b", 402);
    ck_assert_uint_eq(prune(3600 * INT64_C(1000)), 0);
    ck_assert_uint_eq(prune(0), 2);
    ck_assert_uint_eq(prune(0), 0);
    START(STEADY_JOURNAL_RESEND, NULL);
    ck_assert(!is_on_disk("a receipt") && !is_on_disk("shop.test"));
    pay("a", 201);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    ck_assert_str_eq(latest("status"), "201");
    assert_contains(refusal("a", charge("other")), "another request");
    retry("b");
    assert_contains(latest("message"), "pruned");
    ck_assert_uint_eq(sent_count(), 2);
    rig_stop();
}

TEST(pruning_spares_dead_letters_and_what_was_not_acknowledged)
{
    START(0, NULL);
    pay("a", 201);
    pay("b", LOSE);
    pay("c", 429);
    ck_assert(steady_journal_acknowledge(rig.journal, "b", NULL));
    ck_assert(steady_journal_acknowledge(rig.journal, "c", NULL));
    ck_assert_uint_eq(prune(0), 0);
    rig_stop();
}
