/* Paces an origin, and learns its rate limit from push-back. Zeroed, it is unpaced. */
#ifndef SY_POLICY_THROTTLE_H
#define SY_POLICY_THROTTLE_H

#include "policy/window.h"

#define SY_LONGEST_HOLD_US (30 * SY_SECOND)

/* Rates are in thousandths of an attempt per second. */
struct sy_throttle {
    struct sy_window accepted; /* by the tenth of a second */
    int64_t next_us;           /* the next attempt's turn */
    int64_t cut_at_us;
    int64_t held_at_us; /* by that cut, or since */
    int64_t held_until_us;
    uint64_t cuts;
    uint64_t
        refusals; /* a bit for each reply since the cut, the latest lowest: set if pushed back */
    uint32_t next_ns;   /* the fraction of next_us, which matters at high rates */
    uint32_t rate;      /* 0 until the first cut */
    uint32_t limit;     /* the rate at which the latest cut was made */
    uint16_t replies;   /* how many of those bits are in use */
    uint16_t searching; /* not 0 if that cut did not measure a limit */
    uint32_t samples;   /* recent replies that came while we kept under the limit */
    uint32_t strays;    /* the push-backs among them */
};

/* The learnt pace, or 0 if there is none. */
double sy_throttle_learnt_per_s(const struct sy_throttle *throttle, int64_t now_us);

/* Gives the current turn to an attempt. pace_per_s is positive. */
void sy_throttle_take_turn(struct sy_throttle *throttle, double pace_per_s, int64_t now_us);

/* Counts a reply that was neither a failure nor a push-back. tokens is what the budget holds. */
void sy_throttle_count_accepted(struct sy_throttle *throttle, double tokens, int64_t started_us,
                                int64_t now_us);

/* May hold the origin and cut its rate. hint_us is negative if there was none. */
void sy_throttle_count_push_back(struct sy_throttle *throttle, double tokens, int64_t started_us,
                                 int64_t hint_us, int64_t now_us);

#endif
