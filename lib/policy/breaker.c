#include "policy/breaker.h"

enum {
    FEWEST_ATTEMPTS = 20,
    FAILURES_OF_AN_OUTAGE = 20,
    ANSWERS_OF_A_RECOVERY = 10,
    FIRST_TRUSTED = 10,
    ANSWERS_PER_TRUSTED = 10,
    MOST_DOUBLINGS = 5
};

#define LONGEST_BLIP_US SY_SECOND
#define RECOVERY_US (10 * SY_SECOND)
#define FIRST_COOL_DOWN_US SY_SECOND
#define LAST_COOL_DOWN_US (25 * SY_SECOND) /* 30 s with its jitter */
#define COOL_DOWN_JITTER 0.2
#define PROBE_POLL_US (50 * SY_MILLISECOND) /* the probe may be another process's */

static void cool_down(struct sy_breaker *breaker, int64_t now_us, double random)
{
    const int64_t factor = INT64_C(1) << sy_min(breaker->failed_probes, MOST_DOUBLINGS);
    const double mean_us = (double)sy_min(FIRST_COOL_DOWN_US * factor, LAST_COOL_DOWN_US);
    const double jitter = COOL_DOWN_JITTER * (2 * random - 1);
    breaker->open_until_us = sy_add(now_us, (int64_t)(mean_us * (1 + jitter)));
}

int64_t sy_breaker_probe_due_us(const struct sy_breaker *breaker, int64_t now_us)
{
    if (breaker->probe_until_us > now_us)
        return sy_min(breaker->probe_until_us, sy_add(now_us, PROBE_POLL_US));
    return breaker->open_until_us;
}

uint32_t sy_breaker_start_probe(struct sy_breaker *breaker, int64_t expires_us)
{
    breaker->probe_until_us = expires_us;
    breaker->probe = breaker->probe % UINT32_MAX + 1;
    return breaker->probe;
}

bool sy_breaker_release_probe(struct sy_breaker *breaker, uint32_t probe)
{
    if (breaker->probe_until_us == 0 || probe != breaker->probe)
        return false;
    breaker->probe_until_us = 0;
    return true;
}

void sy_breaker_judge_probe(struct sy_breaker *breaker, bool failed, int64_t now_us, double random)
{
    if (failed) {
        breaker->failed_probes++;
        cool_down(breaker, now_us, random);
        return;
    }
    *breaker = (struct sy_breaker){
        .closed_at_us = now_us, .openings = breaker->openings, .probe = breaker->probe};
}

bool sy_breaker_heeds(const struct sy_breaker *breaker, int64_t started_us)
{
    return sy_breaker_is_closed(breaker) && started_us >= breaker->closed_at_us;
}

uint64_t sy_breaker_trusted_attempts(const struct sy_breaker *breaker, int64_t now_us)
{
    if (breaker->closed_at_us == 0 || sy_span_us(breaker->closed_at_us, now_us) >= RECOVERY_US)
        return UINT64_MAX;
    return FIRST_TRUSTED + breaker->answers.total / ANSWERS_PER_TRUSTED;
}

void sy_breaker_count_answer(struct sy_breaker *breaker, int64_t now_us)
{
    sy_window_add(&breaker->answers, now_us / SY_SECOND, 1);
    breaker->failures_in_a_row = 0;
    if (breaker->failing_since_us == 0)
        return;
    if (++breaker->answers_in_a_row >= ANSWERS_OF_A_RECOVERY ||
        sy_span_us(breaker->failed_at_us, now_us) >= LONGEST_BLIP_US)
        breaker->failing_since_us = 0;
}

void sy_breaker_count_failure(struct sy_breaker *breaker, bool eager, int64_t now_us, double random)
{
    const int64_t second = now_us / SY_SECOND;
    if (sy_window_advance(&breaker->failures, second) == 0 || breaker->failing_since_us == 0)
        breaker->failing_since_us = now_us;
    sy_window_add(&breaker->failures, second, 1);
    breaker->failed_at_us = now_us;
    breaker->answers_in_a_row = 0;
    breaker->failures_in_a_row++;

    const uint64_t failures = breaker->failures.total;
    const uint64_t answers = sy_window_advance(&breaker->answers, second);
    const bool lasting = failures + answers >= FEWEST_ATTEMPTS && failures > answers &&
                         sy_span_us(breaker->failing_since_us, now_us) >= LONGEST_BLIP_US;
    if (lasting || (eager && breaker->failures_in_a_row >= FAILURES_OF_AN_OUTAGE)) {
        breaker->openings++;
        cool_down(breaker, now_us, random);
    }
}
