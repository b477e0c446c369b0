/* A guard may live in a file, so it must bear any contents. The sanitizers watch these tests. */
#include "guard/origin.h"

#include <string.h>

static void scramble(struct sy_guard *guard)
{
    static const uint64_t edges[] = {0, 1, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX};
    for (size_t offset = 0; offset < sizeof *guard; offset += sizeof(uint64_t)) {
        const uint64_t choice = test_random_below(4 * SY_COUNT(edges));
        const uint64_t word = choice < SY_COUNT(edges) ? edges[choice] : test_random();
        if (choice < 2 * SY_COUNT(edges))
            memcpy((char *)guard + offset, &word, sizeof word);
    }
}

TEST(a_damaged_guard_never_asks_to_wait_for_the_past)
{
    const struct sy_observation observations[] = {ACCEPTED, FAILED, pushed_back(-1),
                                                  pushed_back(9)};
    for (int i = 0; i < 5000; i++) {
        struct origin origin = new_origin();
        scramble(&origin.guard);
        for (int j = 0; j < 8; j++) {
            struct sy_ticket ticket = {.turn.started_us = origin.now_us};
            const struct sy_admission admission = ask(&origin, SY_UNPAID_RETRY, &ticket);
            require(admission.verdict == SY_ADMITTED || admission.verdict == SY_NO_BUDGET ||
                    admission.until_us > origin.now_us);
            pass_ms(&origin, (int64_t)test_random_below(2000));
            finish(&origin, ticket, observations[test_random_below(SY_COUNT(observations))]);
            require(view(&origin).held_for_us >= 0 && view(&origin).tokens >= 0);
            require(sy_guard_hedge_delay_us(&origin.guard) > 0);
        }
    }
}

TEST(a_latency_total_without_counts_gives_no_delay)
{
    const struct sy_guard guard = {.latency.total = 100};
    ck_assert_int_eq(sy_guard_hedge_delay_us(&guard), SY_NEVER);
}
