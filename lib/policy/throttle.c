#include "policy/throttle.h"

enum {
    RATE_UNIT = 1000,
    LOWEST_RATE = 2 * RATE_UNIT,
    MEASURABLE_RATE = 3 * RATE_UNIT,
    LOW_RATE = 10 * RATE_UNIT,
    FIRST_STEP = RATE_UNIT / 100,
    LARGEST_STEP = RATE_UNIT,
    MOST_DOUBLINGS = 7,
    KEPT_PERCENT = 85,

    REMEMBERED_REPLIES = 64,
    LATEST_REPLIES = 10,
    REFUSED_PERCENT = 40,
    REFUSALS_PAST_THE_LIMIT = 2,
    TOKENS_FOR_A_SEARCH = 2,

    FEWEST_STRAYS = 3,
    MOST_SAMPLES = 1024,
    REFUSALS_BEYOND_STRAYS = 8
};

#define TICK_US (SY_SECOND / SY_WINDOW_TICKS)
#define DEFAULT_HOLD_US (100 * SY_MILLISECOND)
#define USUAL_WINDOW_US SY_SECOND
#define LONGEST_GUESSED_HOLD_US (5 * SY_SECOND)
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

static bool has_strays(const struct sy_throttle *throttle)
{
    return throttle->strays >= FEWEST_STRAYS;
}

/* Push-back that goes on under the limit, too thinly for another cut, is not caused by our rate.
 * Finding that out discredits the latest cut. */
static void sample(struct sy_throttle *throttle)
{
    if (throttle->searching || throttle->rate > sy_max(throttle->limit, MEASURABLE_RATE))
        return;
    const bool had_strays = has_strays(throttle);
    /* It must stand alone, too: a window that is only just used up refuses a few in a row. */
    throttle->strays += (throttle->refusals >> (unsigned)LATEST_REPLIES & 7U) == 2U;
    throttle->searching = has_strays(throttle) && !had_strays;
    if (++throttle->samples >= MOST_SAMPLES) {
        throttle->samples /= 2;
        throttle->strays /= 2;
    }
}

static void remember(struct sy_throttle *throttle, bool paced, bool pushed_back)
{
    throttle->refusals = throttle->refusals << 1U | (unsigned)pushed_back;
    throttle->replies = (uint16_t)sy_min(throttle->replies + 1, REMEMBERED_REPLIES);
    if (paced)
        sample(throttle);
}

/* More than twice the usual strays, which chance alone all but never brings. */
static bool exceeds_strays(const struct sy_throttle *throttle)
{
    const int64_t usual = (int64_t)throttle->strays * REMEMBERED_REPLIES /
                          sy_max(throttle->samples, REMEMBERED_REPLIES);
    return __builtin_popcountll(throttle->refusals) >=
           sy_min(REFUSALS_BEYOND_STRAYS + 2 * usual, REMEMBERED_REPLIES / 2);
}

/* A call whose retry the budget cannot pay is lost. And an origin that shuts for long likely counts
 * in windows, so little is gained by trying for more than was measured. */
static bool must_be_thrifty(const struct sy_throttle *throttle, double tokens)
{
    return tokens < TOKENS_FOR_A_SEARCH && !has_strays(throttle) &&
           sy_span_us(throttle->held_at_us, throttle->held_until_us) >= USUAL_WINDOW_US / 2;
}

/* Stray push-back comes at any rate, and cutting for it would starve a healthy origin. So it takes
 * much of it, except above the rate that was too high before. */
static bool is_over_limit(const struct sy_throttle *throttle, bool paced)
{
    if (has_strays(throttle))
        return exceeds_strays(throttle);
    const int64_t refusals =
        __builtin_popcountll(throttle->refusals % (1U << (unsigned)LATEST_REPLIES));
    /* A search from next to nothing may be the work of one stray, and has far to go. */
    const bool is_blind =
        throttle->searching && throttle->limit < MEASURABLE_RATE && throttle->rate > LOW_RATE;
    if (paced && !is_blind && throttle->rate > throttle->limit)
        return refusals >= REFUSALS_PAST_THE_LIMIT;
    const int64_t replies = paced ? LATEST_REPLIES : sy_min(throttle->replies, LATEST_REPLIES);
    return refusals * 100 >= replies * REFUSED_PERCENT;
}

static void set_rate(struct sy_throttle *throttle, int64_t rate)
{
    throttle->rate = (uint32_t)sy_min(sy_max(rate, LOWEST_RATE), UINT32_MAX);
}

static void set_limit(struct sy_throttle *throttle, int64_t limit)
{
    throttle->limit = (uint32_t)sy_min(limit, UINT32_MAX);
    set_rate(throttle, limit * KEPT_PERCENT / 100);
}

/* Grows with the time for which the origin has been held. One that was accepting plenty and is
 * still shut after a short hold counts in windows, so each early try would only waste an attempt.
 */
static int64_t guess_hold_us(const struct sy_throttle *throttle)
{
    const int64_t shut_us = sy_span_us(throttle->cut_at_us, throttle->held_until_us);
    const bool has_windows = shut_us > 0 && throttle->limit >= LOW_RATE;
    const int64_t least_us = sy_max(DEFAULT_HOLD_US, has_windows ? USUAL_WINDOW_US - shut_us : 0);
    return sy_min(sy_max(shut_us / 2, least_us), LONGEST_GUESSED_HOLD_US);
}

static void hold(struct sy_throttle *throttle, int64_t hint_us, int64_t now_us)
{
    const int64_t hold_us =
        hint_us < 0 ? guess_hold_us(throttle) : sy_min(hint_us, SY_LONGEST_HOLD_US);
    throttle->held_at_us = now_us;
    throttle->held_until_us = sy_add(now_us, hold_us);
}

/* A second's count can span two of the server's windows, or include a saved-up burst. So a search
 * that found no more than twice the first measurement has confirmed it. */
static int64_t measure_limit(const struct sy_throttle *throttle, int64_t accepted_rate)
{
    const int64_t limit = sy_min(accepted_rate, throttle->rate);
    const bool confirms = throttle->searching && !has_strays(throttle) &&
                          throttle->limit >= MEASURABLE_RATE && limit / 2 <= throttle->limit;
    return confirms ? sy_min(limit, throttle->limit) : limit;
}

static void cut(struct sy_throttle *throttle, bool paced, int64_t hint_us, int64_t now_us)
{
    const uint32_t accepted = (uint32_t)sy_window_advance(&throttle->accepted, now_us / TICK_US);
    const int64_t accepted_rate = (int64_t)accepted * RATE_UNIT;
    set_limit(throttle, paced ? measure_limit(throttle, accepted_rate) : accepted_rate);
    /* What gets through unpaced may be only a burst allowance, far below the limit. */
    throttle->searching = !paced || accepted == 0;
    throttle->refusals = 0;
    throttle->replies = 0;
    throttle->cut_at_us = now_us;
    throttle->cuts++;
    hold(throttle, hint_us, now_us);
}

static int64_t step(const struct sy_throttle *throttle, double tokens, int64_t now_us)
{
    if (throttle->searching && !must_be_thrifty(throttle, tokens))
        return LARGEST_STEP;
    const int64_t doublings = sy_span_us(throttle->held_until_us, now_us) / STEP_DOUBLES_US;
    return sy_min(FIRST_STEP * (INT64_C(1) << sy_min(doublings, MOST_DOUBLINGS)), LARGEST_STEP);
}

void sy_throttle_count_accepted(struct sy_throttle *throttle, double tokens, int64_t started_us,
                                int64_t now_us)
{
    sy_window_add(&throttle->accepted, now_us / TICK_US, 1);
    const bool paced = is_paced(throttle, now_us);
    if (started_us > throttle->held_at_us) {
        remember(throttle, paced, false);
        if (paced)
            set_rate(throttle, throttle->rate + step(throttle, tokens, now_us));
    } else if (throttle->searching && throttle->replies == 0) {
        /* Refusals often overtake slower successes, which the first cut then did not count. */
        set_limit(throttle, (int64_t)throttle->limit + RATE_UNIT);
    }
}

void sy_throttle_count_push_back(struct sy_throttle *throttle, double tokens, int64_t started_us,
                                 int64_t hint_us, int64_t now_us)
{
    if (started_us <= throttle->held_at_us)
        return;
    const bool paced = is_paced(throttle, now_us);
    /* If the first reply after a hold is refused, the hold was too short, whatever the rate. */
    if (paced && throttle->replies == 0) {
        hold(throttle, hint_us, now_us);
        return;
    }
    remember(throttle, paced, true);
    if (is_over_limit(throttle, paced) ||
        (paced && throttle->searching && must_be_thrifty(throttle, tokens)))
        cut(throttle, paced, hint_us, now_us);
}
