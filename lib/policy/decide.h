/* The retry decision. */
#ifndef SY_POLICY_DECIDE_H
#define SY_POLICY_DECIDE_H

#include "policy/backoff.h"
#include "policy/call.h"

#include <steady/event.h>

/* A call, just after one of its attempts. */
struct sy_retry_input {
    struct sy_call_facts call; /* with this attempt's effect */
    struct sy_classification classification;
    bool was_told_no; /* an attempt that ran beside this one had a permanent answer */
    bool was_cancelled;
    bool was_cut_off;    /* by the deadline */
    bool renews_token;   /* a 401 to a bearer token that the call may replace, once */
    bool was_stalled;    /* our own process stood still until it was too late to send */
    bool goes_on;        /* it advanced a stream, whose rest counts as a new call */
    bool streams_repeat; /* an upload can be read again, and a download can go on or start over */
    bool is_in_outage;   /* see sy_stops_in_outage */
    bool is_forgiven;    /* a refusal that does not count towards max_attempts */
    int64_t attempts;    /* that count, or are forgiven only now */
    int64_t max_attempts;
    int64_t refusals; /* forgiven before, which still lengthen the backoff */
    int64_t max_wait_us;
    struct sy_backoff backoff;
    int64_t hint_us;       /* negative if none */
    int64_t least_wait_us; /* before an event stream reconnects */
    int64_t retry_by_us;   /* from "retry-max-time" */
    int64_t now_us;
    double random; /* uniform in [0, 1) */

    struct sy_admission obstacle; /* where the retry would go */
    bool wait_for_ready;
    bool budget_is_owed;                             /* older retries are waiting for tokens */
    bool budget_may_grow;                            /* other calls have first attempts to come */
    bool (*pay)(const struct sy_retry_input *input); /* takes a token, if there is one */
    const void *budget;
};

struct sy_decision {
    bool retries;
    bool is_paid;     /* otherwise the retry waits for the budget, under "wait-for-ready" */
    bool is_free;     /* it goes at once, outside max-attempts and the budget */
    bool is_asked;    /* the wait is the origin's wish, and so no part of a patient deadline */
    steady_stop stop; /* unless it retries */
    int64_t wait_us;
    int64_t backoff_us;
    steady_wait_reason reason;
};

/* Asks the gates in order. */
struct sy_decision sy_decide(const struct sy_retry_input *input);

#endif
