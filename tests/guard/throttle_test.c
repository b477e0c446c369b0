#include "guard/origin.h"

#include <math.h>

/* An origin that has accepted 200 attempts, one every 10 ms, and has no excuse left. */
static struct origin at_100_a_second(void)
{
    struct origin origin = new_origin();
    attempts(&origin, 200, ACCEPTED, 10);
    origin.guard.throttle.excuses = 0;
    return origin;
}

/* The same, for a batch with 700 rows queued, whose funds are 100 retries. */
static struct origin batch_at_100_a_second(void)
{
    struct origin origin = at_100_a_second();
    origin.rules.is_patient = origin.rules.wait_for_ready = true;
    origin.rules.max_wait_us = 3600 * SY_SECOND;
    origin.demand.queued_firsts = 700;
    return origin;
}

/* Until the next call of this, the budget has exactly so much for the rest of the batch. */
static void set_funds(struct origin *origin, double funds)
{
    static double tokens;
    tokens = funds - 0.1 * (double)origin->demand.queued_firsts;
    origin->demand.shared_tokens = &tokens;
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

TEST(a_batch_excuses_a_refusal_for_every_19_retries_that_it_can_afford)
{
    struct origin origin = batch_at_100_a_second();
    set_funds(&origin, 3 * 19);
    attempts(&origin, 100, ACCEPTED, 10);
    attempts(&origin, 3, pushed_back(5000), 10);
    ck_assert_uint_eq(view(&origin).cuts, 0);
    ck_assert_double_eq(view(&origin).pace_per_s, 0);
    attempts(&origin, 1, pushed_back(5000), 10);
    ck_assert_int_gt(held_for_ms(&origin), 0);
}

static const struct {
    double funds;
    int64_t pause_ms;
} pauses[] = {{20, 200}, {100, 40}, {10000, 20}};

TEST_EACH(a_refusal_without_excuse_pauses_the_origin_and_then_one_probe_goes, pauses)
{
    struct origin origin = batch_at_100_a_second();
    set_funds(&origin, pauses[row].funds);
    attempts(&origin, 1, pushed_back(5000), 1);
    ck_assert_int_eq(held_for_ms(&origin), pauses[row].pause_ms);
    pass_ms(&origin, pauses[row].pause_ms);
    ck_assert_int_eq(start_all(&origin), 1);
}

TEST_ROWS(a_later_attempt_that_is_accepted_ends_a_hold_unless_another_was_refused, 2)
{
    struct origin origin = batch_at_100_a_second();
    const struct sy_ticket tickets[] = {start(&origin), start(&origin), start(&origin)};
    finish(&origin, tickets[0], pushed_back(-1));
    finish(&origin, tickets[1], row == 1 ? pushed_back(-1) : CANCELLED);
    finish(&origin, tickets[2], ACCEPTED);
    ck_assert_int_eq(held_for_ms(&origin) > 0, row == 1);
}

static const struct {
    double funds;
    int64_t hint_ms;
    int64_t hold_ms;
} hints[] = {{90, -1, 100}, {90, 5000, 4000}, {90, 5500, 5500}, {90, 1000, 100}, {7.5, 1000, 1000}};

TEST_EACH(a_refused_probe_holds_for_the_hint_less_what_rounding_it_can_afford_to_search, hints)
{
    struct origin origin = batch_at_100_a_second();
    origin.demand.queued_firsts = 0;
    set_funds(&origin, hints[row].funds);
    attempts(&origin, 2, pushed_back(hints[row].hint_ms), 0);
    ck_assert_int_eq(held_for_ms(&origin), hints[row].hold_ms);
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

TEST(without_a_hint_each_hold_nearly_doubles_the_wait_up_to_a_sixth_of_max_wait)
{
    struct origin origin = batch_at_100_a_second();
    const int64_t accepted_us = origin.now_us - 10 * SY_MILLISECOND;
    attempts(&origin, 2, pushed_back(-1), 200);
    for (int probe = 0; probe < 20; probe++) {
        attempts(&origin, 1, pushed_back(-1), 0);
        const double expected_us = fmin(0.9 * (double)(origin.now_us - accepted_us), 600e6);
        ck_assert_double_eq_tol((double)view(&origin).held_for_us, expected_us, 2);
    }
    ck_assert_int_eq(held_for_ms(&origin), 600000);
}

static const struct {
    double funds;
    double share;
} shares[] = {{100, 1 / 0.8}, {46.5, 1 / 1.1}};

/* The origin was full after 2 s and open after 8 s, so it is taken to have opened after 4 s. */
TEST_EACH(the_pace_after_a_hold_is_what_was_accepted_and_more_with_retries_to_spare, shares)
{
    struct origin origin = batch_at_100_a_second();
    set_funds(&origin, shares[row].funds);
    attempts(&origin, 1, pushed_back(-1), 0);
    pass_ms(&origin, 6000);
    attempts(&origin, 1, ACCEPTED, 0);
    const double expected_per_s = 200 / 4.0 * shares[row].share;
    ck_assert_double_eq_tol(view(&origin).pace_per_s, expected_per_s, expected_per_s / 50);
}

TEST(after_a_hold_with_nothing_to_measure_attempts_return_one_at_a_time)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, pushed_back(1000), 1);
    attempts(&origin, 1, ACCEPTED, 1);
    ck_assert_int_eq(start_all(&origin), 1);
    ck_assert_double_eq(view(&origin).pace_per_s, 0);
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
    ck_assert_uint_eq(view(&origin).cuts, 1);
    ck_assert_int_eq(held_for_ms(&origin), 80);
}

TEST(a_refusal_with_more_in_flight_than_were_ever_accepted_lowers_the_concurrency)
{
    struct origin origin = at_100_a_second();
    origin.guard.throttle.concurrency = 6;
    struct sy_ticket tickets[6];
    for (size_t i = 0; i < SY_COUNT(tickets); i++)
        tickets[i] = start(&origin);
    pass_ms(&origin, 1);
    finish(&origin, tickets[5], pushed_back(-1));
    ck_assert_int_eq(held_for_ms(&origin), 0);
    for (size_t i = 0; i < 5; i++)
        finish(&origin, tickets[i], ACCEPTED);
    ck_assert_int_eq(start_all(&origin), 5);
    ck_assert_double_eq(view(&origin).pace_per_s, 0);

    /* They may be long downloads. */
    pass_ms(&origin, 1000);
    ck_assert_int_eq(start_all(&origin), 1);
}

/* The origin has had one hold, which lasted a second. */
static void learn_a_pace(struct origin *origin)
{
    attempts(origin, 1, pushed_back(-1), 0);
    pass_ms(origin, 1000);
    attempts(origin, 1, ACCEPTED, 0);
}

static double climb_of_100_replies(double funds, int64_t each_ms)
{
    struct origin origin = batch_at_100_a_second();
    learn_a_pace(&origin);
    set_funds(&origin, funds);
    const double before_per_s = view(&origin).pace_per_s;
    attempts(&origin, 100, ACCEPTED, each_ms);
    return view(&origin).pace_per_s / before_per_s;
}

TEST(the_pace_climbs_while_the_budget_has_spare_and_the_callers_reach_it)
{
    ck_assert_double_gt(climb_of_100_replies(100, 0), 2);
    ck_assert_double_lt(climb_of_100_replies(0, 0), 1.02);
    ck_assert_double_lt(climb_of_100_replies(100, 100), 1.05);
}

/* At 100 a second, the 700 rows are 7 s of work. */
TEST_ROWS(with_the_budget_nearly_gone_only_a_batch_yields_to_rivals, 2)
{
    struct origin origin = batch_at_100_a_second();
    origin.rules.is_patient = row == 1;
    set_funds(&origin, 4);
    attempts(&origin, 1, pushed_back(-1), 0);
    ck_assert_int_eq(held_for_ms(&origin) > 7000, row == 1);
    attempts(&origin, 1, ACCEPTED, 0);
    if (row == 1)
        ck_assert_double_eq_tol(view(&origin).pace_per_s, 50, 1);
}

TEST(a_batch_that_has_yielded_16_times_in_vain_takes_the_refusals_for_strays)
{
    struct origin origin = batch_at_100_a_second();
    set_funds(&origin, 10);
    for (int refusals = 1; refusals <= 20; refusals++) {
        attempts(&origin, 1, pushed_back(-1), 10);
        require((held_for_ms(&origin) > 0) == (refusals <= 16));
        attempts(&origin, 6, ACCEPTED, 10);
    }
    ck_assert_double_eq(view(&origin).pace_per_s, 0);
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
    learn_a_pace(&origin);
    pass_ms(&origin, 59999);
    ck_assert_double_gt(view(&origin).pace_per_s, 0);
    pass_ms(&origin, 1);
    ck_assert_int_eq(span_of_turns_us(&origin, 100), 0);
}

TEST_ROWS(a_busy_origin_loses_its_pace_only_while_the_budget_could_bear_a_burst, 2)
{
    struct origin origin = batch_at_100_a_second();
    learn_a_pace(&origin);
    set_funds(&origin, row == 1 ? 100 : 15);
    attempts(&origin, 700, ACCEPTED, 100);
    ck_assert_int_eq(view(&origin).pace_per_s == 0, row == 1);
}

TEST(with_the_throttle_off_push_back_slows_nothing)
{
    struct origin origin = at_100_a_second();
    attempts(&origin, 3, pushed_back(5000), 1);
    origin.rules.throttle = false;
    attempts(&origin, 100, pushed_back(5000), 1);
    ck_assert_int_eq(span_of_turns_us(&origin, 100), 0);
    ck_assert_uint_eq(view(&origin).cuts, 1);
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
    learn_a_pace(&origin);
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
