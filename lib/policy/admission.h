/* The stops that come before an attempt. Each function that returns true has set *stop. */
#ifndef SY_POLICY_ADMISSION_H
#define SY_POLICY_ADMISSION_H

#include "policy/call.h"

/* Attempts in a row that went wrong. */
struct sy_streak {
    int64_t since_us; /* when the first of them started */
    int64_t count;
};

/* What one client knows of an origin. */
struct sy_origin_facts {
    struct sy_admission obstacle; /* its guard's latest answer */
    struct sy_streak unaccepted;  /* failed or pushed back */
    struct sy_streak failed;
    int64_t heard_us;      /* when the latest attempt ended */
    int64_t busy_since_us; /* since when the client has had calls for it */
    int64_t successes;
    int64_t in_flight;
    bool has_spent_quota; /* as the latest attempt was told */
};

void sy_origin_note(struct sy_origin_facts *origin, const struct sy_observation *observation,
                    int64_t started_us, int64_t now_us);

/* Whether the next attempt should be a call that has not failed. */
bool sy_origin_needs_fresh_probe(const struct sy_origin_facts *origin);

/* Whether it has shown that its push-back will end. */
bool sy_origin_gets_max_wait(const struct sy_origin_facts *origin,
                             const struct sy_guard_rules *rules);

/* Whether this is an open circuit or a hold that a call with these rules heeds. */
bool sy_obstacle_binds(const struct sy_admission *obstacle, const struct sy_guard_rules *rules);

/* In the call's turn, before its origin is asked: it is no longer safe, or no longer in time. */
bool sy_stops_in_turn(const struct sy_call_facts *call, int64_t now_us, steady_stop *stop);

/* Then: it is patient, but its origin has been down or has pushed back for too long. */
bool sy_stops_in_outage(const struct sy_call_facts *call, const struct sy_guard_rules *rules,
                        const struct sy_origin_facts *origin, int64_t now_us, steady_stop *stop);

/* The origin's obstacle is more than the call can wait out. */
bool sy_stops_at_obstacle(const struct sy_call_facts *call, const struct sy_guard_rules *rules,
                          const struct sy_admission *obstacle, int64_t now_us, steady_stop *stop);

/* The budget cannot pay for its retry, and no first attempt is to come that could earn it. */
bool sy_stops_for_budget(bool budget_may_grow, steady_stop *stop);

/* The stop of a call that is ended from outside: by a time-out, a cancellation or an error. */
steady_stop sy_stop_for_fault(steady_fault fault);

#endif
