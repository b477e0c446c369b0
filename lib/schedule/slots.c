/* Hands the client's slots to waiters, once their origin admits them. */
#include "schedule/origin.h"

#include "base/random.h"

enum {
    MOST_AUTO_SLOTS = 64,
    /* With several origins, one slot in this many is kept for those that hold few. */
    HEADROOM_SHARE = 8
};

size_t sy_schedule_width(int64_t concurrency)
{
    return concurrency < 0 ? MOST_AUTO_SLOTS : (size_t)concurrency;
}

static int64_t slot_count(const struct sy_schedule *schedule)
{
    return (int64_t)sy_schedule_width(schedule->concurrency);
}

static bool has_slot_for(const struct sy_origin *origin)
{
    const struct sy_schedule *schedule = origin->schedule;
    const int64_t slots = slot_count(schedule);
    const int64_t headroom = slots / HEADROOM_SHARE;
    /* An origin that took every slot while it was the only one must not shut out a second. */
    if (schedule->in_flight >= slots)
        return schedule->sole_holder && headroom > 0 && schedule->in_flight == slots &&
               origin->facts.in_flight == 0;
    return schedule->origins.count <= 1 + schedule->endpoints ||
           schedule->in_flight < slots - headroom ||
           origin->facts.in_flight < sy_max(headroom / 2, 1);
}

static void take_slot(struct sy_waiter *waiter, struct sy_origin *origin, struct sy_slot *slot)
{
    struct sy_schedule *schedule = origin->schedule;
    slot->origin = origin;
    slot->home = waiter->home;
    slot->is_recorded = false;
    schedule->in_flight++;
    origin->facts.in_flight += origin != slot->home;
    if (++slot->home->facts.in_flight >= slot_count(schedule))
        schedule->sole_holder = slot->home;
    waiter->home->awaiting_budget -= waiter->awaits_budget;
    waiter->awaits_budget = waiter->has_paid = false;
    sy_waiter_withdraw(waiter);
}

/* A first attempt has earned. Retries that owe the budget may be backing off for longer than it
 * keeps its surplus, so they are paid for now. */
static void save_for_retries(struct sy_waiter *waiter, int64_t now_us)
{
    struct sy_origin *home = waiter->home;
    while (home->saved_tokens < home->awaiting_budget &&
           sy_group_pay(&home->guard, waiter->rules, now_us)) {
        home->saved_tokens++;
        home->budget_is_empty = false;
    }
}

static struct sy_demand demand_of(const struct sy_waiter *waiter, const struct sy_origin *origin,
                                  int64_t ends_by_us)
{
    const struct sy_origin *home = waiter->home;
    const bool is_saved_for = waiter->awaits_budget && home->saved_tokens > 0;
    const bool is_paid_at_home = origin != home && waiter->purpose != SY_FIRST_ATTEMPT;
    return (struct sy_demand){
        .purpose = is_saved_for || is_paid_at_home ? SY_PAID_ATTEMPT : waiter->purpose,
        .expires_us = ends_by_us,
        .is_cautious = origin->schedule->concurrency < 0 &&
                       !(waiter->purpose == SY_HEDGE && waiter->shares_slot),
        .in_flight = origin->facts.in_flight,
        .successes = origin->facts.successes,
        .queued_firsts = sy_max((int64_t)home->pending_firsts - home->facts.in_flight, 0),
        .unpaid_retries = (int64_t)(home->awaiting_budget - home->saved_tokens),
    };
}

/* An endpoint's own budget refuses nothing. It follows along so that its throttle knows the cost.
 */
static void account_at_home(const struct sy_waiter *waiter, struct sy_origin *endpoint,
                            int64_t now_us)
{
    if (waiter->purpose == SY_FIRST_ATTEMPT)
        sy_group_earn(&waiter->home->guard, waiter->rules, now_us);
    else
        sy_group_pay(&endpoint->guard, waiter->rules, now_us);
}

struct sy_admission sy_waiter_admit(struct sy_waiter *waiter, struct sy_origin *origin,
                                    int64_t ends_by_us, int64_t now_us, struct sy_slot *slot)
{
    struct sy_origin *home = waiter->home;
    struct sy_demand demand = demand_of(waiter, origin, ends_by_us);
    /* A batch spends the budget on finding limits, and each endpoint would count on all of it. */
    double tokens = 0;
    if (origin != home && waiter->rules->is_patient) {
        tokens = sy_group_tokens(&home->guard, waiter->rules, now_us);
        demand.shared_tokens = &tokens;
    }
    const struct sy_admission admission =
        sy_group_admit(&origin->guard, waiter->rules, &demand, now_us, &slot->ticket);
    if (admission.verdict == SY_ADMITTED) {
        origin->facts.obstacle = admission;
        if (origin == home)
            home->saved_tokens -= demand.purpose != waiter->purpose;
        else
            account_at_home(waiter, origin, now_us);
        take_slot(waiter, origin, slot);
        if (waiter->purpose == SY_FIRST_ATTEMPT)
            save_for_retries(waiter, now_us);
    } else if (waiter->purpose == SY_HEDGE) {
        return admission;
    } else if (admission.verdict == SY_NO_BUDGET) {
        home->budget_is_empty = home->pending_firsts > 0;
    } else {
        sy_origin_note_obstacle(origin, admission, now_us);
    }
    return admission;
}

void sy_slot_record(struct sy_slot *slot, const struct sy_guard_rules *rules,
                    const struct sy_observation *observation, int64_t now_us)
{
    struct sy_origin *origin = slot->origin;
    if (slot->is_recorded)
        return;
    slot->is_recorded = true;
    const double random = sy_random_fraction(&origin->schedule->loop->jitter);
    const struct sy_admission obstacle =
        sy_group_record(&origin->guard, rules, &slot->ticket, observation, now_us, random);
    sy_origin_note(&origin->facts, observation, slot->ticket.turn.started_us, now_us);
    if (slot->home != origin)
        sy_origin_note(&slot->home->facts, observation, slot->ticket.turn.started_us, now_us);
    sy_origin_note_obstacle(origin, obstacle, now_us);
}

void sy_slot_note_silence(const struct sy_slot *slot, int64_t now_us)
{
    if (slot->origin && slot->home != slot->origin)
        sy_origin_note(&slot->origin->facts, &(struct sy_observation){.health = SY_HEALTH_FAILED},
                       slot->ticket.turn.started_us, now_us);
}

void sy_slot_release(struct sy_slot *slot)
{
    struct sy_origin *origin = slot->origin;
    if (!origin)
        return;
    struct sy_schedule *schedule = origin->schedule;
    slot->origin = NULL;
    origin->facts.in_flight -= origin != slot->home;
    slot->home->facts.in_flight--;
    schedule->in_flight--;
    if (schedule->sole_holder == slot->home)
        schedule->sole_holder = NULL;
    sy_origin_resume(slot->home);
    if (origin != slot->home)
        sy_origin_resume(origin);
    if (schedule->turns.least || !sy_list_is_empty(&schedule->seconds))
        sy_task_schedule(schedule->loop, &schedule->task);
}

/* The origin outlives the turn, since a waiter leaves only from a task of its own. */
static void give_turn(struct sy_waiter *waiter)
{
    struct sy_origin *queue = waiter->queue;
    queue->schedule->callbacks->on_turn(waiter, sy_loop_now_us(queue->schedule->loop));
    sy_origin_update(queue);
}

static void dispatch(struct sy_task *task)
{
    struct sy_schedule *schedule = SY_OWNER(task, struct sy_schedule, task);
    while (!sy_list_is_empty(&schedule->seconds) &&
           (schedule->in_flight < slot_count(schedule) ||
            SY_OWNER(schedule->seconds.next, struct sy_waiter, link)->shares_slot))
        give_turn(SY_OWNER(sy_list_pop(&schedule->seconds), struct sy_waiter, link));
    /* Bounded, since a callback may submit for every waiter that is served. */
    for (size_t left = schedule->waiters + schedule->origins.count;
         left > 0 && schedule->turns.least; left--) {
        struct sy_origin *origin = SY_OWNER(schedule->turns.least, struct sy_origin, turn);
        struct sy_waiter *waiter = sy_origin_next(origin);
        if (!waiter) {
            sy_origin_update(origin);
        } else if (has_slot_for(origin)) {
            give_turn(waiter);
        } else {
            sy_link_remove(&task->link);
            return;
        }
    }
    if (schedule->turns.least)
        sy_task_schedule(schedule->loop, task);
    else
        sy_link_remove(&task->link);
}

void sy_schedule_init(struct sy_schedule *schedule)
{
    sy_list_init(&schedule->idle);
    sy_list_init(&schedule->seconds);
    sy_list_init(&schedule->awaiting_stream);
    schedule->task.run = dispatch;
}

void sy_schedule_free(struct sy_schedule *schedule)
{
    sy_link_remove(&schedule->task.link);
    sy_map_free(&schedule->origins);
}
