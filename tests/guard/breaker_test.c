#include "guard/origin.h"

static struct origin opened(void)
{
    struct origin origin = new_origin();
    attempts(&origin, 20, FAILED, 100);
    ck_assert_int_eq(view(&origin).circuit, SY_OPEN);
    return origin;
}

TEST(twenty_failures_over_a_second_open_the_circuit)
{
    struct origin origin = new_origin();
    attempts(&origin, 19, FAILED, 100);
    ck_assert_int_eq(view(&origin).circuit, SY_CLOSED);
    attempts(&origin, 1, FAILED, 100);
    const struct sy_admission admission = ask(&origin, SY_FIRST_ATTEMPT, NULL);
    ck_assert_int_eq(admission.verdict, SY_CIRCUIT_OPEN);
    ck_assert_int_eq(admission.until_us, origin.now_us + SY_SECOND);

    ck_assert_uint_eq(view(&origin).openings, 1);
}

TEST(a_blip_shorter_than_a_second_does_not_open_it)
{
    struct origin origin = new_origin();
    attempts(&origin, 1000, FAILED, 1);
    ck_assert_uint_eq(view(&origin).openings, 0);
    attempts(&origin, 1, FAILED, 1);
    ck_assert_uint_eq(view(&origin).openings, 1);
}

TEST(two_blips_with_a_recovery_between_are_not_one_outage)
{
    struct origin origin = new_origin();
    attempts(&origin, 600, FAILED, 1);
    attempts(&origin, 10, ACCEPTED, 1);
    attempts(&origin, 600, FAILED, 1);
    attempts(&origin, 1, ACCEPTED, 1000);
    attempts(&origin, 600, FAILED, 1);
    ck_assert_uint_eq(view(&origin).openings, 0);
}

TEST(a_few_answers_do_not_hide_an_outage)
{
    struct origin origin = new_origin();
    for (int i = 0; i < 7; i++) {
        attempts(&origin, 1, ACCEPTED, 100);
        attempts(&origin, 2, FAILED, 100);
    }
    ck_assert_uint_eq(view(&origin).openings, 1);
}

TEST(half_of_the_attempts_failing_is_not_enough)
{
    struct origin origin = new_origin();
    for (int i = 0; i < 500; i++) {
        attempts(&origin, 1, ACCEPTED, 0);
        attempts(&origin, 1, FAILED, 0);
        pass_ms(&origin, 50);
    }
    ck_assert_uint_eq(view(&origin).openings, 0);
}

TEST(failures_older_than_ten_seconds_are_forgotten)
{
    struct origin origin = new_origin();
    attempts(&origin, 19, FAILED, 100);
    pass_ms(&origin, 10000);
    attempts(&origin, 100, FAILED, 1);
    ck_assert_uint_eq(view(&origin).openings, 0);
}

TEST(push_back_and_cancelled_attempts_do_not_open_it)
{
    struct origin origin = new_origin();
    origin.rules.throttle = false;
    attempts(&origin, 100, CANCELLED, 100);
    attempts(&origin, 100, pushed_back(-1), 100);
    ck_assert_uint_eq(view(&origin).openings, 0);
}

TEST(under_wait_for_ready_twenty_failures_in_a_row_open_it_at_once)
{
    struct origin origin = new_origin();
    origin.rules.wait_for_ready = true;
    attempts(&origin, 19, FAILED, 0);
    attempts(&origin, 1, ACCEPTED, 0);
    attempts(&origin, 19, FAILED, 0);
    ck_assert_int_eq(view(&origin).circuit, SY_CLOSED);
    attempts(&origin, 1, FAILED, 0);
    ck_assert_int_eq(view(&origin).circuit, SY_OPEN);
}

TEST(a_member_without_a_breaker_neither_opens_nor_obeys_it)
{
    struct origin origin = new_origin();
    origin.rules.breaker = false;
    attempts(&origin, 100, FAILED, 100);
    ck_assert_uint_eq(view(&origin).openings, 0);

    origin = opened();
    origin.rules.breaker = false;
    finish(&origin, start(&origin), ACCEPTED);
    ck_assert_int_eq(view(&origin).circuit, SY_OPEN);
}

TEST(one_probe_goes_and_its_success_closes_the_circuit)
{
    struct origin origin = opened();
    pass_ms(&origin, 1000);
    ck_assert_int_eq(view(&origin).circuit, SY_HALF_OPEN);
    ck_assert_int_eq(ask(&origin, SY_HEDGE, NULL).verdict, SY_CIRCUIT_OPEN);
    const struct sy_ticket probe = start(&origin);
    ck_assert(sy_guard_is_probing(&origin.guard));
    const struct sy_admission second = ask(&origin, SY_FIRST_ATTEMPT, NULL);
    ck_assert_int_eq(second.verdict, SY_CIRCUIT_OPEN);
    ck_assert_int_gt(second.until_us, origin.now_us);

    finish(&origin, probe, ACCEPTED);
    attempts(&origin, 19, FAILED, 100);
    ck_assert_int_eq(view(&origin).circuit, SY_CLOSED);
}

TEST(the_cool_down_doubles_and_never_passes_thirty_seconds)
{
    static const int64_t means_s[] = {2, 4, 8, 16, 25, 25};
    struct origin origin = opened();
    for (size_t i = 0; i < SY_COUNT(means_s); i++) {
        attempts(&origin, 1, FAILED, 1);
        ck_assert_int_eq(view(&origin).open_for_us, means_s[i] * SY_SECOND);
    }
    origin.random = 0;
    attempts(&origin, 100, FAILED, 1);
    ck_assert_int_eq(view(&origin).open_for_us, 20 * SY_SECOND);
    origin.random = 0.999999;
    attempts(&origin, 1, FAILED, 1);
    ck_assert_double_eq_tol(sy_to_ms(view(&origin).open_for_us), 29999.5, 0.5);
}

TEST(only_the_probe_decides)
{
    struct origin origin = new_origin();
    origin.rules.wait_for_ready = true;
    const struct sy_ticket slow = start(&origin);
    attempts(&origin, 20, FAILED, 1);
    finish(&origin, slow, ACCEPTED);
    ck_assert_int_eq(view(&origin).circuit, SY_OPEN);

    attempts(&origin, 1, ACCEPTED, 1);
    for (int i = 0; i < 50; i++)
        finish(&origin, slow, FAILED);
    ck_assert_int_eq(view(&origin).circuit, SY_CLOSED);
}

TEST(a_cancelled_probe_frees_the_slot_without_a_verdict)
{
    struct origin origin = opened();
    attempts(&origin, 1, CANCELLED, 1);
    ck_assert_int_eq(view(&origin).circuit, SY_HALF_OPEN);
    ck_assert_uint_ne(start(&origin).probe, 0);
}

TEST(a_probe_that_never_reports_frees_the_slot_when_it_expires)
{
    struct origin origin = opened();
    const struct sy_ticket lost = start_in_turn(&origin);
    const struct sy_ticket next = start_in_turn(&origin);
    ck_assert_int_eq(next.turn.started_us - lost.turn.started_us, ATTEMPT_LIMIT_US);
    finish(&origin, lost, ACCEPTED);
    ck_assert_int_eq(view(&origin).circuit, SY_HALF_OPEN);
    ck_assert(sy_guard_is_probing(&origin.guard));
}

TEST(an_abandoned_probe_frees_the_slot_and_decides_nothing)
{
    struct origin origin = opened();
    const struct sy_ticket dead = start_in_turn(&origin);
    sy_guard_abandon_probe(&origin.guard);
    finish(&origin, dead, ACCEPTED);
    ck_assert_uint_ne(start(&origin).probe, 0);
}

TEST(a_probe_keeps_to_a_hold_and_to_the_budget)
{
    struct origin origin = new_origin();
    const struct sy_ticket told = start(&origin);
    origin.rules.budget_reserve = 0;
    origin.rules.budget_ratio = 0;
    attempts(&origin, 20, FAILED, 100);
    finish(&origin, told, pushed_back(20000));
    pass_ms(&origin, 1000);
    ck_assert_int_eq(ask(&origin, SY_FIRST_ATTEMPT, NULL).verdict, SY_HELD);
    pass_ms(&origin, 19000);
    ck_assert_int_eq(ask(&origin, SY_UNPAID_RETRY, NULL).verdict, SY_NO_BUDGET);
    ck_assert(!sy_guard_is_probing(&origin.guard));
}

TEST(in_any_order_of_events_a_circuit_that_is_not_closed_admits_one_probe_alone)
{
    struct origin origin = new_origin();
    origin.rules.wait_for_ready = true;
    struct sy_ticket tickets[8] = {0};
    int probes = 0;
    for (int i = 0; i < 200000; i++) {
        struct sy_ticket *ticket = &tickets[test_random_below(SY_COUNT(tickets))];
        origin.random = (double)test_random_below(1000) / 1000;
        pass_ms(&origin, (int64_t)test_random_below(test_random_below(50) ? 40 : 6000));
        if (ticket->turn.started_us) {
            const uint64_t end = test_random_below(10);
            finish(&origin, *ticket,
                   (struct sy_observation[]){ACCEPTED, CANCELLED, FAILED}[end < 2 ? end : 2]);
            *ticket = (struct sy_ticket){0};
            continue;
        }
        const struct sy_guard_view before = view(&origin);
        if (ask(&origin, (enum sy_purpose)test_random_below(4), ticket).verdict != SY_ADMITTED)
            continue;
        require(before.circuit == (ticket->probe ? SY_HALF_OPEN : SY_CLOSED));
        probes += ticket->probe != 0;
        int live = 0;
        for (size_t j = 0; j < SY_COUNT(tickets); j++)
            live +=
                tickets[j].probe && tickets[j].turn.started_us + ATTEMPT_LIMIT_US > origin.now_us;
        require(live <= 1);
    }
    ck_assert_int_gt(probes, 100);
}

TEST(after_closing_calls_that_wait_return_gradually)
{
    struct origin origin = opened();
    origin.rules.wait_for_ready = true;
    attempts(&origin, 1 + 30, ACCEPTED, 1);
    ck_assert_int_eq(start_all(&origin), 13);
    ck_assert_int_eq(ask(&origin, SY_FIRST_ATTEMPT, NULL).verdict, SY_CROWDED);
    origin.rules.wait_for_ready = false;
    ck_assert_int_eq(start_all(&origin), 1000);
    origin.rules.wait_for_ready = true;
    pass_ms(&origin, 10000);
    ck_assert_int_eq(start_all(&origin), 1000);
}
