/* The numbers were fitted to simulated limiters of every kind, alone and among strays and rivals.
 * `steady simulate limits` shows what a change to one of them does. */
#include "policy/throttle.h"

#include <math.h>

enum {
    RECENT = 16,       /* attempts, of which means are taken */
    MEMORY = 2000,     /* calls, past which a longer history does not slow the climb */
    QUIET_CALLS = 200, /* without a cut, after which what was learnt is dropped */
    DENSE_REFUSALS = 4
};

#define MOST_CLIMB 0.125
#define LOWEST_PER_S (1.0 / 3600)
#define HIGHEST_PER_S 1e6
#define QUIET_US (60 * SY_SECOND)

struct caution {
    double excuses_per_reply; /* with all the budget to spare */
    double funds_per_excuse;  /* bounds those that are saved up, between the next two */
    double least_excuses, most_excuses;
    double least_spare, least_funds; /* that are assumed, whatever the budget holds */
    double ample_spare;
    uint64_t vain_holds; /* without ample spare, after which refusals pass for strays */
};

/* Calls that can wait save the budget, and give way for long to what may be rivals. Others put up
 * with more refusals, because a needless hold costs them their deadlines. */
// clang-format off
/*                                          per reply  funds  excuses      spare  funds      ample  holds */
static const struct caution waiting      = {0.125,     19,    0, INFINITY, 0.02,  -INFINITY, 0.25,  32};
static const struct caution hurried      = {0.3,       3,     2, 8,        0.2,   50,        1,     3};
static const struct caution among_strays = {0.5,       1,     8, 8,        1,     50,        0,     1};
// clang-format on

static const struct caution *caution(const struct sy_throttle *throttle, const struct sy_turn *turn)
{
    if (throttle->has_many_strays)
        return &among_strays;
    return turn->can_wait && !throttle->has_had_strays ? &waiting : &hurried;
}

/* Also tames whatever a damaged file holds. */
static double within(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static double seconds(int64_t from_us, int64_t to_us)
{
    return (double)sy_span_us(from_us, to_us) / SY_SECOND;
}

static double per_second(double count, double time_s)
{
    return within(count / time_s, LOWEST_PER_S, HIGHEST_PER_S);
}

/* From near 0, with the budget all but gone, to 1. */
static double spare(const struct sy_throttle *throttle, const struct sy_turn *turn)
{
    return within((turn->funds - 1.5) / (turn->most_funds + 10),
                  caution(throttle, turn)->least_spare, 1);
}

static double most_excuses(const struct sy_throttle *throttle, const struct sy_turn *turn)
{
    const struct caution *own = caution(throttle, turn);
    return within(turn->funds / own->funds_per_excuse, own->least_excuses, own->most_excuses);
}

static bool is_stale(const struct sy_throttle *throttle, int64_t now_us)
{
    const int64_t idle_from_us = sy_max(throttle->started_us, throttle->hold.until_us);
    return throttle->cut_us != 0 && sy_span_us(idle_from_us, now_us) >= QUIET_US &&
           (throttle->pace_per_s <= 0 ||
            seconds(idle_from_us, now_us) * throttle->pace_per_s >= RECENT);
}

double sy_throttle_pace_per_s(const struct sy_throttle *throttle, int64_t now_us)
{
    const bool is_paced = throttle->pace_per_s > 0 && throttle->pace_per_s < HIGHEST_PER_S;
    return is_paced && !is_stale(throttle, now_us) ? fmax(throttle->pace_per_s, LOWEST_PER_S) : 0;
}

int64_t sy_throttle_concurrency(const struct sy_throttle *throttle, int64_t now_us)
{
    if (is_stale(throttle, now_us))
        return INT64_MAX;
    if (throttle->held_by)
        return 1;
    return throttle->concurrency > 0 ? (int64_t)within(throttle->concurrency, 1, INT32_MAX)
                                     : INT64_MAX;
}

void sy_throttle_start(struct sy_throttle *throttle, struct sy_turn *turn)
{
    const int64_t now_us = turn->started_us;
    if (throttle->first_us == 0 || is_stale(throttle, now_us))
        *throttle = (struct sy_throttle){.excuses = most_excuses(throttle, turn),
                                         .cuts = throttle->cuts,
                                         .first_us = now_us,
                                         .started_us = now_us,
                                         .accepted_us = now_us,
                                         .starts = throttle->starts,
                                         .held_after = throttle->starts,
                                         .measured_from_us = now_us};
    if (!throttle->held_by)
        throttle->gap_s += (seconds(throttle->started_us, now_us) - throttle->gap_s) /
                           fmin((double)throttle->starts + 1, RECENT);
    throttle->started_us = now_us;
    turn->number = ++throttle->starts;
}

/* The origin was full at the last hold and again at this one, so what it accepted in between is its
 * limit. It opened at some time between the last refusal and now. For a caller that was mostly
 * idle, its latest burst says more. */
static double measure_per_s(const struct sy_throttle *throttle, int64_t now_us)
{
    const double open_s = seconds(throttle->measured_from_us, now_us);
    const double full_s =
        seconds(throttle->measured_from_us, throttle->refused_us) + throttle->latency_s / 4;
    const double recent = fmin(throttle->accepted - 1, RECENT);
    const double burst_s = recent * throttle->gap_s + seconds(throttle->accepted_us, now_us);
    return fmax(per_second(throttle->accepted, sqrt(open_s * full_s)),
                per_second(recent, burst_s) / 2);
}

/* Refusals that come one by one, and keep the budget low however slowly we go, are strays. */
static void notice_strays(struct sy_throttle *throttle, const struct sy_turn *turn)
{
    const struct caution *own = caution(throttle, turn);
    if (spare(throttle, turn) > own->ample_spare || throttle->has_many_strays)
        throttle->vain_holds = 0;
    else if ((double)throttle->refusals < DENSE_REFUSALS + throttle->concurrency / 4)
        throttle->vain_holds += throttle->hold.has_yielded || turn->funds < 0 ? 2 : 1;
    throttle->has_many_strays =
        throttle->vain_holds >= own->vain_holds && turn->funds <= (double)throttle->vain_holds;
    throttle->has_had_strays |= throttle->has_many_strays;
}

/* The pace starts a quarter above the limit to catch up or, with no retries to spare, as far below.
 * A yield measures nothing. Unless a probe was refused, the concurrency may have been only a little
 * too high, or not at all. */
static void learn(struct sy_throttle *throttle, const struct sy_turn *turn)
{
    const int64_t now_us = turn->started_us;
    const bool has_yielded = throttle->hold.has_yielded && throttle->successes > 2;
    const double measured_per_s =
        has_yielded ? throttle->held_at_per_s : measure_per_s(throttle, now_us);
    notice_strays(throttle, turn);
    const double pace_per_s = measured_per_s / (has_yielded ? 1 + 4 / fmax(turn->funds, 1)
                                                            : 1.4 - 0.6 * spare(throttle, turn));
    const double needed = 0.7 * pace_per_s * throttle->latency_s + 1.4;
    const double kept = throttle->hold.refused_probes
                            ? 0
                            : throttle->concurrency / (1 + 0.3 * (double)throttle->refusals);
    throttle->pace_per_s = throttle->has_many_strays ? 0 : pace_per_s;
    throttle->concurrency = throttle->has_many_strays ? 0 : fmax(needed, kept);
    throttle->depth =
        fmin(throttle->accepted, 100 * seconds(throttle->accepted_us, now_us) * pace_per_s);
    throttle->measurements++;
}

static void end_hold(struct sy_throttle *throttle, const struct sy_turn *turn)
{
    const int64_t now_us = turn->started_us;
    if (throttle->accepted <= 0)
        throttle->concurrency = 1;
    else if (throttle->is_announced && !throttle->hold.has_yielded)
        throttle->concurrency = 0;
    else
        learn(throttle, turn);
    /* A few refusals do not show that the origin was full, so the measurement partly goes on. */
    const bool was_shut = throttle->hold.refused_probes || throttle->hold.has_yielded;
    const double kept = was_shut ? 0 : 0.9 / fmax((double)throttle->refusals, 1);
    throttle->measured_from_us =
        now_us - (int64_t)((double)sy_span_us(throttle->measured_from_us, now_us) * kept);
    throttle->accepted *= kept;
    throttle->most_accepted = 0;
    throttle->excuses = most_excuses(throttle, turn);
    throttle->hold = (struct sy_hold){0};
    throttle->held_by = 0;
    throttle->held_after = throttle->starts;
}

/* The pace may grow about sevenfold while as many calls pass as it takes to feel the limit. For
 * calls that wait, it grows faster the fewer calls the whole past would have held, so one that was
 * cut too far recovers in a fraction of the time so far. The first hold may have been a mere pause,
 * the more so if it measured only a call or two. Neither limit grows while the callers do not reach
 * it. */
static void climb(struct sy_throttle *throttle, const struct sy_turn *turn)
{
    const double boldness = spare(throttle, turn);
    const bool is_first = throttle->measurements < 2;
    const double past = is_first || caution(throttle, turn) == &waiting
                            ? seconds(throttle->first_us, turn->started_us) * throttle->pace_per_s
                            : MEMORY / 4.0;
    const double step = 2 * boldness / (throttle->depth + fmin(past, MEMORY) / 12);
    const bool is_guess = is_first && throttle->depth <= 2 && turn->funds >= 2;
    if (throttle->pace_per_s * throttle->gap_s < 2.5)
        throttle->pace_per_s *= is_guess ? 2 : 1 + fmin(step, is_first ? 1 : MOST_CLIMB);
    if ((double)turn->in_flight >= throttle->concurrency - 1)
        throttle->concurrency *=
            1 + 1.5 * boldness / (fmin((double)throttle->successes, MEMORY) + 10);
}

void sy_throttle_count_accepted(struct sy_throttle *throttle, const struct sy_turn *turn,
                                int64_t now_us)
{
    throttle->latency_s += (seconds(turn->started_us, now_us) - throttle->latency_s) /
                           fmin((double)throttle->successes + 1, RECENT);
    if (throttle->held_by && turn->number > throttle->held_by)
        end_hold(throttle, turn);
    throttle->successes++;
    throttle->accepted++;
    throttle->accepted_us = sy_max(throttle->accepted_us, turn->started_us);
    throttle->most_accepted = sy_max(throttle->most_accepted, turn->in_flight);
    if (throttle->held_by)
        return;
    if (throttle->excuses < most_excuses(throttle, turn))
        throttle->excuses += caution(throttle, turn)->excuses_per_reply * spare(throttle, turn);
    if (throttle->cut_us == 0 || turn->number <= throttle->cut_after)
        return;
    climb(throttle, turn);
    if (sy_span_us(throttle->cut_us, now_us) >= QUIET_US && spare(throttle, turn) > 0.4 &&
        (double)(turn->number - throttle->cut_after) > QUIET_CALLS + 2 * throttle->depth) {
        throttle->pace_per_s = throttle->concurrency = 0;
        throttle->cut_us = 0;
    }
}

static void begin_hold(struct sy_throttle *throttle, const struct sy_turn *turn, bool is_announced)
{
    const double started_per_s = per_second(1, throttle->gap_s);
    throttle->held_at_per_s =
        throttle->pace_per_s > 0 ? fmin(throttle->pace_per_s, started_per_s) : started_per_s;
    throttle->concurrency = fmax(throttle->concurrency, (double)turn->in_flight);
    throttle->refusals = 1;
    throttle->is_announced = is_announced;
    throttle->cuts++;
}

static void hold(struct sy_throttle *throttle, const struct sy_turn *turn,
                 struct sy_push_back push_back, bool is_probe, int64_t now_us)
{
    const double work_s = (double)turn->queued / fmax(throttle->held_at_per_s, LOWEST_PER_S);
    const struct sy_refusal refusal = {
        .hint_us = push_back.hint_us,
        .shut_us = sy_span_us(throttle->accepted_us, now_us),
        .busy_us = sy_span_us(throttle->first_us, now_us),
        .work_us = throttle->successes > 2 ? (int64_t)(fmin(work_s, INT32_MAX) * SY_SECOND) : 0,
        .max_wait_us = turn->max_wait_us,
        .funds = fmax(turn->funds, caution(throttle, turn)->least_funds),
        .queued = (double)turn->queued,
        .successes = (double)throttle->successes,
        .random = push_back.random,
        .is_probe = is_probe,
    };
    sy_hold_extend(&throttle->hold, &refusal, now_us);
    throttle->cut_us = now_us;
    throttle->cut_after = throttle->held_after = throttle->starts;
    throttle->held_by = turn->number;
    throttle->refused_us = turn->started_us;
}

/* It filled the concurrency, with more in flight than the origin has accepted. */
static bool was_one_too_many(const struct sy_throttle *throttle, const struct sy_turn *turn)
{
    return turn->in_flight > sy_max(throttle->most_accepted, 1) &&
           turn->in_flight == sy_throttle_concurrency(throttle, turn->started_us) &&
           turn->number > throttle->cut_after;
}

void sy_throttle_count_push_back(struct sy_throttle *throttle, const struct sy_turn *turn,
                                 struct sy_push_back push_back, int64_t now_us)
{
    throttle->refusals++;
    if (turn->number <= throttle->held_after) {
        /* After a second refusal, only a probe can show that the origin is open. */
        throttle->held_by = throttle->held_by ? throttle->held_after : 0;
        return;
    }
    const bool is_probe = throttle->held_by || (throttle->successes == 0 && turn->in_flight == 1);
    if (!push_back.is_announced && was_one_too_many(throttle, turn)) {
        throttle->concurrency = (double)turn->in_flight - 0.5;
        throttle->cut_after = throttle->starts;
    } else if (!is_probe && throttle->excuses >= 1) {
        throttle->excuses--;
    } else {
        if (!throttle->held_by)
            begin_hold(throttle, turn, push_back.is_announced);
        hold(throttle, turn, push_back, is_probe, now_us);
    }
}
