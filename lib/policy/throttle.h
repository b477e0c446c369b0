/* Learns from push-back how fast an origin may be called, and how many calls it takes at a time.
 *
 *   - Accepted replies earn excuses, each of which lets one refusal pass for a stray.
 *   - Any other refusal holds the origin, until one attempt at a time finds it open: the probe.
 *   - The pace is then what the origin accepted since the hold before, and the concurrency is what
 *     that pace needs.
 *   - Accepted replies raise both.
 *
 * Every refusal costs a retry, so how boldly it does so depends on what the budget can spare. */
#ifndef SY_POLICY_THROTTLE_H
#define SY_POLICY_THROTTLE_H

#include "policy/hold.h"

/* Zeroed, it limits nothing. */
struct sy_throttle {
    double pace_per_s;  /* 0 for none */
    double concurrency; /* 0 for none */
    double excuses;
    int64_t cut_us; /* 0 once what was learnt has been dropped */
    uint64_t cuts;

    /* The traffic. Attempts are numbered from 1, in the order of their starts. */
    int64_t first_us;
    int64_t started_us;  /* the latest */
    int64_t accepted_us; /* the latest start that was accepted */
    double gap_s;        /* the recent mean between two starts */
    double latency_s;    /* the recent mean */
    uint64_t starts;
    uint64_t successes;
    uint64_t held_after; /* the latest start before the latest hold or its end */
    uint64_t cut_after;

    /* The measurement that the next hold will end. */
    uint64_t measurements; /* before it */
    int64_t measured_from_us;
    double accepted;
    int64_t most_accepted; /* in flight at once */
    double depth; /* by the last one, the calls that can pass before too high a pace shows */

    struct sy_hold hold;
    uint64_t held_by;     /* if not 0, there is a hold, which any later attempt's acceptance ends */
    int64_t refused_us;   /* the latest start that was refused */
    uint64_t refusals;    /* in this hold */
    double held_at_per_s; /* the pace that led to it */
    uint64_t is_announced; /* a spent quota explains it */

    /* Strays that come too often for their excuses. */
    uint64_t vain_holds;
    uint32_t has_many_strays; /* until the next hold */
    uint32_t has_had_strays;
};

/* An attempt as the throttle sees it. */
struct sy_turn {
    int64_t started_us;
    int64_t in_flight;   /* with this one */
    int64_t queued;      /* calls that have yet to start */
    int64_t max_wait_us; /* of a caller who would rather wait than lose a call; 0 for any other */
    double funds;      /* the retries that the budget can pay now or will earn from queued calls */
    double most_funds; /* if there had been no refusal */
    bool can_wait;     /* for its origin, or for the budget */
    uint64_t number;   /* set by sy_throttle_start */
};

struct sy_push_back {
    int64_t hint_us;   /* negative if none */
    bool is_announced; /* the reply said that its quota is spent */
    double random;     /* uniform in [0, 1) */
};

/* The learnt pace, or 0 for none. */
double sy_throttle_pace_per_s(const struct sy_throttle *throttle, int64_t now_us);

/* The most attempts that may be in flight. */
int64_t sy_throttle_concurrency(const struct sy_throttle *throttle, int64_t now_us);

void sy_throttle_start(struct sy_throttle *throttle, struct sy_turn *turn);

/* Counts a reply that was neither a failure nor push-back. */
void sy_throttle_count_accepted(struct sy_throttle *throttle, const struct sy_turn *turn,
                                int64_t now_us);

void sy_throttle_count_push_back(struct sy_throttle *throttle, const struct sy_turn *turn,
                                 struct sy_push_back push_back, int64_t now_us);

#endif
