#include "guard/origin.h"

/* An origin that accepted 200 replies in a second and then refused four. */
static struct origin cut_at_200(int64_t hint_ms)
{
    struct origin origin = new_origin();
    attempts(&origin, 200, ACCEPTED, 1);
    attempts(&origin, 3, pushed_back(hint_ms), 1);
    ck_assert_double_eq(view(&origin).pace_per_s, 0);
    attempts(&origin, 1, pushed_back(hint_ms), 1);
    return origin;
}

static int64_t span_of_turns_us(struct origin *origin, int turns)
{
    const int64_t first_us = start_in_turn(origin).started_us;
    attempts(origin, turns, CANCELLED, 0);
    return origin->now_us - first_us;
}

static const struct {
    int64_t hint_ms;
    int64_t hold_ms;
} holds[] = {{-1, 100}, {0, 0}, {2000, 2000}, {3600000, 30000}};

TEST_EACH(four_refusals_in_ten_hold_the_origin_and_cut_its_rate, holds)
{
    const struct origin origin = cut_at_200(holds[row].hint_ms);
    ck_assert_int_eq(view(&origin).held_for_us, holds[row].hold_ms * SY_MILLISECOND);
    ck_assert_double_eq(view(&origin).pace_per_s, 170);
    ck_assert_uint_eq(view(&origin).cuts, 1);
}

TEST(a_refusal_as_the_first_reply_holds_the_origin)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, pushed_back(2000), 1);
    const struct sy_admission admission = ask(&origin, SY_FIRST_ATTEMPT, NULL);
    ck_assert_int_eq(admission.verdict, SY_HELD);
    ck_assert_int_eq(admission.until_us, origin.now_us + 2 * SY_SECOND);
    ck_assert_double_eq(view(&origin).pace_per_s, 2);
}

TEST(attempts_from_before_a_cut_cause_no_further_cut)
{
    struct origin origin = new_origin();
    const struct sy_ticket early = start(&origin);
    attempts(&origin, 1, pushed_back(-1), 1);
    for (int i = 0; i < 50; i++)
        finish(&origin, early, pushed_back(-1));
    ck_assert_uint_eq(view(&origin).cuts, 1);
}

TEST(after_a_first_cut_which_may_have_measured_only_a_burst_the_rate_climbs_fast)
{
    struct origin origin = cut_at_200(1000);
    attempts(&origin, 10, ACCEPTED, 1);
    ck_assert_double_eq(view(&origin).pace_per_s, 180);
}

TEST(successes_that_a_refusal_overtook_still_count)
{
    struct origin origin = new_origin();
    const struct sy_ticket slow = start(&origin);
    attempts(&origin, 1, pushed_back(1000), 1);
    for (int i = 0; i < 20; i++)
        finish(&origin, slow, ACCEPTED);
    ck_assert_double_eq(view(&origin).pace_per_s, 17);
    attempts(&origin, 1, ACCEPTED, 1);
    finish(&origin, slow, ACCEPTED);
    ck_assert_double_eq(view(&origin).pace_per_s, 18);
}

static const struct {
    int accepted_first;
    int accepted_in_search;
    uint64_t cuts;
    double pace_per_s;
} searches[] = {
    {20, 15, 2, 12.75}, {20, 25, 2, 17}, {20, 200, 2, 113.9}, {0, 3, 2, 2}, {0, 30, 1, 32}};

TEST_EACH(two_refusals_end_a_search_unless_it_began_blind, searches)
{
    struct origin origin = new_origin();
    attempts(&origin, searches[row].accepted_first, ACCEPTED, 0);
    while (view(&origin).cuts == 0)
        attempts(&origin, 1, pushed_back(2000), 0);
    attempts(&origin, searches[row].accepted_in_search, ACCEPTED, 0);
    attempts(&origin, 2, pushed_back(1000), 0);
    ck_assert_uint_eq(view(&origin).cuts, searches[row].cuts);
    ck_assert_double_eq(view(&origin).pace_per_s, searches[row].pace_per_s);
}

/* An origin whose limit was measured, while paced, at 100 a second. */
static struct origin measured_at_100(void)
{
    struct origin origin = cut_at_200(2000);
    const struct sy_ticket early = start_in_turn(&origin);
    attempts(&origin, 100, ACCEPTED, 0);
    attempts(&origin, 2, pushed_back(1000), 0);
    ck_assert_double_eq(view(&origin).pace_per_s, 85);
    finish(&origin, early, ACCEPTED);
    ck_assert_double_eq(view(&origin).pace_per_s, 85);
    return origin;
}

TEST(under_a_measured_limit_the_step_is_small_and_doubles_every_three_seconds)
{
    struct origin origin = measured_at_100();
    attempts(&origin, 1, ACCEPTED, 0);
    ck_assert_double_eq(view(&origin).pace_per_s, 85.01);
    pass_ms(&origin, 3000);
    attempts(&origin, 1, ACCEPTED, 0);
    ck_assert_double_eq(view(&origin).pace_per_s, 85.03);
    pass_ms(&origin, 40000);
    attempts(&origin, 1, ACCEPTED, 0);
    ck_assert_double_eq(view(&origin).pace_per_s, 86.03);
}

TEST(two_refusals_cut_the_rate_only_above_the_measured_limit)
{
    struct origin origin = measured_at_100();
    attempts(&origin, 1, ACCEPTED, 0);
    attempts(&origin, 2, pushed_back(-1), 0);
    while (view(&origin).pace_per_s <= 100)
        attempts(&origin, 1, ACCEPTED, 0);
    attempts(&origin, 1, pushed_back(-1), 0);
    ck_assert_uint_eq(view(&origin).cuts, 2);
    attempts(&origin, 1, pushed_back(-1), 0);
    ck_assert_uint_eq(view(&origin).cuts, 3);
}

TEST(an_origin_that_stays_shut_is_held_for_longer_and_keeps_its_rate)
{
    struct origin origin = cut_at_200(-1);
    attempts(&origin, 1, pushed_back(-1), 0);
    ck_assert_int_eq(view(&origin).held_for_us, 900 * SY_MILLISECOND);
    attempts(&origin, 2, pushed_back(-1), 0);
    ck_assert_int_eq(view(&origin).held_for_us, 750 * SY_MILLISECOND);
    attempts(&origin, 20, pushed_back(-1), 0);
    ck_assert_int_eq(view(&origin).held_for_us, 5 * SY_SECOND);
    attempts(&origin, 1, pushed_back(700), 0);
    ck_assert_int_eq(view(&origin).held_for_us, 700 * SY_MILLISECOND);
    ck_assert_double_eq(view(&origin).pace_per_s, 170);
}

TEST(a_cut_with_nothing_accepted_in_its_second_measures_no_limit)
{
    struct origin origin = measured_at_100();
    attempts(&origin, 1, ACCEPTED, 0);
    attempts(&origin, 4, pushed_back(-1), 1000);
    attempts(&origin, 10, ACCEPTED, 0);
    ck_assert_double_eq(view(&origin).pace_per_s, 12);
}

TEST(thin_refusals_under_the_limit_are_strays_and_cutting_then_takes_more)
{
    struct origin origin = measured_at_100();
    for (int i = 0; i < 3; i++) {
        attempts(&origin, 40, ACCEPTED, 0);
        attempts(&origin, 1, pushed_back(1000), 0);
    }
    attempts(&origin, 100, ACCEPTED, 0);
    ck_assert_double_gt(view(&origin).pace_per_s, 170);
    attempts(&origin, 9, pushed_back(1000), 0);
    ck_assert_uint_eq(view(&origin).cuts, 2);
    attempts(&origin, 1, pushed_back(1000), 0);
    ck_assert_uint_eq(view(&origin).cuts, 3);
}

TEST(pacing_ends_after_a_quiet_minute)
{
    struct origin origin = cut_at_200(0);
    pass_ms(&origin, 59999);
    ck_assert_double_gt(view(&origin).pace_per_s, 0);
    pass_ms(&origin, 1);
    ck_assert_int_eq(span_of_turns_us(&origin, 100), 0);
}

TEST(with_the_throttle_off_push_back_slows_nothing)
{
    struct origin origin = cut_at_200(5000);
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
    struct origin origin = cut_at_200(0);
    origin.rules.rate_per_s = 1000;
    ck_assert_int_eq(span_of_turns_us(&origin, 170) / SY_MILLISECOND, 999);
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
