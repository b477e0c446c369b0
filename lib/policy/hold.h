/* How long an origin that has pushed back is left alone before the next probe. Each refused probe
 * costs a retry, so the fewer the budget has left, the longer the wait. */
#ifndef SY_POLICY_HOLD_H
#define SY_POLICY_HOLD_H

#include "policy/window.h"

/* Zeroed, there is none. */
struct sy_hold {
    int64_t refused_us; /* when the latest refusal came */
    int64_t until_us;
    int64_t asked_until_us; /* by the latest hint, or 0 */
    int64_t promised_us;    /* the end of the first hint, or 0 */
    uint32_t refused_probes;
    uint32_t has_yielded; /* to rivals, for longer than the origin needed */
};

struct sy_refusal {
    int64_t hint_us;     /* negative if none */
    int64_t shut_us;     /* since the origin last accepted an attempt */
    int64_t busy_us;     /* since the first attempt */
    int64_t work_us;     /* that the queued calls would take at the present pace; 0 if unknown */
    int64_t max_wait_us; /* of a caller who would rather wait than lose a call; 0 for any other */
    double funds;        /* see sy_turn */
    double queued;
    double successes;
    double random; /* uniform in [0, 1) */
    bool is_probe;
};

void sy_hold_extend(struct sy_hold *hold, const struct sy_refusal *refusal, int64_t now_us);

#endif
