#include "policy/throttle.h"

enum {
    RATE_UNIT = 1000,
    LOWEST_RATE = 2 * RATE_UNIT,
    FIRST_STEP = RATE_UNIT / 100,
    LARGEST_STEP = RATE_UNIT,
    MOST_DOUBLINGS = 7,
    KEPT_PERCENT = 85,

    REMEMBERED_REPLIES = 10,
    REFUSED_PERCENT = 40,
    REFUSALS_PAST_THE_LIMIT = 2,

    /* Fewer accepted replies than these, before a first cut, say little about the limit. */
    SAMPLE_WITH_HINT = 3,
    SAMPLE_WITHOUT_HINT = 100
};

#define TICK_US (SY_SECOND / SY_WINDOW_TICKS)
#define DEFAULT_HOLD_US (100 * SY_MILLISECOND)
#define STEP_DOUBLES_US (3 * SY_SECOND)
#define PACING_ENDS_US (60 * SY_SECOND)
#define CATCH_UP_US (10 * SY_MILLISECOND)
#define IDLE_US (100 * SY_MILLISECOND)
#define LONGEST_INTERVAL_NS 1e18

static bool is_paced(const struct sy_throttle *throttle, int64_t now_us)
{
    return throttle->rate != 0 && sy_span_us(throttle->held_until_us, now_us) < PACING_ENDS_US;
}

double sy_throttle_learnt_per_s(const struct sy_throttle *throttle, int64_t now_us)
{
    return is_paced(throttle, now_us) ? (double)throttle->rate / RATE_UNIT : 0;
}

void sy_throttle_take_turn(struct sy_throttle *throttle, double pace_per_s, int64_t now_us)
{
    /* Timers fire late, so turns that were just missed are made up. Idle time earns none. */
    const int64_t late_us = sy_span_us(throttle->next_us, now_us);
    const int64_t turn_us = now_us - (late_us < IDLE_US ? sy_min(late_us, CATCH_UP_US) : 0);
    const double interval_ns = 1e9 / pace_per_s;
    const int64_t ahead_ns =
        (int64_t)(interval_ns < LONGEST_INTERVAL_NS ? interval_ns : LONGEST_INTERVAL_NS) +
        throttle->next_ns;
    throttle->next_us = sy_add(turn_us, ahead_ns / 1000);
    throttle->next_ns = (uint32_t)(ahead_ns % 1000);
}

static void remember(struct sy_throttle *throttle, bool pushed_back)
{
    const unsigned full = 1U << (unsigned)REMEMBERED_REPLIES;
    const unsigned before = throttle->replies ? throttle->replies : 1U;
    const unsigned after = before << 1U | (unsigned)pushed_back;
    throttle->replies = (uint16_t)(after < full ? after : full | after % full);
}

/* Stray push-back comes at any rate, and cutting for it would starve a healthy origin. So it takes
 * much of it, except above the rate that was too high before. */
static bool is_over_limit(const struct sy_throttle *throttle, bool paced)
{
    int replies = 0;
    int refusals = 0;
    for (unsigned bits = throttle->replies; bits > 1; bits >>= 1U) {
        replies++;
        refusals += (int)(bits & 1U);
    }
    if (paced && throttle->rate > throttle->limit && refusals >= REFUSALS_PAST_THE_LIMIT)
        return true;
    return refusals * 100 >= replies * REFUSED_PERCENT;
}

static void set_rate(struct sy_throttle *throttle, int64_t rate)
{
    throttle->rate = (uint32_t)sy_min(sy_max(rate, LOWEST_RATE), UINT32_MAX);
}

static void cut(struct sy_throttle *throttle, bool paced, int64_t hint_us, int64_t now_us)
{
    const uint32_t accepted = (uint32_t)sy_window_advance(&throttle->accepted, now_us / TICK_US);
    const uint32_t sample = hint_us < 0 ? SAMPLE_WITHOUT_HINT : SAMPLE_WITH_HINT;
    const int64_t limit =
        sy_min((int64_t)accepted * RATE_UNIT, paced ? throttle->rate : UINT32_MAX);
    throttle->searching = accepted < (paced ? 1 : sample);
    throttle->limit = (uint32_t)limit;
    set_rate(throttle, limit * KEPT_PERCENT / 100);

    const int64_t hold_us = hint_us < 0 ? DEFAULT_HOLD_US : sy_min(hint_us, SY_LONGEST_HOLD_US);
    throttle->held_until_us = sy_add(now_us, hold_us);
    throttle->cut_at_us = now_us;
    throttle->cuts++;
}

static int64_t step(const struct sy_throttle *throttle, int64_t now_us)
{
    if (throttle->searching)
        return LARGEST_STEP;
    const int64_t doublings = sy_span_us(throttle->held_until_us, now_us) / STEP_DOUBLES_US;
    return sy_min(FIRST_STEP * (INT64_C(1) << sy_min(doublings, MOST_DOUBLINGS)), LARGEST_STEP);
}

void sy_throttle_count_accepted(struct sy_throttle *throttle, int64_t started_us, int64_t now_us)
{
    sy_window_add(&throttle->accepted, now_us / TICK_US, 1);
    if (started_us <= throttle->cut_at_us)
        return;
    remember(throttle, false);
    if (is_paced(throttle, now_us))
        set_rate(throttle, throttle->rate + step(throttle, now_us));
}

void sy_throttle_count_push_back(struct sy_throttle *throttle, int64_t started_us, int64_t hint_us,
                                 int64_t now_us)
{
    if (started_us <= throttle->cut_at_us)
        return;
    remember(throttle, true);
    const bool paced = is_paced(throttle, now_us);
    if (is_over_limit(throttle, paced)) {
        cut(throttle, paced, hint_us, now_us);
        /* The new rate starts with a clean record, in which one push-back is not a majority. */
        throttle->replies = 1U << (unsigned)REMEMBERED_REPLIES;
    }
}
