#include "policy/guard.h"

#include <math.h>

enum {
    FIRST_AT_RISK = 4,
    PATIENT_SURPLUS = 128
};

#define CROWD_POLL_US (5 * SY_MILLISECOND)
#define LONGEST_CROWDING_US SY_SECOND
#define LONGEST_HOLD_US (30 * SY_SECOND)
#define LOWEST_IMPATIENT_PER_S 2
#define CATCH_UP_US (10 * SY_MILLISECOND)
#define IDLE_US (100 * SY_MILLISECOND)
#define LONGEST_INTERVAL_NS 1e18
#define RECOVERY_POLL_US (50 * SY_MILLISECOND)
#define MEGASECOND_S 1e6
#define HIGHEST_RATE_PER_S 1e12

/* The lower of two rates, of which 0 means no limit. */
static double slower(double a_per_s, double b_per_s)
{
    return a_per_s > 0 && (b_per_s <= 0 || a_per_s < b_per_s) ? a_per_s : b_per_s;
}

static struct sy_admission answer(enum sy_verdict verdict, int64_t until_us)
{
    return (struct sy_admission){.verdict = verdict, .until_us = until_us};
}

/* A hint may be wrong, so a call that would not wait for so long asks again much sooner. */
static int64_t hold_end_us(int64_t from_us, int64_t until_us, const struct sy_guard_rules *rules)
{
    return rules->is_patient && sy_span_us(from_us, until_us) <= rules->max_wait_us
               ? until_us
               : sy_min(until_us, sy_add(from_us, LONGEST_HOLD_US));
}

static struct sy_admission hold(const struct sy_guard *guard, const struct sy_guard_rules *rules,
                                int64_t now_us)
{
    const struct sy_hold *held = &guard->throttle.hold;
    const int64_t reset_us = sy_allowance_held_until_us(&guard->allowance);
    const int64_t until_us = sy_max(hold_end_us(held->refused_us, held->until_us, rules),
                                    hold_end_us(guard->allowance.noted_us, reset_us, rules));
    if (!rules->throttle || until_us <= now_us)
        return answer(SY_ADMITTED, now_us);
    return (struct sy_admission){SY_HELD, until_us, sy_max(held->asked_until_us, reset_us)};
}

struct sy_admission sy_guard_obstacle(const struct sy_guard *guard,
                                      const struct sy_guard_rules *rules, int64_t now_us)
{
    if (!rules->breaker || sy_breaker_is_closed(&guard->breaker))
        return hold(guard, rules, now_us);
    const int64_t due_us = sy_breaker_probe_due_us(&guard->breaker, now_us);
    return answer(SY_CIRCUIT_OPEN, sy_max(due_us, 0));
}

static void note_rules(struct sy_guard *guard, const struct sy_guard_rules *rules)
{
    const double known_per_s = rules->rate_per_s < HIGHEST_RATE_PER_S ? rules->rate_per_s : 0;
    guard->budget_reserve = rules->budget_reserve;
    guard->known_per_megasecond = (uint64_t)(known_per_s * MEGASECOND_S);
}

static double pace_per_s(const struct sy_guard *guard, const struct sy_guard_rules *rules,
                         int64_t now_us)
{
    const bool is_learnt = rules->throttle && !guard->throttle.held_by;
    const double learnt_per_s = is_learnt ? sy_throttle_pace_per_s(&guard->throttle, now_us) : 0;
    const bool is_too_slow = learnt_per_s > 0 && learnt_per_s < LOWEST_IMPATIENT_PER_S;
    return slower(is_too_slow && !rules->is_patient ? LOWEST_IMPATIENT_PER_S : learnt_per_s,
                  rules->rate_per_s);
}

/* Each caller counts its own interval from the latest turn, so a slow one delays no other. */
static int64_t interval_ns(const struct sy_guard *guard, double per_s)
{
    return (int64_t)fmin(1e9 / per_s, LONGEST_INTERVAL_NS) + sy_max(guard->turn_ns, 0) % 1000;
}

static int64_t next_turn_us(const struct sy_guard *guard, double per_s)
{
    return per_s > 0 && guard->turn_us > 0
               ? sy_add(guard->turn_us, interval_ns(guard, per_s) / 1000)
               : 0;
}

/* Timers fire late, so turns that were just missed are made up. Idle time earns none. */
static void take_turn(struct sy_guard *guard, double per_s, int64_t now_us)
{
    const int64_t late_us = sy_span_us(next_turn_us(guard, per_s), now_us);
    guard->turn_ns = per_s > 0 ? interval_ns(guard, per_s) % 1000 : 0;
    guard->turn_us = now_us - (late_us < IDLE_US ? sy_min(late_us, CATCH_UP_US) : 0);
}

/* Slow calls earn too little in ten seconds to repay those in flight, so a batch may save for them.
 */
static void keep_surplus(struct sy_guard *guard, const struct sy_guard_rules *rules, int64_t now_us)
{
    if (rules->is_patient)
        sy_budget_keep(&guard->budget, PATIENT_SURPLUS, now_us);
}

static struct sy_turn describe_turn(struct sy_guard *guard, const struct sy_guard_rules *rules,
                                    const struct sy_demand *demand, int64_t now_us)
{
    /* Only a retry that waits can be paid from what later calls earn. */
    const double earnings =
        rules->wait_for_ready ? rules->budget_ratio * (double)demand->queued_firsts : 0;
    const double tokens = demand->shared_tokens
                              ? *demand->shared_tokens
                              : sy_budget_tokens(&guard->budget, rules->budget_reserve, now_us);
    /* The group forgets attempts that last long, which their own client does not. */
    const uint64_t counted = sy_window_advance(&guard->in_flight, now_us / SY_SECOND) % INT32_MAX;
    return (struct sy_turn){.started_us = now_us,
                            .in_flight = sy_max((int64_t)counted, demand->in_flight) + 1,
                            .queued = demand->queued_firsts,
                            .max_wait_us = rules->is_patient ? sy_max(rules->max_wait_us, 1) : 0,
                            .funds = tokens + earnings - (double)demand->unpaid_retries,
                            .most_funds = (double)rules->budget_reserve + earnings,
                            .can_wait = rules->is_patient || rules->wait_for_ready};
}

/* Should all in flight be refused, the budget must repay them and the probes that follow. */
static bool risks_too_much(const struct sy_guard *guard, const struct sy_demand *demand,
                           const struct sy_turn *turn)
{
    const double at_risk = fmax(turn->funds / 2, guard->throttle.cut_us == 0 ? FIRST_AT_RISK : 1);
    return demand->is_cautious && (demand->in_flight >= sy_add(demand->successes, FIRST_AT_RISK) ||
                                   (double)demand->in_flight + 1 > at_risk);
}

/* What is in flight may be a long download, which only a patient call waits for. */
static bool is_crowded(const struct sy_guard *guard, const struct sy_guard_rules *rules,
                       const struct sy_turn *turn)
{
    const int64_t now_us = turn->started_us;
    const bool has_waited =
        !rules->is_patient && sy_span_us(guard->throttle.started_us, now_us) >= LONGEST_CROWDING_US;
    return rules->throttle &&
           (turn->in_flight > sy_allowance_concurrency(&guard->allowance, now_us) ||
            (turn->in_flight > sy_throttle_concurrency(&guard->throttle, now_us) && !has_waited));
}

/* Asks what is left once nothing blocks the origin: its concurrency, its pace and its budget. */
static struct sy_admission start(struct sy_guard *guard, const struct sy_guard_rules *rules,
                                 const struct sy_demand *demand, struct sy_turn *turn)
{
    const int64_t now_us = turn->started_us;
    if (risks_too_much(guard, demand, turn) || is_crowded(guard, rules, turn)) {
        const bool are_all_ours = turn->in_flight == demand->in_flight + 1;
        return answer(SY_CROWDED,
                      sy_add(now_us, are_all_ours ? LONGEST_CROWDING_US : CROWD_POLL_US));
    }
    const double per_s = pace_per_s(guard, rules, now_us);
    if (next_turn_us(guard, per_s) > now_us)
        return answer(SY_PACED, next_turn_us(guard, per_s));
    /* Calls that waited out an outage must not all land on the server as it gets up. */
    if (rules->wait_for_ready &&
        (uint64_t)turn->in_flight > sy_breaker_trusted_attempts(&guard->breaker, now_us))
        return answer(SY_CROWDED, sy_add(now_us, RECOVERY_POLL_US));
    const bool pays = demand->purpose == SY_UNPAID_RETRY || demand->purpose == SY_HEDGE;
    if (pays && !sy_guard_pay(guard, rules, now_us))
        return answer(SY_NO_BUDGET, now_us);

    if (demand->purpose == SY_FIRST_ATTEMPT)
        sy_budget_earn(&guard->budget, rules->budget_ratio, now_us);
    if (per_s > 0 || guard->throttle.held_by)
        take_turn(guard, per_s, now_us);
    sy_throttle_start(&guard->throttle, turn);
    sy_window_add(&guard->in_flight, now_us / SY_SECOND, 1);
    note_rules(guard, rules);
    return answer(SY_ADMITTED, now_us);
}

struct sy_admission sy_guard_admit(struct sy_guard *guard, const struct sy_guard_rules *rules,
                                   const struct sy_demand *demand, int64_t now_us,
                                   struct sy_ticket *ticket)
{
    struct sy_admission admission = sy_guard_obstacle(guard, rules, now_us);
    const bool is_probe = admission.verdict == SY_CIRCUIT_OPEN && admission.until_us <= now_us &&
                          demand->purpose != SY_HEDGE;
    if (is_probe)
        admission = hold(guard, rules, now_us);
    if (admission.verdict != SY_ADMITTED)
        return admission;
    keep_surplus(guard, rules, now_us);
    struct sy_turn turn = describe_turn(guard, rules, demand, now_us);
    admission = start(guard, rules, demand, &turn);
    if (admission.verdict == SY_ADMITTED) {
        ticket->turn = turn;
        ticket->probe = is_probe ? sy_breaker_start_probe(&guard->breaker, demand->expires_us) : 0;
    }
    return admission;
}

static void tell_breaker(struct sy_breaker *breaker, const struct sy_guard_rules *rules,
                         const struct sy_ticket *ticket, enum sy_health health, int64_t now_us,
                         double random)
{
    if (ticket->probe) {
        if (sy_breaker_release_probe(breaker, ticket->probe) && health != SY_HEALTH_UNKNOWN)
            sy_breaker_judge_probe(breaker, health == SY_HEALTH_FAILED, now_us, random);
    } else if (rules->breaker && sy_breaker_heeds(breaker, ticket->turn.started_us)) {
        if (health == SY_HEALTH_ANSWERED)
            sy_breaker_count_answer(breaker, now_us);
        else if (health == SY_HEALTH_FAILED)
            sy_breaker_count_failure(breaker, rules->wait_for_ready, now_us, random);
    }
}

static void tell_throttle(struct sy_guard *guard, const struct sy_turn *turn,
                          const struct sy_observation *observation, int64_t now_us, double random)
{
    struct sy_quota quota = observation->quota;
    if (observation->pushed_back) {
        const struct sy_push_back push_back = {observation->hint_us, sy_quota_is_spent(quota),
                                               random};
        sy_throttle_count_push_back(&guard->throttle, turn, push_back, now_us);
        /* Where a reply has both, Retry-After outranks the quota's reset. */
        if (observation->hint_us >= 0)
            quota.reset_us = observation->hint_us;
    } else if (observation->health == SY_HEALTH_ANSWERED) {
        sy_throttle_count_accepted(&guard->throttle, turn, now_us);
    }
    if (quota.remaining >= 0)
        sy_allowance_note(&guard->allowance, quota, turn->started_us, now_us);
}

void sy_guard_record(struct sy_guard *guard, const struct sy_guard_rules *rules,
                     const struct sy_ticket *ticket, const struct sy_observation *observation,
                     int64_t now_us, double random)
{
    /* A start that reached the guard late was counted under the next second. */
    const uint64_t second = (uint64_t)(ticket->turn.started_us / SY_SECOND);
    if (sy_window_take(&guard->in_flight, second, 1) == 0)
        sy_window_take(&guard->in_flight, second + 1, 1);
    if (guard->is_shared)
        return;
    tell_breaker(&guard->breaker, rules, ticket, observation->health, now_us, random);
    if (observation->latency_us >= 0)
        sy_latency_add(&guard->latency, observation->latency_us);
    if (rules->throttle && observation->health != SY_HEALTH_UNKNOWN)
        tell_throttle(guard, &ticket->turn, observation, now_us, random);
}

bool sy_guard_pay(struct sy_guard *guard, const struct sy_guard_rules *rules, int64_t now_us)
{
    keep_surplus(guard, rules, now_us);
    return sy_budget_pay(&guard->budget, rules->budget_reserve, now_us);
}

void sy_guard_refund(struct sy_guard *guard, const struct sy_guard_rules *rules, int64_t now_us)
{
    keep_surplus(guard, rules, now_us);
    sy_budget_earn(&guard->budget, 1, now_us);
}

bool sy_guard_is_at_rest(const struct sy_guard *guard, int64_t now_us)
{
    return guard->budget.drawn == 0 && guard->in_flight.total == 0 &&
           guard->known_per_megasecond == 0 && guard->breaker.failing_since_us == 0 &&
           sy_breaker_is_closed(&guard->breaker) && guard->throttle.cut_us == 0 &&
           sy_allowance_held_until_us(&guard->allowance) <= now_us;
}

bool sy_guard_is_probing(const struct sy_guard *guard)
{
    return guard->breaker.probe_until_us != 0;
}

void sy_guard_abandon_probe(struct sy_guard *guard)
{
    sy_breaker_release_probe(&guard->breaker, guard->breaker.probe);
}

int64_t sy_guard_hedge_delay_us(const struct sy_guard *guard)
{
    return sy_latency_p95_us(&guard->latency);
}

struct sy_guard_view sy_guard_view(const struct sy_guard *guard, int64_t now_us)
{
    struct sy_guard_view view = {
        .tokens = sy_budget_tokens(&guard->budget, guard->budget_reserve, now_us),
        .circuit = SY_CLOSED,
        .open_for_us = sy_span_us(now_us, guard->breaker.open_until_us),
        .openings = guard->breaker.openings,
        .pace_per_s = slower(sy_throttle_pace_per_s(&guard->throttle, now_us),
                             (double)guard->known_per_megasecond / MEGASECOND_S),
        .held_for_us = sy_span_us(now_us, sy_max(guard->throttle.hold.until_us,
                                                 sy_allowance_held_until_us(&guard->allowance))),
        .cuts = guard->throttle.cuts,
    };
    if (!sy_breaker_is_closed(&guard->breaker))
        view.circuit = view.open_for_us > 0 ? SY_OPEN : SY_HALF_OPEN;
    return view;
}
