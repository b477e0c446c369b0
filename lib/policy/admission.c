#include "policy/admission.h"

enum {
    /* Fewer may be down to the calls themselves. */
    FAILURES_OF_AN_OUTAGE = 3
};

#define AUTO_PATIENCE_US (300 * SY_SECOND)

static bool stops(steady_stop *stop, steady_stop why)
{
    *stop = why;
    return true;
}

static void extend(struct sy_streak *streak, bool goes_on, int64_t since_us)
{
    if (!goes_on)
        streak->count = 0;
    else if (streak->count++ == 0)
        streak->since_us = since_us;
}

void sy_origin_note(struct sy_origin_facts *origin, const struct sy_observation *observation,
                    int64_t started_us, int64_t now_us)
{
    if (observation->health == SY_HEALTH_UNKNOWN)
        return;
    const bool has_failed = observation->health == SY_HEALTH_FAILED && !observation->pushed_back;
    const bool was_accepted = !has_failed && !observation->pushed_back;
    const int64_t since_us = sy_max(started_us, origin->heard_us);
    extend(&origin->failed, has_failed, since_us);
    /* Attempts that were refused together are one try. */
    if (!observation->pushed_back || origin->unaccepted.count == 0 ||
        started_us >= origin->heard_us)
        extend(&origin->unaccepted, !was_accepted, since_us);
    origin->has_spent_quota = observation->pushed_back && sy_quota_is_spent(observation->quota);
    origin->successes += was_accepted;
    origin->heard_us = now_us;
}

/* A late success ends a streak but closes no circuit. Slow failures soon span a deadline, so the
 * try that would make an outage of them is a probe already; quick ones may be strays. */
bool sy_origin_needs_fresh_probe(const struct sy_origin_facts *origin)
{
    const bool is_slow = origin->heard_us - origin->unaccepted.since_us >= SY_SECOND;
    return origin->obstacle.verdict == SY_CIRCUIT_OPEN ||
           origin->unaccepted.count >= FAILURES_OF_AN_OUTAGE - (is_slow ? 1 : 0);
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

static bool has_lasted(const struct sy_origin_facts *origin, const struct sy_streak *streak,
                       int64_t time_us)
{
    return streak->count >= FAILURES_OF_AN_OUTAGE &&
           origin->heard_us - sy_max(streak->since_us, origin->busy_since_us) >= time_us;
}

bool sy_origin_gets_max_wait(const struct sy_origin_facts *origin,
                             const struct sy_guard_rules *rules)
{
    return origin->successes > 0 || (rules->has_auto_deadline && origin->has_spent_quota);
}

/* An origin that has accepted nothing may never do so. But a minute's quota may have been spent
 * before the first call, or rivals may have it all for a while, so only a deadline that the caller
 * chose cuts that wait short. The third more than max-wait allows for a stray refusal just as a
 * window of that length ends. */
static int64_t patience_us(const struct sy_guard_rules *rules, const struct sy_origin_facts *origin,
                           int64_t span_us)
{
    if (sy_origin_gets_max_wait(origin, rules))
        return sy_add(rules->max_wait_us, rules->max_wait_us / 3);
    return sy_min(rules->has_auto_deadline ? AUTO_PATIENCE_US : span_us, rules->max_wait_us);
}

/* The breaker is not enough to go by: it may be off, and an origin that hangs, is paced or only
 * pushes back opens it late or never. After one more deadline, the origin is tried again. */
bool sy_stops_in_outage(const struct sy_call_facts *call, const struct sy_guard_rules *rules,
                        const struct sy_origin_facts *origin, int64_t now_us, steady_stop *stop)
{
    const int64_t span_us = call->span_us == SY_NEVER ? rules->max_wait_us : call->span_us;
    if (!call->is_patient || now_us - origin->heard_us >= span_us ||
        !(has_lasted(origin, &origin->failed, span_us) ||
          (origin->unaccepted.count > origin->failed.count &&
           has_lasted(origin, &origin->unaccepted, patience_us(rules, origin, span_us)))))
        return false;
    const bool is_open = origin->obstacle.verdict == SY_CIRCUIT_OPEN;
    return stops(stop, is_open ? STEADY_STOP_CIRCUIT_OPEN : STEADY_STOP_DEADLINE);
}

bool sy_stops_at_obstacle(const struct sy_call_facts *call, const struct sy_guard_rules *rules,
                          const struct sy_admission *obstacle, int64_t now_us, steady_stop *stop)
{
    if (obstacle->verdict == SY_CIRCUIT_OPEN && !rules->wait_for_ready)
        return stops(stop, STEADY_STOP_CIRCUIT_OPEN);
    const bool is_asked_too_much =
        call->is_patient && sy_span_us(now_us, obstacle->asked_until_us) > rules->max_wait_us;
    const bool is_too_late =
        obstacle->verdict != SY_CROWDED && obstacle->until_us > call->start_by_us;
    return (is_asked_too_much || is_too_late) && stops(stop, STEADY_STOP_DEADLINE);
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
