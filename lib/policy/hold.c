#include "policy/hold.h"

#include <math.h>

enum {
    /* Divided by the funds, these are the shortest first wait and the shortest later one. */
    PAUSE_S = 4,
    GUESS_S = 9,
    MOST_FUNDS = 200,
    FUNDS_TO_SEARCH = 8,

    /* The funds that are kept for rivals: the least, and what a long queue adds. */
    LAST_FUNDS = 4,
    CALLS_PER_LAST_FUND = 12,
    LONG_QUEUE_FUNDS = 10,
    LONG_QUEUE = 100,

    PROBES_OF_MAX_WAIT = 6
};

#define GROWTH 0.9
#define LONGEST_IMPATIENT_US (5 * SY_SECOND)
#define LONGEST_US (3600 * SY_SECOND)

/* Nearly doubles the time for which the origin has been shut. */
static int64_t guess_us(const struct sy_refusal *refusal)
{
    const double least_us = (refusal->is_probe ? GUESS_S : PAUSE_S) * (double)SY_SECOND /
                            fmin(fmax(refusal->funds, 1), MOST_FUNDS);
    const int64_t most_us =
        sy_max(sy_min(refusal->max_wait_us, LONGEST_US) / PROBES_OF_MAX_WAIT, LONGEST_IMPATIENT_US);
    return (int64_t)fmin(fmax(GROWTH * (double)refusal->shut_us, least_us), (double)most_us);
}

/* A first refusal may be a stray, so only a refused probe waits out the hint. A hint in whole
 * seconds was rounded up, and waiting out the excess would waste most of a one-second window, so it
 * is searched if the budget can afford that. A hint that was not kept is only the least to wait. */
static int64_t wait_us(const struct sy_hold *hold, const struct sy_refusal *refusal, int64_t now_us)
{
    const int64_t hint_us = refusal->hint_us;
    const int64_t guessed_us = guess_us(refusal);
    if (hint_us < 0 || !refusal->is_probe)
        return guessed_us;
    const int64_t left_us = sy_span_us(now_us, hold->promised_us);
    if (left_us == 0)
        return hold->promised_us == 0 && hint_us > 0 ? hint_us : sy_max(hint_us, guessed_us);
    const int64_t rounding_us =
        hint_us % SY_SECOND == 0 && refusal->funds >= FUNDS_TO_SEARCH ? SY_SECOND : 0;
    return sy_max(hint_us - rounding_us, sy_min(guessed_us, sy_min(left_us, hint_us)));
}

/* When refusals have all but used up the budget, rivals are the likely cause. Sharing a tight limit
 * with them costs a refusal every few calls at any useful pace, so the way to lose no call is to
 * take turns. Their work is taken to be like ours, and the wait is random so that one goes first.
 */
static int64_t yield_us(const struct sy_refusal *refusal)
{
    const double queue = refusal->queued / (refusal->queued + LONG_QUEUE);
    /* A short batch needs most of its funds to learn a limit, so only a probe makes it keep all. */
    const double calls = refusal->is_probe ? INFINITY : refusal->successes + refusal->queued;
    const double last = fmin(calls / CALLS_PER_LAST_FUND, LAST_FUNDS);
    const double lack = last + LONG_QUEUE_FUNDS * queue - refusal->funds;
    if (lack <= 0 || refusal->funds <= 0)
        return 0;
    const double turn_us =
        (double)sy_max(refusal->work_us, refusal->busy_us) * (lack + 3) / (refusal->funds + 6);
    const double most_us = (double)sy_min(refusal->max_wait_us, LONGEST_US) / 3;
    return (int64_t)(fmin(turn_us, most_us) * (0.5 + refusal->random));
}

void sy_hold_extend(struct sy_hold *hold, const struct sy_refusal *refusal, int64_t now_us)
{
    const int64_t needed_us = wait_us(hold, refusal, now_us);
    const int64_t yielded_us = yield_us(refusal);
    hold->refused_us = now_us;
    hold->until_us = sy_add(now_us, sy_max(needed_us, yielded_us));
    hold->asked_until_us = refusal->hint_us < 0 ? 0 : sy_add(now_us, refusal->hint_us);
    if (hold->promised_us == 0)
        hold->promised_us = hold->asked_until_us;
    hold->refused_probes += refusal->is_probe;
    hold->has_yielded |= yielded_us > needed_us;
}
