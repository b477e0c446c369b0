/* A service with several endpoints. Its calls wait in one queue and use one budget, those of their
 * home, and choose an endpoint only in their turn. */
#include "schedule/origin.h"

/* The candidate that ranks best. */
static size_t choose(const struct sy_origin *home, const struct sy_endpoint_wish *wish,
                     uint32_t candidates, int64_t now_us)
{
    /* Otherwise calls that come one at a time would all go to the first. */
    const size_t start = wish->balance == SY_BALANCE_LEAST_BUSY ? home->turns_given : 0;
    size_t best = 0;
    int64_t best_rank = INT64_MAX;
    for (size_t step = 0; step < home->endpoint_count; step++) {
        const size_t i = (start + step) % home->endpoint_count;
        const int64_t rank = sy_endpoint_rank(&home->endpoints[i]->facts, wish, i, now_us);
        if ((candidates >> i & 1U) && rank < best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

/* Asks the allowed endpoints in order, until one admits or is worth waiting for. */
static struct sy_admission ask_endpoints(struct sy_waiter *waiter,
                                         const struct sy_endpoint_wish *wish, int64_t ends_by_us,
                                         int64_t now_us, struct sy_slot *slot)
{
    struct sy_origin *home = waiter->home;
    const bool was_queued = sy_link_is_listed(&waiter->link);
    struct sy_admission mildest = {.verdict = SY_CIRCUIT_OPEN, .until_us = SY_NEVER};
    uint32_t left = wish->allowed;
    size_t next = choose(home, wish, left, now_us);
    for (;;) {
        const struct sy_admission admission =
            sy_waiter_admit(waiter, home->endpoints[next], ends_by_us, now_us, slot);
        if (admission.verdict == SY_ADMITTED || left == wish->allowed ||
            sy_is_milder(&admission, &mildest)) {
            mildest = admission;
            slot->endpoint = next;
        }
        left &= ~(UINT32_C(1) << next);
        if (admission.verdict == SY_ADMITTED || !left ||
            was_queued != sy_link_is_listed(&waiter->link))
            return mildest;
        next = choose(home, wish, left, now_us);
        if (!sy_tries_next_endpoint(
                admission.verdict, wish->balance,
                sy_is_passed_over(&home->endpoints[next]->facts, wish->tried == 0, now_us)))
            return mildest;
    }
}

static bool pay(struct sy_waiter *waiter, int64_t now_us)
{
    struct sy_origin *home = waiter->home;
    const bool is_saved_for = waiter->awaits_budget && home->saved_tokens > 0;
    if (!is_saved_for && !sy_group_pay(&home->guard, waiter->rules, now_us))
        return false;
    home->saved_tokens -= is_saved_for;
    if (waiter->awaits_budget)
        sy_waiter_plan_next(waiter, SY_PAID_ATTEMPT, true);
    return true;
}

struct sy_admission sy_service_admit(struct sy_waiter *waiter, const struct sy_endpoint_wish *wish,
                                     int64_t ends_by_us, int64_t now_us, struct sy_slot *slot)
{
    struct sy_origin *home = waiter->home;
    const bool is_second = waiter->purpose == SY_HEDGE;
    if ((is_second || waiter->awaits_budget) && !pay(waiter, now_us)) {
        home->budget_is_empty = home->budget_is_empty || (!is_second && home->pending_firsts > 0);
        return (struct sy_admission){.verdict = SY_NO_BUDGET, .until_us = now_us};
    }
    const struct sy_admission admission = ask_endpoints(waiter, wish, ends_by_us, now_us, slot);
    if (admission.verdict == SY_ADMITTED) {
        home->facts.obstacle = admission;
        home->turns_given++;
    } else if (is_second) {
        sy_group_refund(&home->guard, waiter->rules, now_us);
    } else if (sy_link_is_listed(&waiter->link)) {
        /* A call that has fewer endpoints to choose from than others must not hold them up. */
        const bool is_free = wish->allowed == sy_all_endpoints(home->endpoint_count);
        struct sy_origin *queue = is_free ? home : home->endpoints[slot->endpoint];
        if (queue != waiter->queue)
            sy_waiter_enqueue(waiter, queue);
        sy_origin_note_obstacle(queue, admission, now_us);
    }
    return admission;
}

struct sy_admission sy_waiter_obstacle(const struct sy_waiter *waiter, uint32_t allowed)
{
    const struct sy_origin *home = waiter->home;
    if (home->endpoint_count == 0)
        return home->facts.obstacle;
    struct sy_admission mildest = {.verdict = SY_CIRCUIT_OPEN, .until_us = SY_NEVER};
    for (size_t i = 0; i < home->endpoint_count; i++)
        if ((allowed >> i & 1U) && sy_is_milder(&home->endpoints[i]->facts.obstacle, &mildest))
            mildest = home->endpoints[i]->facts.obstacle;
    return mildest;
}
