/* Learns from push-back how fast an origin may be called, and how many calls it takes at a time.
 *
 *   - A lone refusal cuts the pace, or the concurrency if more were in flight than it ever
 * accepted.
 *   - Refusals in a row hold the origin, until one attempt at a time finds it open: the probe.
 *   - The pace is then what the origin accepted since the hold before.
 *   - Accepted replies raise both.
 *
 * Every refusal costs a token, so how boldly it does so depends on what the budget can spare. */
#ifndef SY_POLICY_THROTTLE_H
#define SY_POLICY_THROTTLE_H

#include "policy/strays.h"
#include "policy/window.h"

/* Zeroed, it limits nothing. */
struct sy_throttle {
    struct sy_strays strays;
    double pace_per_s;     /* 0 for none */
    double concurrency;    /* 0 for none */
    double measured_per_s; /* at the end of the latest hold */
    double doubt;          /* of the first measurement, as a share, until the next cut */
    double gap_us;         /* the recent mean between two starts */
    int64_t started_us;    /* the latest attempt */
    int64_t accepted_us;   /* the latest start that was accepted */
    int64_t flowing_since_us;
    int64_t cut_us;
    int64_t held_us;
    int64_t held_until_us;
    int64_t asked_until_us; /* by the latest hint of this hold, or 0 */
    int64_t promised_us;    /* the end of this hold's first hint, or 0 */
    uint64_t accepted;      /* since flowing_since_us */
    uint64_t clean;         /* accepted since the latest cut */
    uint64_t starts;
    uint64_t probe; /* the latest start that tested whether the origin accepts anything */
    uint64_t cuts;
    int64_t most_accepted; /* in flight at once, since the latest hold */
    uint32_t is_held;      /* and once that is over, until a probe is accepted */
    uint32_t is_announced; /* a spent quota explains the hold, so it measures nothing */
};

/* An attempt as the throttle sees it. */
struct sy_turn {
    int64_t started_us;
    int64_t in_flight; /* with this one */
    double funds;      /* the retries that the budget can pay now or will earn from queued calls */
    double spare;      /* what share that is of the most there could be */
    bool is_patient;   /* its caller would rather wait for minutes than lose a call */
    uint64_t number;   /* set by sy_throttle_start */
};

struct sy_push_back {
    int64_t hint_us;   /* negative if none */
    bool is_announced; /* the reply said that its quota is spent */
};

/* The learnt pace, or 0 for none. */
double sy_throttle_pace_per_s(const struct sy_throttle *throttle, int64_t now_us);

/* The most attempts that may be in flight. */
int64_t sy_throttle_concurrency(const struct sy_throttle *throttle, int64_t now_us);

void sy_throttle_start(struct sy_throttle *throttle, struct sy_turn *turn);

/* Counts a reply that was neither a failure nor push-back. */
void sy_throttle_count_accepted(struct sy_throttle *throttle, const struct sy_turn *turn);

void sy_throttle_count_push_back(struct sy_throttle *throttle, const struct sy_turn *turn,
                                 struct sy_push_back push_back, int64_t now_us);

#endif
