#include "guard/origin.h"

static void time_replies(struct origin *origin, int count, int64_t latency_us)
{
    struct sy_observation observation = ACCEPTED;
    observation.latency_us = latency_us;
    attempts(origin, count, observation, 1);
}

TEST(there_is_no_hedging_delay_before_twenty_replies)
{
    struct origin origin = new_origin();
    time_replies(&origin, 19, 5000);
    attempts(&origin, 5, ACCEPTED, 1);
    ck_assert_int_eq(sy_guard_hedge_delay_us(&origin.guard), SY_NEVER);
    time_replies(&origin, 1, 5000);
    ck_assert_int_eq(sy_guard_hedge_delay_us(&origin.guard), 5120);
}

TEST(the_delay_is_just_above_the_usual_latency)
{
    for (int64_t latency_us = 0; latency_us < 100 * SY_SECOND; latency_us += latency_us / 16 + 7) {
        struct origin origin = new_origin();
        time_replies(&origin, 20, latency_us);
        const int64_t delay_us = sy_guard_hedge_delay_us(&origin.guard);
        require(delay_us > latency_us && delay_us <= latency_us + latency_us / 4 + 64);
    }
}

TEST(the_slowest_twentieth_does_not_move_the_delay)
{
    struct origin origin = new_origin();
    time_replies(&origin, 95, 5000);
    time_replies(&origin, 5, INT64_MAX);
    ck_assert_int_eq(sy_guard_hedge_delay_us(&origin.guard), 5120);
    time_replies(&origin, 1, INT64_MAX);
    ck_assert_int_gt(sy_guard_hedge_delay_us(&origin.guard), 100 * SY_SECOND);
}

TEST(old_replies_fade)
{
    struct origin origin = new_origin();
    time_replies(&origin, 100000, 200000);
    time_replies(&origin, 3000, 5000);
    ck_assert_int_eq(sy_guard_hedge_delay_us(&origin.guard), 5120);
}
