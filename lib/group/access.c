#include "group/access.h"

static struct sy_guard *lock(struct sy_guard_ref *ref, int64_t now_us)
{
    return sy_group_lock_guard(ref->group, &ref->row, ref->origin, ref->scope, now_us);
}

struct sy_admission sy_group_admit(struct sy_guard_ref *ref, const struct sy_guard_rules *rules,
                                   const struct sy_demand *demand, int64_t now_us,
                                   struct sy_ticket *ticket)
{
    const struct sy_admission admission =
        sy_guard_admit(lock(ref, now_us), rules, demand, now_us, ticket);
    if (admission.verdict == SY_ADMITTED && ticket->probe)
        sy_group_own_probe(ref->group);
    sy_group_unlock(ref->group);
    return admission;
}

struct sy_admission sy_group_record(struct sy_guard_ref *ref, const struct sy_guard_rules *rules,
                                    const struct sy_ticket *ticket,
                                    const struct sy_observation *observation, int64_t now_us,
                                    double random)
{
    struct sy_guard *guard = lock(ref, now_us);
    sy_guard_record(guard, rules, ticket, observation, now_us, random);
    const struct sy_admission obstacle = sy_guard_obstacle(guard, rules, now_us);
    sy_group_unlock(ref->group);
    return obstacle;
}

bool sy_group_pay(struct sy_guard_ref *ref, const struct sy_guard_rules *rules, int64_t now_us)
{
    const bool is_paid = sy_guard_pay(lock(ref, now_us), rules, now_us);
    sy_group_unlock(ref->group);
    return is_paid;
}

void sy_group_refund(struct sy_guard_ref *ref, const struct sy_guard_rules *rules, int64_t now_us)
{
    sy_guard_refund(lock(ref, now_us), rules, now_us);
    sy_group_unlock(ref->group);
}

void sy_group_earn(struct sy_guard_ref *ref, const struct sy_guard_rules *rules, int64_t now_us)
{
    struct sy_guard *guard = lock(ref, now_us);
    guard->budget_reserve = rules->budget_reserve;
    sy_budget_earn(&guard->budget, rules->budget_ratio, now_us);
    sy_group_unlock(ref->group);
}

double sy_group_tokens(struct sy_guard_ref *ref, const struct sy_guard_rules *rules, int64_t now_us)
{
    const double tokens =
        sy_budget_tokens(&lock(ref, now_us)->budget, rules->budget_reserve, now_us);
    sy_group_unlock(ref->group);
    return tokens;
}

int64_t sy_group_usual_latency_us(struct sy_guard_ref *ref, int64_t now_us)
{
    const int64_t latency_us = sy_guard_hedge_delay_us(lock(ref, now_us));
    sy_group_unlock(ref->group);
    return latency_us;
}
