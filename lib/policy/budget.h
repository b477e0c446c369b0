/* The token bucket that keeps retries <= reserve + ratio * first attempts. Zeroed, it is full. */
#ifndef SY_POLICY_BUDGET_H
#define SY_POLICY_BUDGET_H

#include "policy/window.h"

/* Amounts are millionths of a token, so that ten earnings of 0.1 make exactly one. */
struct sy_budget {
    uint64_t drawn;           /* what is missing from the reserve */
    struct sy_window surplus; /* earned on top of a full reserve, by the second */
};

/* Refills the reserve first. The rest expires after 10 s. */
void sy_budget_earn(struct sy_budget *budget, double tokens, int64_t now_us);

/* Renews as much of the surplus that would now expire as leaves it this many tokens. */
void sy_budget_keep(struct sy_budget *budget, int64_t tokens, int64_t now_us);

/* Takes one token, the surplus that is nearest to expiry first. False if there is none. */
bool sy_budget_pay(struct sy_budget *budget, int64_t reserve, int64_t now_us);

double sy_budget_tokens(const struct sy_budget *budget, int64_t reserve, int64_t now_us);

#endif
