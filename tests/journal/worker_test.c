/* Queued calls, and the worker that sends them. Rounds and leases take real time, so they are
 * tested through the command. */
#include "database.h"
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <steady/worker.h>

static void enqueue(const char *id, steady_request *request, int64_t delay_ms)
{
    steady_error *error = NULL;
    const bool is_stored = steady_journal_enqueue(rig.journal, id, request, delay_ms, &error);
    ck_assert_msg(is_stored, "%s", steady_error_message(error));
    steady_request_free(request);
}

static void note_and_stop(const steady_entry *entry, void *worker)
{
    note_entry(entry, NULL);
    steady_worker_stop(worker);
}

/* Until the queue is empty, or with note_and_stop, until the first result. */
static void work(steady_entry_fn *done)
{
    steady_worker *worker = steady_worker_new(rig.journal, STEADY_WORKER_DRAIN, NULL);
    steady_worker_set_callbacks(worker, NULL, done, worker);
    ck_assert(steady_worker_run(worker, NULL));
    steady_worker_free(worker);
}

static bool is_due_later(const char *id)
{
    json_t *description = steady_journal_describe(rig.journal, id, NULL);
    const bool is_so = json_is_string(json_object_get(description, "due_at"));
    json_decref(description);
    return is_so;
}

TEST(a_worker_sends_what_was_left_without_a_client_under_the_key_that_it_got_then)
{
    START(0, "base-url=http://shop.test/v1", "bearer=the-s3cret");
    steady_journal *other = steady_journal_open(rig.path, NULL, 0, NULL);
    steady_request *request = steady_request_new("POST", "charges");
    steady_request_add_form(request, "amount", "5");
    ck_assert(steady_journal_enqueue(other, "a", request, 0, NULL));
    steady_entry *queued = steady_journal_find(other, "a", NULL);
    work(note_entry);
    ck_assert(steady_journal_enqueue(other, "a", request, 0, NULL));
    work(note_entry);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert_str_eq(sent(0, "url"), "http://shop.test/v1/charges");
    ck_assert_str_eq(sent(0, "Authorization"), "Bearer the-s3cret");
    ck_assert_str_eq(sent(0, "Idempotency-Key"), steady_entry_idempotency_key(queued));
    submit("a", steady_request_copy(request));
    steady_client_run(rig.client);
    ck_assert_str_eq(latest("outcome"), "succeeded");

    steady_error *error = NULL;
    steady_request_add_form(request, "amount", "6");
    ck_assert(!steady_journal_enqueue(other, "a", request, 0, &error));
    assert_contains(message_of(error), "another request");
    steady_request_add_form(request, "cvc", "123");
    ck_assert(!steady_journal_enqueue(other, "b", request, 0, &error));
    assert_contains(message_of(error), "holds a secret");
    steady_request_free(request);
    steady_entry_free(queued);
    steady_journal_close(other);
    rig_stop();
}

TEST(a_worker_and_a_resume_keep_to_their_queue_and_to_what_is_due)
{
    START(0, NULL);
    steady_request *request = charge("refund");
    steady_request_set_option(request, "queue", "refunds");
    enqueue("refund", request, 0);
    enqueue("tomorrow", charge("tomorrow"), 86400000);
    ck_assert(steady_journal_resume(rig.journal, NULL, note_entry, NULL, NULL));
    steady_client_run(rig.client);
    enqueue("now", charge("now"), 0);
    work(note_and_stop);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert(is_due_later("tomorrow"));
    START(0, "queue=refunds");
    work(note_entry);
    ck_assert_uint_eq(sent_count(), 2);
    ck_assert_str_eq(latest("id"), "refund");
    rig_stop();
}

TEST(a_resume_lends_an_unbound_credential_to_its_own_calls_but_not_to_those_from_sql)
{
    START(0, "bearer=the-s3cret");
    enqueue("own", charge("own"), 0);
    if (database_url())
        database_run("SELECT steady.submit('sql', '{\"url\": \"http://other.test/\"}')");
    ck_assert(steady_journal_resume(rig.journal, NULL, note_entry, NULL, NULL));
    steady_client_run(rig.client);
    ck_assert_uint_eq(entry_count(), database_url() ? 2 : 1);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert_str_eq(sent(0, "url"), URL);
    rig_stop();
}

static const struct {
    const char *options[2];
    const char *outcome;
    int answer;
    bool is_put_off;
} rounds[] = {
    {{NULL}, "failed", 429, true},
    {{NULL}, "failed", REFUSE, true},
    {{NULL}, "failed", 400, false},
    {{NULL}, "failed", 401, false},
    {{NULL}, "unknown", 503, false},
    {{NULL}, "unknown", HANG, false},
    {{"server-dedupes=true"}, "unknown", 503, true},
    {{"server-dedupes=true"}, "unknown", LOSE, true},
    {{"retry-for=900ms"}, "failed", 429, false},
    {{"server-dedupes=true", "key-retention=900ms"}, "unknown", LOSE, false},
};

TEST_EACH(only_a_call_that_may_yet_succeed_safely_gets_a_later_round, rounds)
{
    START(0, rounds[row].options[0], rounds[row].options[1]);
    rig.status = rounds[row].answer;
    enqueue("a", charge("a"), 0);
    work(note_and_stop);
    ck_assert_uint_eq(entry_count(), 1);
    ck_assert_str_eq(latest("outcome"), rounds[row].outcome);
    ck_assert_str_eq(latest("finished"), rounds[row].is_put_off ? "false" : "true");
    rig_stop();
}

static const char *const dedupes[] = {"server-dedupes=false", "server-dedupes=true"};

TEST_EACH(a_worker_repeats_what_a_dead_process_may_have_sent_only_if_that_is_safe, dedupes)
{
    START(0, dedupes[row]);
    rig.status = HANG;
    submit("a", charge("a"));
    rig_await(1);
    rig_crash();
    START(0, dedupes[row]);
    work(note_entry);
    ck_assert_uint_eq(sent_count(), 1 + (size_t)row);
    ck_assert_str_eq(latest("outcome"), row == 0 ? "unknown" : "succeeded");
    ck_assert_str_eq(latest("idempotency_key"), sent(0, "Idempotency-Key"));
    rig_stop();
}

static const char *const detours[] = {"another origin", "Host", "unix-socket"};

TEST_EACH(no_queued_call_leads_the_workers_credential_elsewhere, detours)
{
    START(0, "base-url=http://shop.test", "bearer=the-s3cret");
    steady_request *request = steady_request_new("POST", row == 0 ? "http://shop.test:81/" : "/a");
    if (row == 1)
        steady_request_set_header(request, "Host", "other.test");
    if (row == 2)
        steady_request_set_option(request, "unix-socket", "other");
    enqueue("a", request, 0);
    work(note_entry);
    ck_assert_uint_eq(sent_count(), 0);
    ck_assert_str_eq(latest("outcome"), "failed");
    ck_assert_str_eq(latest("finished"), "true");
    ck_assert_str_eq(latest("final"), row == 0 ? "false" : "true");
    assert_contains(latest("message"), detours[row]);
    rig_stop();
}

TEST(a_credential_without_a_base_url_makes_no_worker)
{
    START(0, "X-Api-Key: the-s3cret");
    steady_error *error = NULL;
    ck_assert_ptr_null(steady_worker_new(rig.journal, 0, &error));
    assert_contains(message_of(error), "X-Api-Key");
    rig_stop();
}

TEST(an_oauth_token_without_a_base_url_makes_no_worker)
{
    START(0, "oauth-token-url=http://login.test/", "oauth-client=id:the-s3cret");
    steady_error *error = NULL;
    ck_assert_ptr_null(steady_worker_new(rig.journal, 0, &error));
    assert_contains(message_of(error), "oauth-client");
    rig_stop();
}

TEST(a_worker_that_gets_no_token_keeps_the_call_for_later)
{
    START(0, "base-url=http://shop.test", "oauth-token-url=http://login.test/",
          "oauth-client=id:the-s3cret");
    rig.status = 401;
    enqueue("a", charge("a"), 0);
    work(note_and_stop);
    ck_assert_uint_eq(sent_count(), 1);
    assert_contains(latest("message"), "no token");
    ck_assert(is_due_later("a"));
    rig_stop();
}

TEST(the_metrics_count_what_waits_and_what_is_dead)
{
    START(0, "queue=a\"b");
    pay("lost", LOSE);
    pay("declined", 402);
    enqueue("now", charge("now"), 0);
    enqueue("tomorrow", charge("tomorrow"), 86400000);
    steady_worker *worker = steady_worker_new(rig.journal, 0, NULL);
    char *text = steady_worker_metrics(worker);
    assert_contains(text, "\nsteady_queue_pending{queue=\"a\\\"b\"} 2\n");
    assert_contains(text, "\nsteady_queue_due{queue=\"a\\\"b\"} 1\n");
    assert_contains(text, "outcome=\"failed\"} 0\nsteady_queue_dead_letters{queue=\"a\\\"b\","
                          "outcome=\"unknown\"} 1\n");
    free(text);
    steady_worker_free(worker);
    rig_stop();
}
