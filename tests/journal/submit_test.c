/* Ids: what a submission does, given what the journal already knows. */
#include "rig.h"

#include <stdio.h>
#include <string.h>

TEST(a_known_id_gives_the_stored_result_also_after_a_restart)
{
    START(0, NULL);
    pay("a", 201);
    ck_assert_str_eq(latest("live"), "true");
    START(STEADY_JOURNAL_RESEND, NULL);
    pay("a", 500);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert_str_eq(latest("live"), "false");
    ck_assert_str_eq(latest("outcome"), "succeeded");
    ck_assert_str_eq(latest("status"), "201");
    ck_assert_str_eq(latest("body"), "paid");
    ck_assert_str_eq(latest("idempotency_key"), sent(0, "Idempotency-Key"));
    rig_stop();
}

TEST(a_running_call_is_joined_and_nothing_completes_inside_submit)
{
    START(STEADY_JOURNAL_RESEND, NULL);
    submit("a", charge("a"));
    submit("a", charge("a"));
    ck_assert_uint_eq(entry_count(), 0);
    ck_assert_uint_eq(steady_journal_pending(rig.journal), 2);
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert_uint_eq(entry_count(), 2);
    ck_assert_uint_eq(steady_journal_pending(rig.journal), 0);
    rig_stop();
}

enum {
    IN_METHOD,
    IN_PATH,
    IN_QUERY,
    IN_HEADER,
    IN_BODY,
    IN_KEY,
    DIFFERENCES
};

TEST_ROWS(the_same_id_with_another_request_is_refused, DIFFERENCES)
{
    START(0, NULL);
    pay("a", 201);
    steady_request *other =
        steady_request_new(row == IN_METHOD ? "PUT" : "POST", row == IN_PATH ? URL "/2" : URL);
    const char *body = row == IN_BODY ? "{\"order\":\"b\"}" : "{\"order\":\"a\"}";
    steady_request_set_body(other, "application/json", body, strlen(body));
    if (row == IN_QUERY)
        steady_request_add_query(other, "amount", "2");
    if (row == IN_HEADER)
        steady_request_set_header(other, "Stripe-Account", "acct_2");
    if (row == IN_KEY)
        steady_request_set_idempotency_key(other, "mine");
    assert_contains(refusal("a", other), "another request");
    rig_stop();
}

TEST(header_order_and_case_and_tracing_make_no_other_request)
{
    START(0, NULL);
    steady_request *request = charge("a");
    steady_request_add_header(request, "A", "1");
    steady_request_add_header(request, "B", "2");
    submit("a", request);
    request = charge("a");
    steady_request_add_header(request, "b", "2");
    steady_request_add_header(request, "a", "1");
    steady_request_add_header(request, "X-Request-Id", "7");
    submit("a", request);
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 1);
    rig_stop();
}

TEST(a_relative_url_is_known_by_where_it_leads)
{
    START(0, "base-url=http://shop.test/");
    submit("a", steady_request_new("POST", "charges"));
    submit("a", steady_request_new("POST", URL));
    steady_client_run(rig.client);
    START(0, "base-url=http://other.test/");
    assert_contains(refusal("a", steady_request_new("POST", "charges")), "another request");
    rig_stop();
}

TEST(a_call_is_the_same_with_and_without_a_base_url)
{
    START(0, NULL);
    pay("absolute", 201);
    START(0, "base-url=http://shop.test");
    pay("absolute", 201);
    submit("relative", steady_request_new("POST", "/charges"));
    steady_client_run(rig.client);
    START(0, NULL);
    submit("relative", steady_request_new("POST", URL));
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 2);
    rig_stop();
}

static const int first_answers[] = {REFUSE, LOSE};

TEST_EACH(only_a_call_that_had_no_effect_moves_to_another_base_url, first_answers)
{
    START(0, "base-url=http://shop.test/v1", "server-dedupes=true");
    rig.status = first_answers[row];
    submit("a", steady_request_new("POST", "charges"));
    steady_client_run(rig.client);
    START(0, "base-url=http://other.test/v2", "server-dedupes=true");
    ck_assert(steady_journal_retry(rig.journal, "a", NULL, note_entry, NULL, NULL));
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert_str_eq(sent(0, "url"),
                     row == 0 ? "http://other.test/v2/charges" : "http://shop.test/v1/charges");
    ck_assert_str_eq(latest("outcome"), row == 0 ? "succeeded" : "unknown");
    rig_stop();
}

TEST(a_blocking_send_gives_an_entry_that_outlives_the_journal)
{
    START(0, NULL);
    steady_request *request = charge("a");
    steady_entry *live = steady_journal_send(rig.journal, "a", request, NULL);
    steady_entry *stored = steady_journal_send(rig.journal, "a", request, NULL);
    steady_error *error = NULL;
    steady_request_add_query(request, "amount", "2");
    ck_assert_ptr_null(steady_journal_send(rig.journal, "a", request, &error));
    assert_contains(message_of(error), "another request");
    steady_request_free(request);
    rig_stop();
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert(steady_entry_result(live) && !steady_entry_result(stored));
    ck_assert_str_eq(steady_entry_body(live, NULL), "paid");
    ck_assert_str_eq(steady_entry_body(stored, NULL), "paid");
    steady_entry_free(live);
    steady_entry_free(stored);
}

static ptrdiff_t read_nothing(void *buffer, size_t size, void *user)
{
    (void)buffer;
    (void)size;
    (void)user;
    return 0;
}

TEST(bad_ids_and_requests_are_refused_with_their_cause)
{
    char long_id[STEADY_JOURNAL_ID_MAX + 2] = "";
    memset(long_id, 'x', STEADY_JOURNAL_ID_MAX + 1);
    START(0, NULL);
    assert_contains(refusal(NULL, charge("a")), "1 to 1024 bytes");
    assert_contains(refusal("", charge("a")), "1 to 1024 bytes");
    assert_contains(refusal(long_id, charge("a")), "1 to 1024 bytes");
    assert_contains(refusal("caf\xe9", charge("a")), "UTF-8");
    assert_contains(refusal("a", steady_request_new("POST", "ftp://shop.test/")), "http");
    steady_request *streamed = charge("a");
    steady_request_set_body_reader(streamed, NULL, -1, read_nothing, NULL, NULL);
    assert_contains(refusal("a", streamed), "streamed");
    pay(long_id + 1, 201);
    pay("'); DROP TABLE calls; --", 201);
    ck_assert_uint_eq(sent_count(), 2);
    rig_stop();
}

static const struct {
    const char *outcome;
    int status;
    steady_plan plan;
} reruns[] = {
    {"succeeded", 201, STEADY_PLAN_STORED}, {"failed", 400, STEADY_PLAN_STORED},
    {"failed", 402, STEADY_PLAN_STORED},    {"failed", 401, STEADY_PLAN_SEND},
    {"failed", 403, STEADY_PLAN_SEND},      {"failed", 429, STEADY_PLAN_SEND},
    {"failed", REFUSE, STEADY_PLAN_SEND},   {"unknown", 500, STEADY_PLAN_REPLAY},
    {"unknown", LOSE, STEADY_PLAN_REPLAY},
};

TEST_EACH(only_dead_letters_are_sent_again_and_only_when_asked, reruns)
{
    START(0, "server-dedupes=true");
    pay("a", reruns[row].status);
    const size_t before = sent_count();
    pay("a", 201);
    ck_assert_uint_eq(sent_count(), before);
    ck_assert_str_eq(latest("outcome"), reruns[row].outcome);
    const char *key = latest("idempotency_key");

    START(STEADY_JOURNAL_RESEND, "server-dedupes=true");
    steady_plan plan = STEADY_PLAN_STORED;
    steady_request *request = charge("a");
    ck_assert(steady_journal_check(rig.journal, "a", request, &plan, NULL));
    ck_assert_int_eq(plan, reruns[row].plan);
    submit("a", request);
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), before + (plan != STEADY_PLAN_STORED));
    ck_assert_str_eq(sent(sent_count() - 1, "Idempotency-Key"), key);
    rig_stop();
}

TEST(the_last_reply_outlives_a_run_without_one)
{
    START(STEADY_JOURNAL_RESEND, NULL);
    rig.body = "oops";
    pay("a", 500);
    pay("a", 201);
    ck_assert_str_eq(latest("stop"), "unsafe");
    ck_assert_str_eq(latest("status"), "500");
    ck_assert_str_eq(latest("body"), "oops");
    rig_stop();
}

static void submit_again(const steady_entry *entry, void *times)
{
    note_entry(entry, NULL);
    steady_request *request = charge("a");
    if (--*(int *)times > 0)
        ck_assert(steady_journal_submit(rig.journal, "a", request, submit_again, times, NULL));
    ck_assert_str_eq(steady_entry_id(entry), "a");
    steady_request_free(request);
}

TEST(a_completion_may_submit_its_own_id_again)
{
    int times = 3;
    START(STEADY_JOURNAL_RESEND, "throttle=false");
    rig.status = 401;
    steady_request *request = charge("a");
    ck_assert(steady_journal_submit(rig.journal, "a", request, submit_again, &times, NULL));
    steady_request_free(request);
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 3);
    rig_stop();
}

/* Whatever happens in whatever order, a server that ignores keys never gets a second chance. */
TEST(no_sequence_of_events_repeats_a_write_that_may_have_been_applied)
{
    static const int answers[] = {201, 400, 401, 429, 500, LOSE, REFUSE};
    bool may_be_applied[40] = {false};
    START(STEADY_JOURNAL_RESEND, "breaker=false", "throttle=false");
    for (int step = 0; step < 200; step++) {
        const size_t order = test_random_below(40);
        const size_t before = sent_count();
        char id[8];
        (void)snprintf(id, sizeof id, "%zu", order);
        const int answer = rig.status = answers[test_random_below(7)];
        submit(id, charge(id));
        const uint64_t ending = test_random_below(8);
        for (uint64_t turns = test_random_below(4); turns > 0; turns--) {
            steady_client_run_once(rig.client, 0);
            ck_assert(steady_journal_flush(rig.journal, NULL));
        }
        if (ending == 0)
            rig_crash();
        if (ending < 2)
            START(STEADY_JOURNAL_RESEND, "breaker=false", "throttle=false");
        else
            steady_client_run(rig.client);
        ck_assert(sent_count() == before || !may_be_applied[order]);
        may_be_applied[order] |=
            sent_count() > before && (answer == 201 || answer == 500 || answer == LOSE);
        if (ending >= 2 && may_be_applied[order])
            ck_assert_str_ne(latest("outcome"), "failed");
    }
    rig_stop();
}
