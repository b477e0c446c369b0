#include "policy/throttle.h"

#include <math.h>

enum {
    RECENT_STARTS = 32,
    QUIET_STARTS = 200,

    FUNDS_OF_A_TEST = 2,
    FUNDS_OF_A_GUESS = 10,
    CUT_PERCENT = 5,
    MOST_CUT_PER_S = 20, /* so that strays take less from a fast pace than it climbs */
    MOST_CLIMB_PERCENT = 15,
    PROBES_OF_A_DOUBLING = 16
};

#define LOWEST_PER_S (1.0 / 3600)
#define HIGHEST_PER_S 1e6
#define CLIMB_PER_CLEAN_REPLY 0.001
#define MOST_CLIMB_PER_S 2.5

#define QUIET_US (60 * SY_SECOND)
#define PAUSE_US (30 * SY_MILLISECOND)
#define SHORTEST_GUESS_US (150 * SY_MILLISECOND)
#define LONGEST_GUESS_US (5 * SY_SECOND)
#define LONGEST_PATIENT_GUESS_US (900 * SY_SECOND)

/* Also tames whatever a damaged file holds. */
static double within(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static double per_second(double count, double time_us)
{
    return within(count * (double)SY_SECOND / time_us, LOWEST_PER_S, HIGHEST_PER_S);
}

/* What was learnt is dropped once the origin has long had no complaint. */
static bool is_forgotten(const struct sy_throttle *throttle, int64_t now_us)
{
    const double quiet_us =
        (double)sy_span_us(sy_max(throttle->cut_us, throttle->held_until_us), now_us);
    const double paced_us = throttle->pace_per_s > 0 ? SY_SECOND / throttle->pace_per_s : 0;
    return throttle->cut_us != 0 &&
           quiet_us >= fmax(QUIET_US, QUIET_STARTS * fmax(throttle->gap_us, paced_us));
}

double sy_throttle_pace_per_s(const struct sy_throttle *throttle, int64_t now_us)
{
    const bool is_paced = throttle->pace_per_s > 0 && throttle->pace_per_s < HIGHEST_PER_S;
    return is_paced && !is_forgotten(throttle, now_us) ? fmax(throttle->pace_per_s, LOWEST_PER_S)
                                                       : 0;
}

int64_t sy_throttle_concurrency(const struct sy_throttle *throttle, int64_t now_us)
{
    if (is_forgotten(throttle, now_us))
        return INT64_MAX;
    if (throttle->is_held)
        return 1;
    return throttle->concurrency >= 1 ? (int64_t)fmin(throttle->concurrency, INT32_MAX) : INT64_MAX;
}

void sy_throttle_start(struct sy_throttle *throttle, struct sy_turn *turn)
{
    const int64_t now_us = turn->started_us;
    if (throttle->flowing_since_us == 0 || is_forgotten(throttle, now_us))
        *throttle = (struct sy_throttle){.started_us = now_us,
                                         .accepted_us = now_us,
                                         .flowing_since_us = now_us,
                                         .strays = {.refusals = throttle->strays.refusals,
                                                    .are_many = throttle->strays.are_many},
                                         .starts = throttle->starts,
                                         .probe = throttle->starts,
                                         .cuts = throttle->cuts};
    const double gap_us = (double)sy_span_us(throttle->started_us, now_us);
    if (!throttle->is_held)
        throttle->gap_us += (gap_us - throttle->gap_us) / RECENT_STARTS;
    if (throttle->is_held || (throttle->accepted == 0 && turn->in_flight == 1))
        throttle->probe = throttle->starts;
    throttle->started_us = now_us;
    throttle->strays.refusals <<= 1U;
    turn->number = throttle->starts++;
}

/* The origin was full at the last hold and again at this one, so what it accepted in between is its
 * limit. For a caller that was mostly idle, its latest burst says more. A rival may have taken
 * nearly all this time, so one measurement lowers the last only so far. */
static void end_hold(struct sy_throttle *throttle, int64_t now_us)
{
    if (throttle->accepted > 0 && !throttle->is_announced) {
        const double all = (double)throttle->accepted;
        const double recent = fmin(all - 1, RECENT_STARTS);
        const double shut_us = (double)sy_span_us(throttle->accepted_us, now_us);
        const double accepted_per_s =
            fmax(per_second(all, (double)sy_span_us(throttle->flowing_since_us, now_us)),
                 per_second(recent, recent * throttle->gap_us + shut_us) / 2);
        throttle->doubt = throttle->measured_per_s > 0 ? 0 : 1 / all;
        throttle->measured_per_s = fmax(accepted_per_s, throttle->measured_per_s / 4);
        /* Fewer than three refusals before the probe may have been strays. */
        if ((throttle->strays.refusals >> 1U & 7U) == 7U)
            throttle->pace_per_s = throttle->measured_per_s;
        else if (throttle->pace_per_s > 0)
            throttle->pace_per_s = fmax(accepted_per_s, throttle->pace_per_s);
    }
    throttle->is_held = false;
    throttle->flowing_since_us = now_us;
    throttle->promised_us = throttle->asked_until_us = 0;
    throttle->accepted = 0;
    throttle->gap_us = 0;
}

/* The step grows with each clean reply, so a limit that has risen is soon found. The first hold may
 * have been a mere pause, so the fewer replies it measured, the sooner that is put to the test. */
static void climb(struct sy_throttle *throttle, const struct sy_turn *turn)
{
    const double least = throttle->strays.are_many ? 1 : turn->is_patient ? 0 : 0.25;
    const double boldness = fmax(pow(within(turn->spare / SY_AMPLE_SPARE, 0, 1), 4), least);
    const double step = fmin(CLIMB_PER_CLEAN_REPLY * (double)(++throttle->clean + 2) * boldness,
                             MOST_CLIMB_PERCENT / 100.0);
    const double doubt = turn->funds >= FUNDS_OF_A_TEST ? throttle->doubt : 0;
    throttle->pace_per_s += fmin(throttle->pace_per_s * fmax(step, doubt), MOST_CLIMB_PER_S);
    if ((double)turn->in_flight >= throttle->concurrency - 1)
        throttle->concurrency *= 1 + step;
}

void sy_throttle_count_accepted(struct sy_throttle *throttle, const struct sy_turn *turn)
{
    if (throttle->is_held && turn->number == throttle->probe &&
        turn->started_us >= throttle->held_us)
        end_hold(throttle, turn->started_us);
    throttle->accepted++;
    throttle->strays.trust++;
    throttle->accepted_us = sy_max(throttle->accepted_us, turn->started_us);
    if (turn->started_us <= throttle->cut_us)
        return;
    throttle->most_accepted = sy_max(throttle->most_accepted, turn->in_flight);
    if (throttle->cut_us != 0)
        climb(throttle, turn);
}

/* A pace that the callers do not reach would be cut to no effect. */
static double used_per_s(const struct sy_throttle *throttle)
{
    const double started_per_s = per_second(1, throttle->gap_us);
    return throttle->pace_per_s > 0 ? fmin(throttle->pace_per_s, 1.5 * started_per_s)
                                    : started_per_s;
}

/* Grows with the time for which the origin has refused, and faster if few probes are affordable. */
static int64_t guess_us(const struct sy_throttle *throttle, const struct sy_turn *turn,
                        int64_t least_us, int64_t now_us)
{
    const double growth = within(PROBES_OF_A_DOUBLING / fmax(turn->funds, 1), 0.25, 3);
    return (int64_t)within((double)sy_span_us(throttle->accepted_us, now_us) * growth,
                           (double)least_us,
                           turn->is_patient ? LONGEST_PATIENT_GUESS_US : LONGEST_GUESS_US);
}

/* Refusals in a row may be strays or a small bucket, so a pause comes first. A refused probe waits
 * as it was asked, and longer if that did not help the last time. A hint in whole seconds was
 * rounded up, and waiting out the excess would waste most of a one-second window, so it is probed
 * if the budget can afford that. */
static int64_t hold_us(const struct sy_throttle *throttle, const struct sy_turn *turn,
                       int64_t hint_us, int64_t now_us)
{
    const bool is_probe = turn->number == throttle->probe;
    const int64_t guessed_us =
        guess_us(throttle, turn, is_probe ? SHORTEST_GUESS_US : PAUSE_US, now_us);
    if (hint_us < 0)
        return guessed_us;
    if (!is_probe)
        return sy_min(guessed_us, hint_us);
    const int64_t left_us = sy_span_us(now_us, throttle->promised_us);
    if (left_us == 0)
        return throttle->is_held ? sy_max(hint_us, guessed_us) : hint_us;
    const int64_t rounding_us =
        hint_us % SY_SECOND == 0 && turn->funds >= FUNDS_OF_A_GUESS ? SY_SECOND : 0;
    return sy_max(hint_us - rounding_us, sy_min(guessed_us, sy_min(left_us, hint_us)));
}

/* When refusals have used up much of the budget, rivals are the likely cause, and the way to lose
 * no call is to let them finish. */
static int64_t yield_us(const struct sy_throttle *throttle, const struct sy_turn *turn,
                        int64_t hint_us)
{
    if (!turn->is_patient || turn->spare >= SY_SCANT_SPARE || throttle->strays.are_many)
        return 0;
    const double unit_us =
        fmax(SY_SECOND / used_per_s(throttle), (double)sy_max(hint_us, SHORTEST_GUESS_US)) /
        fmax((double)throttle->accepted / 4, 1);
    return (int64_t)fmin(unit_us * pow(SY_SCANT_SPARE / fmax(turn->spare, SY_SCANT_SPARE / 4), 4),
                         LONGEST_PATIENT_GUESS_US);
}

static void note_cut(struct sy_throttle *throttle, int64_t now_us)
{
    throttle->cuts += !throttle->is_held;
    throttle->cut_us = now_us;
    throttle->clean = 0;
    throttle->doubt = 0;
}

static void hold(struct sy_throttle *throttle, const struct sy_turn *turn,
                 struct sy_push_back push_back, int64_t now_us)
{
    const int64_t wait_us = sy_max(hold_us(throttle, turn, push_back.hint_us, now_us),
                                   yield_us(throttle, turn, push_back.hint_us));
    if (!throttle->is_held) {
        throttle->is_announced = push_back.is_announced;
        throttle->most_accepted = 0;
        if (!push_back.is_announced && throttle->accepted > 0)
            throttle->pace_per_s = used_per_s(throttle) * 2 / 3;
    }
    throttle->asked_until_us = push_back.hint_us < 0 ? 0 : sy_add(now_us, push_back.hint_us);
    if (throttle->promised_us == 0)
        throttle->promised_us = throttle->asked_until_us;
    note_cut(throttle, now_us);
    throttle->is_held = true;
    throttle->held_us = now_us;
    throttle->held_until_us = sy_add(now_us, wait_us);
}

static void slow_down(struct sy_throttle *throttle, int steps)
{
    const double pace_per_s = used_per_s(throttle);
    const double most = steps > 2 ? 1 : MOST_CUT_PER_S / pace_per_s;
    throttle->pace_per_s = pace_per_s / (1 + fmin(CUT_PERCENT / 100.0, most) * steps);
}

static struct sy_cluster weigh(struct sy_throttle *throttle, const struct sy_turn *turn)
{
    const double flowed_us = (double)sy_span_us(throttle->flowing_since_us, turn->started_us);
    const struct sy_refusal refusal = {
        .age = throttle->starts - 1 - turn->number,
        .spare = turn->spare,
        .pace_per_s = throttle->pace_per_s,
        .accepted_per_s = throttle->accepted < RECENT_STARTS
                              ? 0
                              : per_second((double)throttle->accepted, flowed_us),
        .is_patient = turn->is_patient,
    };
    const bool were_many = throttle->strays.are_many;
    const struct sy_cluster cluster = sy_strays_weigh(&throttle->strays, &refusal);
    /* What was learnt from them is wrong. */
    if (throttle->strays.are_many && !were_many)
        throttle->pace_per_s = throttle->measured_per_s = throttle->concurrency = 0;
    return cluster;
}

void sy_throttle_count_push_back(struct sy_throttle *throttle, const struct sy_turn *turn,
                                 struct sy_push_back push_back, int64_t now_us)
{
    const struct sy_cluster cluster = weigh(throttle, turn);
    const bool is_probe = turn->number == throttle->probe;
    const bool is_capped = throttle->concurrency >= 1;
    const bool was_crowded =
        !throttle->strays.are_many && turn->in_flight > sy_max(throttle->most_accepted, 1) &&
        turn->started_us >= throttle->flowing_since_us && !push_back.is_announced;
    if (cluster.recent <= 0 && cluster.run < 2 && !is_probe && !(was_crowded && is_capped))
        return;
    if (was_crowded && !(is_capped && throttle->concurrency < (double)turn->in_flight))
        throttle->concurrency = (double)(turn->in_flight - 1);
    if (turn->started_us <= throttle->held_us && !is_probe)
        return;
    if (is_probe || cluster.run >= 2 || yield_us(throttle, turn, push_back.hint_us) > 0) {
        hold(throttle, turn, push_back, now_us);
    } else if (turn->started_us > throttle->cut_us && !push_back.is_announced) {
        note_cut(throttle, now_us);
        if (!was_crowded)
            slow_down(throttle, cluster.recent);
    }
}
