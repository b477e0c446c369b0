/* The stops that come before an attempt. Each function that returns true has set *stop. */
#ifndef SY_POLICY_ADMISSION_H
#define SY_POLICY_ADMISSION_H

#include "policy/call.h"

/* An origin's attempts that failed or were pushed back since one was last accepted. */
struct sy_outage {
    int64_t accepted_us;
    int64_t since_us; /* when the first of them started */
    int64_t until_us; /* when the latest ended */
    uint64_t failures;
};

/* What one client knows of an origin. */
struct sy_origin_facts {
    struct sy_admission obstacle; /* its guard's latest answer */
    struct sy_outage outage;
    int64_t busy_since_us; /* since when the client has had calls for it */
    int64_t in_flight;
};

void sy_outage_note(struct sy_outage *outage, const struct sy_observation *observation,
                    int64_t started_us, int64_t now_us);

/* Whether this is an open circuit or a hold that a call with these rules heeds. */
bool sy_obstacle_binds(const struct sy_admission *obstacle, const struct sy_guard_rules *rules);

/* In the call's turn, before its origin is asked: it is no longer safe, or no longer in time. */
bool sy_stops_in_turn(const struct sy_call_facts *call, int64_t now_us, steady_stop *stop);

/* Then: its deadline has not begun, and its origin has been down for as long. */
bool sy_stops_in_outage(const struct sy_call_facts *call, const struct sy_origin_facts *origin,
                        int64_t now_us, steady_stop *stop);

/* The origin's obstacle is more than the call can wait out. */
bool sy_stops_at_obstacle(const struct sy_call_facts *call, const struct sy_guard_rules *rules,
                          const struct sy_origin_facts *origin, int64_t now_us, steady_stop *stop);

/* Otherwise, when it should ask again. */
int64_t sy_obstacle_ends_us(const struct sy_call_facts *call, const struct sy_guard_rules *rules,
                            const struct sy_origin_facts *origin);

/* The budget cannot pay for its retry, and no first attempt is to come that could earn it. */
bool sy_stops_for_budget(bool budget_may_grow, steady_stop *stop);

/* The stop of a call that is ended from outside: by a time-out, a cancellation or an error. */
steady_stop sy_stop_for_fault(steady_fault fault);

#endif
