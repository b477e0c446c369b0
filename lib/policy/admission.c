#include "policy/admission.h"

enum {
    /* Fewer may be down to the calls themselves. */
    FAILURES_OF_AN_OUTAGE = 3
};

static bool stops(steady_stop *stop, steady_stop why)
{
    *stop = why;
    return true;
}

void sy_outage_note(struct sy_outage *outage, const struct sy_observation *observation,
                    int64_t started_us, int64_t now_us)
{
    if (observation->health == SY_HEALTH_UNKNOWN)
        return;
    if (observation->health == SY_HEALTH_ANSWERED && !observation->pushed_back) {
        *outage = (struct sy_outage){.accepted_us = now_us};
        return;
    }
    if (outage->failures++ == 0)
        outage->since_us = sy_max(started_us, outage->accepted_us);
    outage->until_us = now_us;
}

bool sy_obstacle_binds(const struct sy_admission *obstacle, const struct sy_guard_rules *rules)
{
    return (obstacle->verdict == SY_CIRCUIT_OPEN && rules->breaker) ||
           (obstacle->verdict == SY_HELD && rules->throttle);
}

bool sy_stops_in_turn(const struct sy_call_facts *call, int64_t now_us, steady_stop *stop)
{
    /* Even an idempotent write from long ago could undo what was written since. */
    const bool is_stale_replay =
        !call->safety.is_read && !call->has_started && now_us >= call->key_expires_us;
    if (call->may_be_applied &&
        (is_stale_replay || !sy_is_repeatable(&call->safety, call->key_expires_us, now_us)))
        return stops(stop, STEADY_STOP_UNSAFE);
    return now_us > call->start_by_us && stops(stop, STEADY_STOP_DEADLINE);
}

/* The breaker is not enough to go by: it may be off, and an origin that hangs, is paced or only
 * pushes back opens it late or never. After one more deadline, the origin is tried again. */
bool sy_stops_in_outage(const struct sy_call_facts *call, const struct sy_origin_facts *origin,
                        int64_t now_us, steady_stop *stop)
{
    const struct sy_outage *outage = &origin->outage;
    if (!call->awaits_first_send || outage->failures < FAILURES_OF_AN_OUTAGE ||
        outage->until_us - sy_max(outage->since_us, origin->busy_since_us) < call->span_us ||
        now_us - outage->until_us >= call->span_us)
        return false;
    const bool is_open = origin->obstacle.verdict == SY_CIRCUIT_OPEN;
    return stops(stop, is_open ? STEADY_STOP_CIRCUIT_OPEN : STEADY_STOP_DEADLINE);
}

/* A call whose deadline has not begun gives up once its origin has been down for that long. */
static int64_t gives_up_us(const struct sy_call_facts *call, const struct sy_guard_rules *rules,
                           const struct sy_origin_facts *origin)
{
    if (!call->awaits_first_send || !sy_obstacle_binds(&origin->obstacle, rules))
        return SY_NEVER;
    return sy_add(sy_max(origin->obstacle.down_since_us, origin->busy_since_us), call->span_us);
}

bool sy_stops_at_obstacle(const struct sy_call_facts *call, const struct sy_guard_rules *rules,
                          const struct sy_origin_facts *origin, int64_t now_us, steady_stop *stop)
{
    const struct sy_admission *obstacle = &origin->obstacle;
    const int64_t limit_us = gives_up_us(call, rules, origin);
    if (obstacle->verdict == SY_CIRCUIT_OPEN && (!rules->wait_for_ready || now_us >= limit_us))
        return stops(stop, STEADY_STOP_CIRCUIT_OPEN);
    /* Replies that are still to come may show that the origin is up. */
    const bool is_held_too_long = call->awaits_first_send && obstacle->verdict == SY_HELD &&
                                  (obstacle->until_us - now_us > call->span_us ||
                                   (origin->in_flight == 0 && obstacle->until_us >= limit_us));
    return (now_us >= limit_us || obstacle->until_us > call->start_by_us || is_held_too_long) &&
           stops(stop, STEADY_STOP_DEADLINE);
}

int64_t sy_obstacle_ends_us(const struct sy_call_facts *call, const struct sy_guard_rules *rules,
                            const struct sy_origin_facts *origin)
{
    return sy_min(origin->obstacle.until_us, gives_up_us(call, rules, origin));
}

bool sy_stops_for_budget(bool budget_may_grow, steady_stop *stop)
{
    return !budget_may_grow && stops(stop, STEADY_STOP_BUDGET);
}

steady_stop sy_stop_for_fault(steady_fault fault)
{
    if (fault == STEADY_FAULT_TIMEOUT)
        return STEADY_STOP_DEADLINE;
    return fault == STEADY_FAULT_CANCELLED ? STEADY_STOP_CANCELLED : STEADY_STOP_PERMANENT;
}
