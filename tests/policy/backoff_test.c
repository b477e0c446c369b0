#include "policy/backoff.h"

#include "base/random.h"
#include "support/test.h"

#define ALMOST_ONE 0x1.fffffffffffffp-1

static const enum sy_jitter jitters[] = {SY_JITTER_FULL, SY_JITTER_EQUAL, SY_JITTER_DECORRELATED,
                                         SY_JITTER_NONE};

static const struct {
    enum sy_jitter jitter;
    int64_t retry, previous_us;
    double random;
    int64_t wait_us;
} waits[] = {
    {SY_JITTER_NONE, 0, 0, 0.3, 100},
    {SY_JITTER_NONE, 4, 0, 0.3, 1600},
    {SY_JITTER_NONE, 5, 0, 0.3, 3000},
    {SY_JITTER_NONE, 62, 0, 0.3, 3000},
    {SY_JITTER_NONE, 63, 0, 0.3, 3000},
    {SY_JITTER_NONE, INT64_MAX, 0, 0.3, 3000},
    {SY_JITTER_FULL, 2, 0, 0, 0},
    {SY_JITTER_FULL, 2, 0, 0.25, 100},
    {SY_JITTER_FULL, 9, 0, 0.5, 1500},
    {SY_JITTER_EQUAL, 2, 0, 0, 200},
    {SY_JITTER_EQUAL, 2, 0, 0.5, 300},
    {SY_JITTER_DECORRELATED, 0, 0, 0, 100},
    {SY_JITTER_DECORRELATED, 0, 0, 0.5, 200},
    {SY_JITTER_DECORRELATED, 1, 300, 0.5, 500},
    {SY_JITTER_DECORRELATED, 7, 3000, 0.5, 3000},
    {SY_JITTER_DECORRELATED, 7, 3000, 0, 100},
};

TEST_EACH(each_jitter_follows_its_formula, waits)
{
    const struct sy_backoff backoff = {100, 3000, waits[row].jitter};
    ck_assert_int_eq(
        sy_backoff_us(&backoff, waits[row].retry, waits[row].previous_us, waits[row].random),
        waits[row].wait_us);
}

TEST_EACH(a_base_of_zero_never_waits, jitters)
{
    const struct sy_backoff backoff = {0, SY_SECOND, jitters[row]};
    ck_assert_int_eq(sy_backoff_us(&backoff, 100, 0, ALMOST_ONE), 0);
}

TEST_EACH(the_largest_settings_saturate, jitters)
{
    const struct sy_backoff backoff = {INT64_MAX, INT64_MAX, jitters[row]};
    ck_assert_int_gt(sy_backoff_us(&backoff, INT64_MAX, INT64_MAX, ALMOST_ONE), INT64_MAX - 4096);
}

static int64_t of_any_size(void)
{
    return (int64_t)(test_random() >> (1 + test_random_below(63)));
}

TEST_EACH(no_wait_is_negative_or_past_the_maximum, jitters)
{
    uint64_t state = test_seed();
    for (int round = 0; round < 20000; round++) {
        const struct sy_backoff backoff = {of_any_size(), of_any_size(), jitters[row]};
        const int64_t wait_us = sy_backoff_us(&backoff, (int64_t)test_random_below(80),
                                              of_any_size(), sy_random_fraction(&state));
        if (wait_us < 0 || wait_us > backoff.max_us)
            ck_abort_msg("round %d waits %jd us", round, (intmax_t)wait_us);
    }
}

TEST(full_jitter_spreads_evenly)
{
    const struct sy_backoff backoff = {SY_SECOND, SY_SECOND, SY_JITTER_FULL};
    uint64_t state = test_seed();
    int tenths[10] = {0};
    for (int round = 0; round < 100000; round++)
        tenths[sy_backoff_us(&backoff, 0, 0, sy_random_fraction(&state)) * 10 / SY_SECOND]++;
    for (size_t tenth = 0; tenth < SY_COUNT(tenths); tenth++)
        ck_assert(tenths[tenth] > 9300 && tenths[tenth] < 10700);
}

TEST(a_hint_gains_up_to_a_fifth)
{
    ck_assert_int_eq(sy_hinted_wait_us(1000, 0), 1000);
    ck_assert_int_eq(sy_hinted_wait_us(1000, 0.5), 1100);
    ck_assert_int_eq(sy_hinted_wait_us(0, 0.5), 0);
    ck_assert_int_eq(sy_hinted_wait_us(INT64_MAX, ALMOST_ONE), INT64_MAX);
}

TEST(a_hinted_wait_is_never_early_nor_more_than_a_fifth_late)
{
    uint64_t state = test_seed();
    for (int round = 0; round < 20000; round++) {
        const int64_t hint_us = of_any_size();
        const int64_t wait_us = sy_hinted_wait_us(hint_us, sy_random_fraction(&state));
        if (wait_us < hint_us || wait_us - hint_us > hint_us / 5)
            ck_abort_msg("a hint of %jd us waits %jd", (intmax_t)hint_us, (intmax_t)wait_us);
    }
}
