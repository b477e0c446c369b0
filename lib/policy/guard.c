#include "policy/guard.h"

#define QUOTA_POLL_US (5 * SY_MILLISECOND)
#define RECOVERY_POLL_US (50 * SY_MILLISECOND)
#define MEGASECOND_S 1e6
#define HIGHEST_RATE_PER_S 1e12

/* The lower of two rates, of which 0 means no limit. */
static double slower(double a_per_s, double b_per_s)
{
    return a_per_s > 0 && (b_per_s <= 0 || a_per_s < b_per_s) ? a_per_s : b_per_s;
}

static int64_t held_until_us(const struct sy_guard *guard)
{
    return sy_max(guard->throttle.held_until_us, sy_allowance_held_until_us(&guard->allowance));
}

static struct sy_admission answer(const struct sy_guard *guard, enum sy_verdict verdict,
                                  int64_t until_us, int64_t now_us)
{
    const int64_t since_us = guard->down_since_us > 0 ? guard->down_since_us : now_us;
    return (struct sy_admission){verdict, until_us, sy_min(since_us, now_us)};
}

static struct sy_admission hold(const struct sy_guard *guard, const struct sy_guard_rules *rules,
                                int64_t now_us)
{
    const int64_t until_us = held_until_us(guard);
    if (rules->throttle && until_us > now_us)
        return answer(guard, SY_HELD, until_us, now_us);
    return answer(guard, SY_ADMITTED, now_us, now_us);
}

struct sy_admission sy_guard_obstacle(const struct sy_guard *guard,
                                      const struct sy_guard_rules *rules, int64_t now_us)
{
    if (!rules->breaker || sy_breaker_is_closed(&guard->breaker))
        return hold(guard, rules, now_us);
    const int64_t due_us = sy_breaker_probe_due_us(&guard->breaker, now_us);
    return answer(guard, SY_CIRCUIT_OPEN, sy_max(due_us, 0), now_us);
}

static void note_rules(struct sy_guard *guard, const struct sy_guard_rules *rules)
{
    const double known_per_s = rules->rate_per_s < HIGHEST_RATE_PER_S ? rules->rate_per_s : 0;
    guard->budget_reserve = rules->budget_reserve;
    guard->known_per_megasecond = (uint64_t)(known_per_s * MEGASECOND_S);
}

/* Asks what is left once nothing blocks the origin: its pace, its quota and its budget. */
static struct sy_admission take_turn(struct sy_guard *guard, const struct sy_guard_rules *rules,
                                     enum sy_purpose purpose, int64_t now_us)
{
    const double learnt_per_s =
        rules->throttle ? sy_throttle_learnt_per_s(&guard->throttle, now_us) : 0;
    const double pace_per_s = slower(learnt_per_s, rules->rate_per_s);
    if (pace_per_s > 0 && guard->throttle.next_us > now_us)
        return answer(guard, SY_PACED, guard->throttle.next_us, now_us);
    if (rules->throttle && sy_allowance_is_taken(&guard->allowance, now_us))
        return answer(guard, SY_PACED, sy_add(now_us, QUOTA_POLL_US), now_us);
    /* Calls that waited out an outage must not all land on the server as it gets up. */
    if (rules->wait_for_ready && sy_allowance_in_flight(&guard->allowance, now_us) >=
                                     sy_breaker_trusted_attempts(&guard->breaker, now_us))
        return answer(guard, SY_PACED, sy_add(now_us, RECOVERY_POLL_US), now_us);
    if ((purpose == SY_UNPAID_RETRY || purpose == SY_HEDGE) && !sy_guard_pay(guard, rules, now_us))
        return answer(guard, SY_NO_BUDGET, now_us, now_us);

    if (purpose == SY_FIRST_ATTEMPT)
        sy_budget_earn(&guard->budget, rules->budget_ratio, now_us);
    if (pace_per_s > 0)
        sy_throttle_take_turn(&guard->throttle, pace_per_s, now_us);
    sy_allowance_start(&guard->allowance, now_us);
    note_rules(guard, rules);
    return answer(guard, SY_ADMITTED, now_us, now_us);
}

struct sy_admission sy_guard_admit(struct sy_guard *guard, const struct sy_guard_rules *rules,
                                   enum sy_purpose purpose, int64_t now_us, int64_t expires_us,
                                   struct sy_ticket *ticket)
{
    struct sy_admission admission = sy_guard_obstacle(guard, rules, now_us);
    const bool is_probe =
        admission.verdict == SY_CIRCUIT_OPEN && admission.until_us <= now_us && purpose != SY_HEDGE;
    if (is_probe)
        admission = hold(guard, rules, now_us);
    if (admission.verdict == SY_ADMITTED)
        admission = take_turn(guard, rules, purpose, now_us);
    if (admission.verdict == SY_ADMITTED) {
        ticket->started_us = now_us;
        ticket->probe = is_probe ? sy_breaker_start_probe(&guard->breaker, expires_us) : 0;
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
    } else if (rules->breaker && sy_breaker_heeds(breaker, ticket->started_us)) {
        if (health == SY_HEALTH_ANSWERED)
            sy_breaker_count_answer(breaker, now_us);
        else if (health == SY_HEALTH_FAILED)
            sy_breaker_count_failure(breaker, rules->wait_for_ready, now_us, random);
    }
}

static void tell_throttle(struct sy_guard *guard, int64_t started_us,
                          const struct sy_observation *observation, int64_t now_us)
{
    struct sy_quota quota = observation->quota;
    if (observation->pushed_back) {
        sy_throttle_count_push_back(&guard->throttle,
                                    sy_budget_tokens(&guard->budget, guard->budget_reserve, now_us),
                                    started_us, observation->hint_us, now_us);
        /* Where a reply has both, Retry-After outranks the quota's reset. */
        if (observation->hint_us >= 0)
            quota.reset_us = observation->hint_us;
    } else if (observation->health == SY_HEALTH_ANSWERED) {
        /* Only a search needs them, and counting them would slow every healthy call. */
        const double tokens = guard->throttle.searching
                                  ? sy_budget_tokens(&guard->budget, guard->budget_reserve, now_us)
                                  : 0;
        sy_throttle_count_accepted(&guard->throttle, tokens, started_us, now_us);
    }
    if (quota.remaining >= 0)
        sy_allowance_note(&guard->allowance, quota, started_us, now_us);
}

void sy_guard_record(struct sy_guard *guard, const struct sy_guard_rules *rules,
                     const struct sy_ticket *ticket, const struct sy_observation *observation,
                     int64_t now_us, double random)
{
    sy_allowance_end(&guard->allowance, ticket->started_us);
    tell_breaker(&guard->breaker, rules, ticket, observation->health, now_us, random);
    if (observation->latency_us >= 0)
        sy_latency_add(&guard->latency, observation->latency_us);
    if (observation->health == SY_HEALTH_UNKNOWN)
        return;
    if (rules->throttle)
        tell_throttle(guard, ticket->started_us, observation, now_us);
    if (observation->health == SY_HEALTH_ANSWERED && !observation->pushed_back)
        guard->down_since_us = 0;
    else if (guard->down_since_us == 0)
        guard->down_since_us = now_us;
}

bool sy_guard_pay(struct sy_guard *guard, const struct sy_guard_rules *rules, int64_t now_us)
{
    return sy_budget_pay(&guard->budget, rules->budget_reserve, now_us);
}

void sy_guard_refund(struct sy_guard *guard, const struct sy_guard_rules *rules, int64_t now_us)
{
    (void)rules;
    sy_budget_earn(&guard->budget, 1, now_us);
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
        .pace_per_s = slower(sy_throttle_learnt_per_s(&guard->throttle, now_us),
                             (double)guard->known_per_megasecond / MEGASECOND_S),
        .held_for_us = sy_span_us(now_us, held_until_us(guard)),
        .cuts = guard->throttle.cuts,
    };
    if (!sy_breaker_is_closed(&guard->breaker))
        view.circuit = view.open_for_us > 0 ? SY_OPEN : SY_HALF_OPEN;
    return view;
}
