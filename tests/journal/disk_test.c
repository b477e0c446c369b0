/* Syncing before sending, grouping commits, and a disk that fails. */
#include "faults.h"
#include "rig.h"

#include <stdio.h>

TEST(nothing_is_sent_before_its_sync_and_the_loop_runs_on_meanwhile)
{
    START(0, NULL);
    submit("a", charge("a"));
    faults.stalls_syncs = true;
    while (!faults.is_stalled)
        steady_client_run_once(rig.client, 1);
    for (int i = 0; i < 10; i++)
        steady_client_run_once(rig.client, 0);
    ck_assert_uint_eq(sent_count(), 0);
    faults.stalls_syncs = false;
    rig.status = HANG;
    rig_await(1);
    ck_assert(is_on_disk(sent(0, "Idempotency-Key")));
    rig_stop();
}

TEST(what_a_killed_process_left_is_synced_before_it_is_believed)
{
    START(0, NULL);
    pay("a", 429);
    rig_crash();
    const int before = faults.syncs;
    START(0, NULL);
    ck_assert_int_gt(faults.syncs, before);
    rig_stop();
}

TEST(many_calls_share_a_sync)
{
    START(0, NULL);
    const int before = faults.syncs;
    for (int i = 0; i < 1000; i++) {
        char id[16];
        (void)snprintf(id, sizeof id, "%d", i);
        submit(id, charge(id));
    }
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 1000);
    ck_assert_int_lt(faults.syncs - before, 100);
    rig_stop();
}

static const char *const causes[] = {"No space left on device", "Input/output error"};

TEST_EACH(once_the_disk_fails_nothing_new_is_sent_and_every_call_completes, causes)
{
    START(STEADY_JOURNAL_RESEND, "server-dedupes=true");
    pay("paid", 201);
    pay("lost", LOSE);
    *(row == 0 ? &faults.writes_until_full : &faults.syncs_until_error) = 1;
    static const char *const outcomes[][2] = {
        {"new", "failed"}, {"newer", "failed"}, {"lost", "unknown"}};
    for (size_t i = 0; i < 3; i++) {
        pay(outcomes[i][0], 201);
        ck_assert_str_eq(latest("outcome"), outcomes[i][1]);
        assert_contains(latest("message"), causes[row]);
    }
    pay("paid", 201);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    ck_assert_uint_eq(sent_count(), 2);
    assert_contains(steady_error_message(steady_journal_error(rig.journal)), rig.path);
    ck_assert(!steady_journal_flush(rig.journal, NULL));

    rig_stop();
    faults.is_full = false;
    START(STEADY_JOURNAL_RESEND, "server-dedupes=true");
    pay("new", 201);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    rig_stop();
}

/* Every write and every sync of a journal's life fails in turn, from its creation to its close. */
TEST_EACH(whichever_write_or_sync_fails_the_order_is_paid_at_most_once, causes)
{
    atomic_int *countdown = row == 0 ? &faults.writes_until_full : &faults.syncs_until_error;
    int failing = 0;
    for (bool has_failed = true; has_failed;) {
        START(0, NULL);
        steady_journal_close(rig.journal);
        (void)snprintf(rig.path, sizeof rig.path, "%s/%d", test_folder(), ++failing);
        const size_t before = sent_count();
        steady_error *error = NULL;
        *countdown = failing;
        rig.journal = steady_journal_open(rig.path, rig.client, STEADY_JOURNAL_CREATE, &error);
        if (!rig.journal) {
            assert_contains(message_of(error), "cannot ");
        } else {
            pay("a", 201);
            ck_assert_str_eq(latest("outcome"), sent_count() > before ? "succeeded" : "failed");
            ck_assert_str_eq(latest("finished"), sent_count() > before ? "true" : "false");
        }
        rig_stop();
        has_failed = *countdown == 0;
        *countdown = 0;
        faults.is_full = false;

        START(STEADY_JOURNAL_RESEND, NULL);
        pay("a", 201);
        ck_assert_uint_le(sent_count(), before + 1);
        if (latest("outcome")[0] != 'u')
            ck_assert(latest("outcome")[0] == 's' && sent_count() == before + 1);
    }
    ck_assert_int_gt(failing, 8);
    rig_stop();
}
