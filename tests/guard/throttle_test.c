#include "guard/origin.h"

#include <math.h>

/* An origin that has accepted 200 attempts, one every 10 ms, but is not trusted. */
static struct origin at_100_a_second(void)
{
    struct origin origin = new_origin();
    attempts(&origin, 200, ACCEPTED, 10);
    origin.guard.throttle.strays.trust = 0;
    return origin;
}

/* The same, for a batch with 1,000 rows queued. */
static struct origin batch_at_100_a_second(void)
{
    struct origin origin = at_100_a_second();
    origin.rules.is_patient = origin.rules.wait_for_ready = true;
    origin.rules.max_wait_us = 3600 * SY_SECOND;
    origin.demand.queued_firsts = 1000;
    return origin;
}

static int64_t span_of_turns_us(struct origin *origin, int turns)
{
    const struct sy_ticket first = start_in_turn(origin);
    finish(origin, first, CANCELLED);
    attempts(origin, turns, CANCELLED, 0);
    return origin->now_us - first.turn.started_us;
}

static int64_t held_for_ms(const struct origin *origin)
{
    return view(origin).held_for_us / SY_MILLISECOND;
}

TEST(a_lone_refusal_takes_a_twentieth_off_the_pace_and_holds_nothing)
{
    struct origin origin = at_100_a_second();
    ck_assert_double_eq(view(&origin).pace_per_s, 0);
    attempts(&origin, 1, pushed_back(5000), 10);
    ck_assert_int_eq(held_for_ms(&origin), 0);
    ck_assert_double_eq_tol(view(&origin).pace_per_s, 100 / 1.05, 0.5);
    ck_assert_uint_eq(view(&origin).cuts, 1);
}

TEST(after_100_clean_replies_it_takes_four_refusals_to_have_any_effect)
{
    struct origin origin = at_100_a_second();
    attempts(&origin, 100, ACCEPTED, 10);
    attempts(&origin, 3, pushed_back(5000), 10);
    ck_assert_uint_eq(view(&origin).cuts, 0);
    attempts(&origin, 1, pushed_back(5000), 10);
    ck_assert_int_gt(held_for_ms(&origin), 0);
}

TEST(caution_that_has_not_helped_twelve_times_is_dropped)
{
    struct origin origin = batch_at_100_a_second();
    origin.demand.unpaid_retries = 200;
    for (int refusals = 1; refusals <= 20; refusals++) {
        attempts(&origin, 1, pushed_back(-1), 10);
        require((held_for_ms(&origin) > 0) == (refusals <= 12));
        attempts(&origin, 6, ACCEPTED, 10);
    }
    ck_assert_double_eq(view(&origin).pace_per_s, 0);
}

TEST(two_refusals_in_a_row_pause_the_origin_and_then_one_probe_goes)
{
    struct origin origin = at_100_a_second();
    attempts(&origin, 2, pushed_back(5000), 1);
    ck_assert_int_eq(held_for_ms(&origin), 30);
    pass_ms(&origin, 30);
    ck_assert_int_eq(start_all(&origin), 1);
}

static const struct {
    int64_t hint_ms;
    int64_t hold_ms;
} hints[] = {{-1, 150}, {5000, 4000}, {5500, 5500 - 31}, {1000, 150}};

TEST_EACH(a_refused_probe_holds_the_origin_for_the_hint_less_its_rounding, hints)
{
    struct origin origin = at_100_a_second();
    attempts(&origin, 2, pushed_back(hints[row].hint_ms), 1);
    attempts(&origin, 1, pushed_back(hints[row].hint_ms - (hints[row].hint_ms == 5500 ? 31 : 0)),
             1);
    ck_assert_int_eq(held_for_ms(&origin), hints[row].hold_ms);
}

TEST(with_few_retries_left_a_refused_probe_holds_the_origin_for_the_whole_hint)
{
    struct origin origin = at_100_a_second();
    const double tokens = 5;
    origin.demand.shared_tokens = &tokens;
    attempts(&origin, 3, pushed_back(1000), 1);
    ck_assert_int_eq(held_for_ms(&origin), 1000);
}

TEST(a_refusal_as_the_first_reply_holds_the_origin_for_the_whole_hint)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, pushed_back(2000), 1);
    const struct sy_admission admission = ask(&origin, SY_FIRST_ATTEMPT, NULL);
    ck_assert_int_eq(admission.verdict, SY_HELD);
    ck_assert_int_eq(admission.until_us, origin.now_us + 2 * SY_SECOND);
}

TEST_ROWS(only_a_patient_call_waits_more_than_thirty_seconds_to_probe, 2)
{
    struct origin origin = new_origin();
    origin.rules.is_patient = row == 1;
    origin.rules.max_wait_us = 3600 * SY_SECOND;
    attempts(&origin, 1, pushed_back(600000), 0);
    ck_assert_int_eq(ask(&origin, SY_FIRST_ATTEMPT, NULL).until_us - origin.now_us,
                     (row == 1 ? 600 : 30) * SY_SECOND);
}

TEST(without_a_hint_each_hold_is_a_quarter_to_three_times_the_wait_so_far)
{
    struct origin origin = batch_at_100_a_second();
    const int64_t accepted_us = origin.now_us - 10 * SY_MILLISECOND;
    attempts(&origin, 5, pushed_back(-1), 200);
    for (int probe = 0; probe < 20; probe++) {
        attempts(&origin, 1, pushed_back(-1), 0);
        const int64_t shut_us = origin.now_us - accepted_us;
        require(view(&origin).held_for_us >= shut_us / 4);
        require(view(&origin).held_for_us <= 3 * shut_us);
    }
}

TEST(the_pace_after_a_hold_is_what_was_accepted_over_the_time_since_the_last)
{
    struct origin origin = batch_at_100_a_second();
    const int64_t began_us = origin.now_us - 2 * SY_SECOND;
    attempts(&origin, 3, pushed_back(8500), 0);
    const struct sy_ticket probe = start_in_turn(&origin);
    finish(&origin, probe, ACCEPTED);
    const double measured_per_s = 200e6 / (double)(probe.turn.started_us - began_us);
    ck_assert_double_eq_tol(view(&origin).pace_per_s, measured_per_s, measured_per_s / 100);
}

TEST(attempts_from_before_a_hold_cause_no_further_cut)
{
    struct origin origin = at_100_a_second();
    struct sy_ticket early[20];
    for (size_t i = 0; i < SY_COUNT(early); i++)
        early[i] = start(&origin);
    pass_ms(&origin, 1);
    for (size_t i = 0; i < SY_COUNT(early); i++)
        finish(&origin, early[i], pushed_back(-1));
    ck_assert_uint_eq(view(&origin).cuts, 2);
    ck_assert_int_eq(held_for_ms(&origin), 30);
}

TEST(a_refusal_with_more_in_flight_than_were_ever_accepted_lowers_the_concurrency)
{
    struct origin origin = new_origin();
    struct sy_ticket tickets[6];
    for (size_t i = 0; i < SY_COUNT(tickets); i++)
        tickets[i] = start(&origin);
    pass_ms(&origin, 1);
    finish(&origin, tickets[5], pushed_back(-1));
    for (size_t i = 0; i < 5; i++)
        finish(&origin, tickets[i], ACCEPTED);
    ck_assert_int_eq(start_all(&origin), 5);
    ck_assert_double_eq(view(&origin).pace_per_s, 0);

    /* They may be long downloads. */
    pass_ms(&origin, 1000);
    ck_assert_int_eq(start_all(&origin), 1);
}

static double climb_of_30_replies(int64_t unpaid_retries)
{
    struct origin origin = batch_at_100_a_second();
    attempts(&origin, 1, pushed_back(-1), 10);
    origin.demand.unpaid_retries = unpaid_retries;
    const double before_per_s = view(&origin).pace_per_s;
    pass_ms(&origin, 1);
    attempts(&origin, 30, ACCEPTED, 0);
    return view(&origin).pace_per_s / before_per_s;
}

TEST(the_pace_climbs_by_a_growing_step_while_the_budget_has_spare)
{
    double expected = 1;
    for (int clean = 1; clean <= 30; clean++)
        expected += fmin(expected * 0.001 * (clean + 2), 2.5 / (100 / 1.05));
    ck_assert_double_eq_tol(climb_of_30_replies(0), expected, 0.01);
    ck_assert_double_eq(climb_of_30_replies(200), 1);
}

TEST_ROWS(with_the_budget_nearly_gone_a_lone_refusal_holds_a_batch_only, 2)
{
    struct origin origin = batch_at_100_a_second();
    origin.rules.is_patient = row == 1;
    origin.demand.unpaid_retries = 200;
    attempts(&origin, 1, pushed_back(-1), 10);
    ck_assert_int_eq(held_for_ms(&origin) > 0, row == 1);
}

TEST(a_refusal_that_a_spent_quota_explains_sets_no_pace)
{
    struct origin origin = at_100_a_second();
    struct sy_observation refusal = pushed_back(2000);
    refusal.quota = (struct sy_quota){0, 2 * SY_SECOND, true};
    attempts(&origin, 3, refusal, 1);
    attempts(&origin, 1, ACCEPTED, 1);
    ck_assert_double_eq(view(&origin).pace_per_s, 0);
}

TEST(pacing_ends_after_a_quiet_minute)
{
    struct origin origin = at_100_a_second();
    attempts(&origin, 1, pushed_back(-1), 0);
    pass_ms(&origin, 59999);
    ck_assert_double_gt(view(&origin).pace_per_s, 0);
    pass_ms(&origin, 1);
    ck_assert_int_eq(span_of_turns_us(&origin, 100), 0);
}

TEST(with_the_throttle_off_push_back_slows_nothing)
{
    struct origin origin = at_100_a_second();
    attempts(&origin, 3, pushed_back(5000), 1);
    origin.rules.throttle = false;
    attempts(&origin, 100, pushed_back(5000), 1);
    ck_assert_int_eq(span_of_turns_us(&origin, 100), 0);
    ck_assert_uint_eq(view(&origin).cuts, 2);
}

static const double rates_per_s[] = {0.001, 3, 200, 70000, 3000000};

TEST_EACH(a_known_rate_is_kept_exactly, rates_per_s)
{
    struct origin origin = new_origin();
    origin.rules.rate_per_s = rates_per_s[row];
    const double expected_us = 3000 / rates_per_s[row] * 1e6;
    ck_assert_double_eq_tol((double)span_of_turns_us(&origin, 3000), expected_us, 4);
    ck_assert_double_eq_tol(view(&origin).pace_per_s, rates_per_s[row], 1e-6);
}

TEST(the_lower_of_the_known_and_the_learnt_rate_applies)
{
    struct origin origin = at_100_a_second();
    attempts(&origin, 1, pushed_back(-1), 200);
    const double learnt_per_s = view(&origin).pace_per_s;
    origin.rules.rate_per_s = 1000;
    ck_assert_double_eq_tol((double)span_of_turns_us(&origin, 100), 100e6 / learnt_per_s, 2);
    origin.rules.rate_per_s = 10;
    ck_assert_int_eq(span_of_turns_us(&origin, 10), SY_SECOND);
}

TEST(absurd_rates_saturate)
{
    struct origin origin = new_origin();
    origin.rules.rate_per_s = 1e300;
    ck_assert_int_eq(span_of_turns_us(&origin, 100), 0);
    origin.rules.rate_per_s = 1e-300;
    ck_assert_int_gt(span_of_turns_us(&origin, 1), SY_SECOND * 86400 * 365);
}

TEST(a_late_timer_loses_no_turn_but_idle_time_earns_none)
{
    struct origin origin = new_origin();
    origin.rules.rate_per_s = 1000;
    start(&origin);
    pass_ms(&origin, 5);
    ck_assert_int_eq(span_of_turns_us(&origin, 5), SY_MILLISECOND);
    pass_ms(&origin, 60000);
    ck_assert_int_eq(span_of_turns_us(&origin, 5), 5 * SY_MILLISECOND);
}

TEST(however_it_is_asked_a_known_rate_is_never_exceeded)
{
    struct origin origin = new_origin();
    origin.rules.rate_per_s = 200;
    double backlog = 0; /* of a leaky bucket that drains at the rate */
    for (int i = 0; i < 100000; i++) {
        const int64_t gap_us = (int64_t)test_random_below(test_random_below(20) ? 2000 : 200000);
        origin.now_us += gap_us;
        backlog -= (double)gap_us * 200 / 1e6;
        backlog = (backlog > 0 ? backlog : 0) +
                  (ask(&origin, SY_PAID_ATTEMPT, NULL).verdict == SY_ADMITTED);
        require(backlog < 3.001);
    }
}
