/* A journalled call and the endpoints of its service, across restarts. */
#include "journal/rig.h"

#define BOTH "endpoints=http://a.test/v1,http://b.test/v1"

/* Leaves a call in doubt at the second endpoint. */
static void crash_at_second_endpoint(void)
{
    START(0, BOTH, "server-dedupes=true", "max-attempts=2", "jitter=none", "base-delay=1s");
    rig.status = REFUSE;
    submit("a", steady_request_new("POST", "/charges"));
    steady_mock_advance_ms(rig.mock, 500);
    rig.status = HANG;
    rig_await(sent_count() + 1);
    ck_assert_str_eq(sent(sent_count() - 1, "url"), "http://b.test/v1/charges");
    rig_crash();
}

static const struct {
    const char *options[2];
    const char *url; /* of the replay; NULL for none */
} restarts[] = {
    {{BOTH, NULL}, "http://b.test/v1/charges"},
    {{"endpoints=http://c.test,http://a.test/v1,http://b.test/v1/", NULL},
     "http://b.test/v1/charges"},
    {{"base-url=http://b.test/v1", NULL}, "http://b.test/v1/charges"},
    {{BOTH, "endpoints-share-keys=true"}, "http://a.test/v1/charges"},
    {{"endpoints=http://a.test/v1,http://c.test/v1", NULL}, NULL},
};

TEST_EACH(a_doubtful_write_is_replayed_only_where_its_key_is_known, restarts)
{
    crash_at_second_endpoint();
    const size_t before = sent_count();
    START(0, "server-dedupes=true", restarts[row].options[0], restarts[row].options[1]);
    ck_assert(steady_journal_resume(rig.journal, NULL, note_entry, NULL, NULL));
    steady_client_run(rig.client);
    ck_assert_str_eq(latest("outcome"), restarts[row].url ? "succeeded" : "unknown");
    ck_assert_uint_eq(sent_count(), before + (restarts[row].url != NULL));
    if (restarts[row].url) {
        ck_assert_str_eq(sent(before, "url"), restarts[row].url);
        ck_assert_str_eq(sent(before, "Idempotency-Key"), sent(before - 1, "Idempotency-Key"));
    }
    rig_stop();
}

TEST(a_call_that_had_no_effect_moves_to_other_endpoints)
{
    START(0, BOTH, "max-attempts=1");
    rig.status = REFUSE;
    submit("a", steady_request_new("POST", "/charges"));
    steady_client_run(rig.client);
    START(STEADY_JOURNAL_RESEND, "endpoints=http://c.test/v2,http://d.test/v2");
    submit("a", steady_request_new("POST", "/charges"));
    steady_client_run(rig.client);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    ck_assert_str_eq(sent(sent_count() - 1, "url"), "http://c.test/v2/charges");
    rig_stop();
}
