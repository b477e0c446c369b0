/* The retry decision. */
#ifndef SY_POLICY_DECIDE_H
#define SY_POLICY_DECIDE_H

#include "policy/backoff.h"
#include "policy/classify.h"

#include <steady/event.h>

/* A call, just after one of its attempts. */
struct sy_situation {
    struct sy_retry_safety terms;
    struct sy_classification judgement;
    bool was_cut_off;     /* by the deadline */
    bool may_be_applied;  /* by this attempt or an earlier one */
    bool streams_repeat;  /* an upload can be read again, and a download can go on or start over */
    bool budget_is_owed;  /* older retries are waiting for tokens */
    bool budget_may_grow; /* other calls have first attempts to come */
    int64_t attempts;
    int64_t max_attempts;
    struct sy_backoff backoff;
    int64_t previous_backoff_us;
    int64_t hint_us; /* negative if none */
    int64_t now_us;
    int64_t start_by_us;    /* the deadline, less "min-attempt-time" */
    int64_t key_expires_us; /* when the server may forget the key */
    double random;          /* uniform in [0, 1) */
};

struct sy_decision {
    bool retries;
    bool is_paid;     /* otherwise the retry waits for the budget, under "wait-for-ready" */
    steady_stop stop; /* unless it retries */
    int64_t wait_us;
    int64_t backoff_us;
    steady_wait_reason reason;
};

/* Whether a call that may have been applied can be sent again at this time. */
bool sy_is_repeatable(const struct sy_retry_safety *terms, int64_t key_expires_us, int64_t at_us);

/* Asks the gates in order. A paid retry has taken its token from the guard. */
struct sy_decision sy_decide(const struct sy_situation *call, struct sy_guard *guard,
                             const struct sy_guard_rules *rules);

#endif
