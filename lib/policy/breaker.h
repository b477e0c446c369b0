/* The circuit breaker: retries handle blips, this handles outages. Zeroed, it is closed. */
#ifndef SY_POLICY_BREAKER_H
#define SY_POLICY_BREAKER_H

#include "policy/window.h"

struct sy_breaker {
    struct sy_window answers; /* by the second */
    struct sy_window failures;
    int64_t failing_since_us; /* 0 outside a spell of failures */
    int64_t failed_at_us;
    int64_t closed_at_us;
    int64_t open_until_us;  /* the cool-down's end; 0 while closed */
    int64_t probe_until_us; /* when the probe's slot frees itself; 0 if it is free */
    uint64_t openings;
    uint32_t answers_in_a_row;
    uint32_t failures_in_a_row;
    uint32_t failed_probes;
    uint32_t probe; /* the latest probe's number */
};

static inline bool sy_breaker_is_closed(const struct sy_breaker *breaker)
{
    return breaker->open_until_us == 0;
}

/* For a circuit that is not closed: when to ask for the probe's slot. It is free if that is due. */
int64_t sy_breaker_probe_due_us(const struct sy_breaker *breaker, int64_t now_us);

/* Takes the slot, and returns the probe's number, which is never 0. */
uint32_t sy_breaker_start_probe(struct sy_breaker *breaker, int64_t expires_us);

/* Frees the slot without a verdict. False, and no change, if this probe no longer holds it. */
bool sy_breaker_release_probe(struct sy_breaker *breaker, uint32_t probe);

/* Closes the circuit, or starts a longer cool-down. random is uniform in [0, 1). */
void sy_breaker_judge_probe(struct sy_breaker *breaker, bool failed, int64_t now_us, double random);

/* Whether the end of an ordinary attempt counts: only while closed, and not from before that. */
bool sy_breaker_heeds(const struct sy_breaker *breaker, int64_t started_us);

/* How many attempts a circuit that has just closed should have in flight; UINT64_MAX for any. */
uint64_t sy_breaker_trusted_attempts(const struct sy_breaker *breaker, int64_t now_us);

void sy_breaker_count_answer(struct sy_breaker *breaker, int64_t now_us);

/* May open the circuit. If eager, a run of failures does so however brief it is. */
void sy_breaker_count_failure(struct sy_breaker *breaker, bool eager, int64_t now_us,
                              double random);

#endif
