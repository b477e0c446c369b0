#include "policy/budget.h"

#define TOKEN INT64_C(1000000)
#define LARGEST_EARNING 1e6

void sy_budget_earn(struct sy_budget *budget, double tokens, int64_t now_us)
{
    /* Rounds down, which keeps the bound, but not for a decimal's error in binary. */
    const double bounded = tokens < LARGEST_EARNING ? tokens : LARGEST_EARNING;
    const uint64_t amount = (uint64_t)(bounded * (double)TOKEN + 1e-6);
    const uint64_t refill = amount < budget->drawn ? amount : budget->drawn;
    budget->drawn -= refill;
    sy_window_add(&budget->surplus, now_us / SY_SECOND, amount - refill);
}

void sy_budget_keep(struct sy_budget *budget, int64_t tokens, int64_t now_us)
{
    const uint64_t most = (uint64_t)(tokens * TOKEN);
    const uint64_t kept = budget->surplus.total < most ? budget->surplus.total : most;
    const uint64_t left = sy_window_advance(&budget->surplus, now_us / SY_SECOND);
    if (left < kept)
        sy_window_add(&budget->surplus, now_us / SY_SECOND, kept - left);
}

static uint64_t balance(struct sy_budget *budget, int64_t reserve, int64_t now_us)
{
    const uint64_t full = (uint64_t)sy_multiply(sy_max(reserve, 0), TOKEN);
    const uint64_t left = full > budget->drawn ? full - budget->drawn : 0;
    return left + sy_window_advance(&budget->surplus, now_us / SY_SECOND);
}

bool sy_budget_pay(struct sy_budget *budget, int64_t reserve, int64_t now_us)
{
    uint64_t owed = TOKEN;
    if (balance(budget, reserve, now_us) < owed)
        return false;
    for (uint64_t age = SY_WINDOW_TICKS; age-- > 0;)
        owed -= sy_window_take(&budget->surplus, budget->surplus.tick - age, owed);
    budget->drawn += owed;
    return true;
}

double sy_budget_tokens(const struct sy_budget *budget, int64_t reserve, int64_t now_us)
{
    struct sy_budget copy = *budget;
    return (double)balance(&copy, reserve, now_us) / (double)TOKEN;
}
