/* After a crash or a close: what is sent, what is repeated, and what is delivered. */
#include "rig.h"

#include "database.h"
#include "journal/state.h"

#include <stdio.h>
#include <string.h>

#define HOUR_MS (INT64_C(3600) * 1000)

static void resume(steady_prepare_fn *prepare)
{
    ck_assert(steady_journal_resume(rig.journal, prepare, note_entry, NULL, NULL));
    steady_client_run(rig.client);
}

static void crash_while_sending(steady_request *request)
{
    rig.status = HANG;
    submit("a", request);
    rig_await(1);
    rig_crash();
}

TEST(only_the_calls_in_flight_become_unknown_and_the_queued_ones_are_sent)
{
    START(0, "concurrency=2");
    rig.status = HANG;
    for (int i = 0; i < 200; i++) {
        char id[16];
        (void)snprintf(id, sizeof id, "%d", i);
        submit(id, charge(id));
    }
    rig_await(2);
    rig_crash();
    START(0, NULL);
    resume(NULL);
    ck_assert_uint_eq(sent_count(), 200);
    ck_assert_uint_eq(entry_count(), 200);
    size_t unknown = 0;
    for (; entry_count() > 0; json_array_remove(rig.entries, entry_count() - 1))
        unknown += latest("outcome")[0] == 'u';
    ck_assert_uint_eq(unknown, 2);
    ck_assert_str_eq(sent(2, "body"), "{\"order\":\"2\"}");
    rig_stop();
}

static const struct {
    int answers[2];
    const char *outcome;
} waits[] = {
    {{429, 0}, "succeeded"},
    {{REFUSE, 0}, "succeeded"},
    {{500, 0}, "unknown"},
    {{429, HANG}, "unknown"},
};

TEST_EACH(a_call_that_waits_to_retry_is_unknown_only_if_it_may_have_been_applied, waits)
{
    START(0, "server-dedupes=true", "max-attempts=3", "jitter=none", "base-delay=1s",
          "throttle=false");
    rig.status = waits[row].answers[0];
    submit("a", charge("a"));
    steady_mock_advance_ms(rig.mock, 500);
    rig.status = waits[row].answers[1];
    if (rig.status)
        steady_mock_advance_ms(rig.mock, 1000);
    ck_assert(steady_journal_flush(rig.journal, NULL));
    rig_crash();
    START(0, NULL);
    resume(NULL);
    ck_assert_str_eq(latest("outcome"), waits[row].outcome);
    rig_stop();
}

TEST(a_restored_key_is_not_the_callers_word)
{
    START(0, NULL);
    crash_while_sending(charge("a"));
    START(0, NULL);
    resume(NULL);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert_str_eq(latest("outcome"), "unknown");
    ck_assert_str_eq(latest("stop"), "unsafe");
    ck_assert_str_eq(latest("idempotency_key"), sent(0, "Idempotency-Key"));
    rig_stop();
}

enum {
    BY_OPTION,
    BY_KEY,
    BY_HEADER,
    BY_FIELD,
    BY_METHOD,
    WAYS_TO_BE_SAFE
};

TEST_ROWS(a_call_that_is_safe_to_repeat_is_repeated_as_it_was, WAYS_TO_BE_SAFE)
{
    const char *option = row == BY_FIELD ? "key-field=idempotency_key" : "jitter=full";
    START(0, option);
    steady_request *request = row == BY_METHOD ? steady_request_new("PUT", URL) : charge("a");
    if (row == BY_OPTION)
        steady_request_set_option(request, "server-dedupes", "true");
    if (row == BY_KEY)
        steady_request_set_idempotency_key(request, "mine");
    if (row == BY_HEADER)
        steady_request_set_header(request, "idempotency-key", "mine");
    if (row == BY_FIELD)
        steady_request_set_body(request, NULL, "{\"idempotency_key\":\"mine\"}", 26);
    steady_request_add_query(request, "expand", "a&b");
    steady_request_set_header(request, "X-Shop", "7");
    crash_while_sending(request);
    START(0, option);
    resume(NULL);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    static const char *const fields[] = {
        "method", "url", "body", "Idempotency-Key", "idempotency-key", "X-Shop", "Content-Type"};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        ck_assert_str_eq(sent(1, fields[i]), sent(0, fields[i]));
    rig_stop();
}

static const char *const impatient_stops[] = {"deadline", "cancelled"};

/* A file has no leases, so there the call is taken up, and ends for the same reason. */
TEST_EACH(a_send_does_not_outwait_its_deadline_or_token_for_a_lease, impatient_stops)
{
    START(0, "server-dedupes=true");
    crash_while_sending(charge("a"));
    START(0, "server-dedupes=true");
    if (database_url())
        database_run("UPDATE steady.pending SET due_at = now() + '1 h'");
    steady_request *request = charge("a");
    steady_cancel *cancel = steady_cancel_new(rig.client);
    steady_request_set_cancel(request, cancel);
    if (row == 0)
        steady_request_set_deadline(request, steady_deadline_after_ms(rig.client, 0));
    else
        steady_cancel_trigger(cancel);
    steady_entry *entry = steady_journal_send(rig.journal, "a", request, NULL);
    note_entry(entry, NULL);
    ck_assert_str_eq(latest("outcome"), "unknown");
    ck_assert_str_eq(latest("stop"), impatient_stops[row]);
    ck_assert_str_eq(latest("finished"), database_url() ? "false" : "true");
    ck_assert_uint_eq(sent_count(), 1);
    steady_entry_free(entry);
    steady_cancel_free(cancel);
    steady_request_free(request);
    rig_stop();
}

static const int unsettling[] = {401, 400, 429, REFUSE};

TEST_EACH(a_replay_stays_unknown_until_the_server_settles_it, unsettling)
{
    START(0, "server-dedupes=true");
    crash_while_sending(charge("a"));
    START(0, "server-dedupes=true");
    pay("a", unsettling[row]);
    ck_assert_str_eq(latest("outcome"), "unknown");
    ck_assert_str_eq(latest("final"), "false");
    rig_stop();
}

static const char *const other_scopes[] = {"key-header=Request-Id", "Stripe-Account: acct_2",
                                           "Host: api-m.paypal.com"};

TEST_EACH(a_key_is_not_replayed_where_the_server_would_not_know_it, other_scopes)
{
    START(0, "server-dedupes=true");
    crash_while_sending(charge("a"));
    START(0, "server-dedupes=true", other_scopes[row]);
    resume(NULL);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert_str_eq(latest("outcome"), "unknown");
    assert_contains(latest("message"), "might not recognise its key");
    rig_stop();
}

/* Stripe keeps a key for a day, where the default is an hour. Only the first call names it. */
static const char *const gateway_calls[] = {"/charges", "/omitted", "/anonymous",
                                            "http://other.test/"};

TEST_EACH(a_shared_host_header_chooses_the_profile_only_where_it_is_sent, gateway_calls)
{
    START(0, "base-url=http://gateway.test", "Host: api.stripe.com");
    steady_request *request = steady_request_new("POST", gateway_calls[row]);
    if (row == 1)
        steady_request_set_header(request, "Host", NULL);
    steady_request_set_option(request, "anonymous", row == 2 ? "true" : "false");
    struct sy_description description = {0};
    ck_assert(sy_describe(&description, &rig.journal->service, request, NULL));
    ck_assert_int_eq(description.key_retention_us / 1000 / HOUR_MS, row == 0 ? 24 : 1);
    sy_description_free(&description);
    submit("a", request);
    steady_client_run(rig.client);
    ck_assert_int_eq(strcmp(sent(0, "Host"), "api.stripe.com") == 0, row == 0);
    rig_stop();
}

static const struct {
    const char *method, *first, *forgetful, *deliberate;
} cautions[] = {
    {"POST", "dedupe-endpoints=POST /refunds", "max-attempts=2", "dedupe-endpoints=POST /*"},
    {"POST", "profile=github", "profile=none", "server-dedupes=true"},
    {"POST", "key-retention=0s", "profile=stripe", "key-retention=1h"},
    {"PUT", "idempotent=false", "max-attempts=2", "idempotent=true"},
    {"GET", "idempotent=false", "max-attempts=2", "read-only=true"},
    {"GET", "X-HTTP-Method: POST", "X-HTTP-Method: POST", NULL},
};

static steady_request *cautious_call(int row)
{
    steady_request *request = steady_request_new(cautions[row].method, URL);
    if (strcmp(cautions[row].method, "POST") == 0)
        steady_request_set_idempotency_key(request, "order-7");
    return request;
}

TEST_EACH(a_replay_is_bolder_than_the_first_run_only_if_it_is_told_to_be, cautions)
{
    START(0, cautions[row].first);
    crash_while_sending(cautious_call(row));
    const char *const reruns[] = {cautions[row].first, cautions[row].forgetful,
                                  cautions[row].deliberate};
    for (size_t i = 0; i < 3 && reruns[i]; i++) {
        START(STEADY_JOURNAL_RESEND, reruns[i]);
        submit("a", cautious_call(row));
        steady_client_run(rig.client);
        ck_assert_uint_eq(sent_count(), i < 2 ? 1 : 2);
        ck_assert_str_eq(latest("outcome"), i < 2 ? "unknown" : "succeeded");
    }
    rig_stop();
}

/* As if the clocks had moved on by so much since the first send. */
static void age(int64_t by_date_ms, int64_t by_uptime_ms)
{
    struct sy_open_call *call = sy_open_call_acquire(rig.journal, "a", SY_MUST_BE_KNOWN, NULL);
    /* This machine's date means nothing to a database. */
    const bool is_databases = call->entry.record.first_sent.boot == SY_BOOT_OF_DATABASE;
    call->entry.record.first_sent.wall_ms -= is_databases ? by_uptime_ms : by_date_ms;
    call->entry.record.first_sent.uptime_ms -= by_uptime_ms;
    sy_open_call_save(call);
    rig_stop();
}

static const int64_t date_changes_ms[] = {HOUR_MS * 3 / 4, 0, -24 * HOUR_MS};

TEST_EACH(retention_counts_from_the_first_send_whatever_the_date_says, date_changes_ms)
{
    START(0, "server-dedupes=true");
    pay("a", LOSE);
    for (int i = 0; i < 2; i++) {
        age(date_changes_ms[row], HOUR_MS * 3 / 4);
        START(STEADY_JOURNAL_RESEND, "server-dedupes=true");
        pay("a", LOSE);
        ck_assert_uint_eq(sent_count(), 2);
    }
    ck_assert_str_eq(latest("stop"), "unsafe");
    rig_stop();
}

TEST(retention_does_not_count_from_a_connection_that_was_refused)
{
    START(0, "server-dedupes=true");
    pay("a", REFUSE);
    steady_journal_flush(rig.journal, NULL);
    json_t *description = steady_journal_describe(rig.journal, "a", NULL);
    ck_assert(json_is_null(json_object_get(description, "first_sent_at")));
    json_decref(description);
    rig_stop();
}

TEST(retention_does_not_count_from_a_send_that_was_refused)
{
    START(0, "server-dedupes=true");
    pay("a", 429);
    age(2 * HOUR_MS, 2 * HOUR_MS);
    START(STEADY_JOURNAL_RESEND, "server-dedupes=true", "throttle=false");
    pay("a", LOSE);
    pay("a", 201);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    rig_stop();
}

static const struct {
    struct sy_stamp now;
    int64_t age_ms;
} ages[] = {
    {{10060, 7, 560}, 60},
    {{9000, 7, 560}, 60},                 /* the date was set back */
    {{19000, 7, 560}, 9000},              /* or forward, or the machine was paused */
    {{10060, 8, 20}, 60},                 /* a reboot */
    {{10060, 8, 900}, SY_AGE_UNKNOWN_MS}, /* that the date puts before the send */
    {{9000, 8, 20}, SY_AGE_UNKNOWN_MS},   /* or that lost the date */
    {{10060, 7, 400}, SY_AGE_UNKNOWN_MS}, /* uptime went back, so it is another system's */
};

TEST_EACH(an_age_is_never_less_than_any_clock_allows, ages)
{
    const struct sy_stamp then = {10000, 7, 500};
    ck_assert_int_eq(sy_stamp_age_ms(&then, &ages[row].now), ages[row].age_ms);
}

TEST(a_result_is_delivered_until_it_is_acknowledged)
{
    START(0, NULL);
    pay("a", 201);
    for (size_t i = 0; i < 2; i++) {
        rig_crash();
        START(0, NULL);
        resume(NULL);
        ck_assert_uint_eq(entry_count(), 2 + i);
        ck_assert_str_eq(latest("body"), "paid");
    }
    ck_assert(steady_journal_acknowledge(rig.journal, "a", NULL));
    resume(NULL);
    START(0, NULL);
    resume(NULL);
    ck_assert_uint_eq(entry_count(), 3);
    ck_assert_uint_eq(sent_count(), 1);
    rig_stop();
}

TEST(a_call_without_a_result_cannot_be_acknowledged)
{
    steady_error *error = NULL;
    START(0, NULL);
    submit("a", charge("a"));
    ck_assert(!steady_journal_acknowledge(rig.journal, "a", &error));
    assert_contains(message_of(error), "no result");
    ck_assert(!steady_journal_acknowledge(rig.journal, "b", &error));
    assert_contains(message_of(error), "no id \"b\"");
    rig_stop();
}

static const bool client_goes_first[] = {false, true};

TEST_EACH(closing_completes_every_call_and_leaves_it_to_a_resume, client_goes_first)
{
    START(STEADY_JOURNAL_AUTO_ACKNOWLEDGE, "concurrency=1");
    rig.status = HANG;
    submit("a", charge("a"));
    submit("b", charge("b"));
    rig_await(1);
    if (client_goes_first[row]) {
        steady_client_free(rig.client);
        rig.client = NULL;
    }
    rig_stop();
    ck_assert_uint_eq(entry_count(), 2);
    ck_assert_str_eq(latest("finished"), "false");
    START(0, NULL);
    resume(NULL);
    ck_assert_uint_eq(entry_count(), 4);
    ck_assert_uint_eq(sent_count(), 2);
    ck_assert_str_eq(sent(1, "body"), "{\"order\":\"b\"}");
    rig_stop();
}

TEST(a_call_that_the_application_cancelled_is_not_sent_by_a_resume)
{
    START(0, NULL);
    steady_cancel *cancel = steady_cancel_new(rig.client);
    steady_cancel_trigger(cancel);
    steady_request *request = charge("a");
    steady_request_set_cancel(request, cancel);
    steady_cancel_free(cancel);
    submit("a", request);
    steady_client_run(rig.client);
    START(0, NULL);
    resume(NULL);
    ck_assert_str_eq(latest("stop"), "cancelled");
    ck_assert_uint_eq(sent_count(), 0);
    rig_stop();
}

static void acknowledge_and_close(const steady_entry *entry, void *user)
{
    note_entry(entry, user);
    ck_assert(steady_journal_acknowledge(rig.journal, steady_entry_id(entry), NULL));
    steady_journal_close(rig.journal);
    rig.journal = NULL;
}

TEST(a_completion_may_close_the_journal_and_the_client_then_sends_no_more)
{
    START(0, "rate=1/s");
    steady_request *request = charge("a");
    ck_assert(steady_journal_submit(rig.journal, "a", request, acknowledge_and_close, NULL, NULL));
    steady_request_free(request);
    submit("b", charge("b"));
    steady_client_run(rig.client);
    ck_assert_uint_eq(entry_count(), 2);
    ck_assert_uint_eq(sent_count(), 1);
    START(0, NULL);
    resume(NULL);
    ck_assert_uint_eq(entry_count(), 3);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    rig_stop();
}
