/* A waiter's place in a queue, and its account with the budget. */
#include "schedule/origin.h"

static void set_pending_first(struct sy_waiter *waiter, bool is_pending)
{
    struct sy_origin *home = waiter->home;
    home->pending_firsts += (size_t)is_pending - (size_t)waiter->is_pending_first;
    waiter->is_pending_first = is_pending;
    /* Retries that wait for the budget must learn when nothing is left to earn it. */
    if (home->budget_is_empty && !is_pending) {
        home->budget_is_empty = false;
        sy_origin_update(home);
    }
}

void sy_waiter_plan_next(struct sy_waiter *waiter, enum sy_purpose purpose, bool has_paid)
{
    const bool awaits_budget = purpose == SY_UNPAID_RETRY;
    waiter->home->awaiting_budget += (size_t)awaits_budget - (size_t)waiter->awaits_budget;
    waiter->awaits_budget = awaits_budget;
    waiter->purpose = purpose;
    waiter->has_paid = has_paid;
    set_pending_first(waiter, purpose == SY_FIRST_ATTEMPT);
}

void sy_waiter_join(struct sy_waiter *waiter, struct sy_origin *home,
                    const struct sy_guard_rules *rules)
{
    *waiter = (struct sy_waiter){.home = home, .queue = home, .rules = rules};
    home->schedule->waiters++;
    sy_waiter_plan_next(waiter, SY_FIRST_ATTEMPT, false);
}

static bool take_stream(struct sy_waiter *waiter)
{
    struct sy_schedule *schedule = waiter->home->schedule;
    if (!waiter->holds_stream && schedule->streams < schedule->max_streams) {
        schedule->streams++;
        waiter->holds_stream = true;
    }
    return waiter->holds_stream;
}

static void pass_stream_on(struct sy_schedule *schedule)
{
    schedule->streams--;
    if (sy_list_is_empty(&schedule->awaiting_stream))
        return;
    struct sy_waiter *next = SY_OWNER(schedule->awaiting_stream.next, struct sy_waiter, link);
    sy_waiter_enqueue(next, next->queue);
}

void sy_waiter_open_stream(struct sy_waiter *waiter, struct sy_slot *slot)
{
    /* It has earned all that it will, so no retry should wait for its end. */
    set_pending_first(waiter, false);
    if (take_stream(waiter))
        sy_slot_release(slot);
}

void sy_waiter_leave(struct sy_waiter *waiter)
{
    if (!waiter->home)
        return;
    sy_waiter_withdraw(waiter);
    sy_waiter_plan_next(waiter, SY_PAID_ATTEMPT, false);
    if (waiter->holds_stream)
        pass_stream_on(waiter->home->schedule);
    waiter->home->schedule->waiters--;
    sy_origin_release(waiter->home);
    waiter->home = NULL;
}

void sy_waiter_finish(struct sy_waiter *waiter, int64_t now_us)
{
    struct sy_origin *home = waiter->home;
    if (!home)
        return;
    sy_waiter_withdraw(waiter);
    home->left_us = now_us;
    home->awaiting_budget -= waiter->awaits_budget;
    const bool was_saved_for = home->saved_tokens > home->awaiting_budget;
    home->saved_tokens -= was_saved_for;
    if (waiter->has_paid || was_saved_for)
        sy_group_refund(&home->guard, waiter->rules, now_us);
    waiter->has_paid = waiter->awaits_budget = false;
}

void sy_waiter_enqueue(struct sy_waiter *waiter, struct sy_origin *queue)
{
    sy_waiter_withdraw(waiter);
    waiter->queue = queue;
    if (waiter->wants_stream && !take_stream(waiter)) {
        sy_list_append(&queue->schedule->awaiting_stream, &waiter->link);
        return;
    }
    struct sy_link *retries = waiter->purpose == SY_UNPAID_RETRY ? &queue->unpaid : &queue->paid;
    sy_list_append(waiter->purpose == SY_FIRST_ATTEMPT ? &queue->firsts : retries, &waiter->link);
    /* The pause was for a waiter with other rules, which need not hold up this one. */
    if (sy_origin_next(queue) == waiter)
        sy_origin_resume(queue);
    else
        sy_origin_update(queue);
}

void sy_waiter_ask_for_second(struct sy_waiter *waiter, bool shares_slot)
{
    struct sy_schedule *schedule = waiter->home->schedule;
    sy_waiter_withdraw(waiter);
    waiter->purpose = SY_HEDGE;
    waiter->shares_slot = shares_slot;
    (shares_slot ? sy_list_prepend : sy_list_append)(&schedule->seconds, &waiter->link);
    sy_task_schedule(schedule->loop, &schedule->task);
}

void sy_waiter_withdraw(struct sy_waiter *waiter)
{
    sy_link_remove(&waiter->link);
}

void sy_waiter_pause(struct sy_waiter *waiter, int64_t until_us, int64_t now_us)
{
    sy_timer_set(waiter->queue->schedule->loop, &waiter->queue->pause,
                 sy_min(sy_max(until_us, now_us + 1), SY_NEVER - 1));
}
