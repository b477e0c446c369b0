/* Hands the client's slots to queued calls, once their origin admits them. */
#include "base/error.h"
#include "client/attempt.h"
#include "client/cancel.h"
#include "client/route.h"

#include <stdlib.h>

enum {
    MOST_AUTO_SLOTS = 64,
    CALLS_PER_AUTO_SLOT = 10,
    /* With several origins, one slot in this many is kept for those that hold few. */
    HEADROOM_SHARE = 8
};

size_t sy_queue_width(const struct sy_settings *settings)
{
    return settings->concurrency == SY_AUTO ? MOST_AUTO_SLOTS : (size_t)settings->concurrency;
}

static int64_t slot_count(const steady_client *client)
{
    const struct sy_settings *settings = &client->settings;
    if (settings->concurrency != SY_AUTO)
        return settings->concurrency;
    /* No more at risk than the budget could repay. */
    return sy_min(MOST_AUTO_SLOTS, sy_add(sy_max(settings->guard.budget_reserve, 1),
                                          client->queue.first_attempts / CALLS_PER_AUTO_SLOT));
}

static bool has_slot_for(const struct sy_route *route)
{
    const struct sy_queue *queue = &route->client->queue;
    const int64_t slots = slot_count(route->client);
    const int64_t headroom = slots / HEADROOM_SHARE;
    /* An origin that took every slot while it was the only one must not shut out a second. */
    if (queue->in_flight >= slots)
        return queue->hog && headroom > 0 && queue->in_flight == slots && route->in_flight == 0;
    return queue->routes.count == 1 || queue->in_flight < slots - headroom ||
           route->in_flight < sy_max(headroom / 2, 1);
}

/* Asks the origin's guard, and on admission starts the attempt in a slot. */
static struct sy_admission try_attempt(struct sy_flight *flight, enum sy_purpose purpose,
                                       int64_t now_us)
{
    struct sy_call *call = flight->call;
    struct sy_route *route = call->route;
    steady_client *client = call->client;
    const int64_t ends_by_us =
        sy_min(call->deadline_us, sy_add(now_us, call->settings->deadline_us));
    const struct sy_admission admission =
        sy_guard_admit(sy_route_lock(route, now_us), &call->settings->guard, purpose, now_us,
                       ends_by_us, &flight->ticket);
    if (admission.verdict == SY_ADMITTED && flight->ticket.probe)
        sy_group_own_probe(client->group);
    sy_group_unlock(client->group);
    if (admission.verdict != SY_ADMITTED) {
        free(flight);
        return admission;
    }
    client->queue.in_flight++;
    if (++route->in_flight >= slot_count(client))
        client->queue.hog = route;
    if (purpose == SY_FIRST_ATTEMPT) {
        client->queue.first_attempts++;
        route->is_broke = false;
    }
    route->obstacle = admission;
    sy_route_settle_debt(call);
    sy_link_remove(&call->task.link);
    sy_attempt_begin(flight, now_us);
    return admission;
}

static void serve(struct sy_call *call, int64_t now_us)
{
    if (!sy_call_is_ready(call, now_us) || sy_route_gives_up(call, now_us))
        return;
    struct sy_flight *flight = sy_flight_new(call);
    if (!flight) {
        sy_fail_no_memory(&call->error);
        sy_call_finish(call, STEADY_STOP_PERMANENT, now_us);
        return;
    }
    const struct sy_admission admission = try_attempt(flight, call->purpose, now_us);
    if (admission.verdict != SY_ADMITTED)
        sy_route_refused(call, admission, now_us);
}

/* A hedge is a luxury: whatever stands in its way, it is simply left out. */
static void serve_hedge(struct sy_call *call, int64_t now_us)
{
    if (now_us > call->start_by_us || now_us < call->not_before_us || sy_call_is_cancelled(call) ||
        !sy_result_reserve_attempt(&call->result))
        return;
    struct sy_flight *flight = sy_flight_new(call);
    if (flight)
        try_attempt(flight, SY_HEDGE, now_us);
}

static void dispatch(struct sy_task *task)
{
    steady_client *client = SY_OWNER(task, steady_client, queue.task);
    struct sy_queue *queue = &client->queue;
    while (!sy_list_is_empty(&queue->hedges) && queue->in_flight < slot_count(client)) {
        struct sy_call *call = SY_OWNER(sy_list_pop(&queue->hedges), struct sy_call, task.link);
        serve_hedge(call, sy_loop_now_us(client->loop));
        sy_route_update(call->route);
    }
    /* Bounded, since a callback may submit for every call that is served. */
    for (size_t left = client->pending + queue->routes.count; left > 0 && queue->turns.least;
         left--) {
        struct sy_route *route = SY_OWNER(queue->turns.least, struct sy_route, turn);
        struct sy_call *call = sy_route_next(route);
        if (call && !has_slot_for(route)) {
            sy_link_remove(&task->link);
            return;
        }
        if (call)
            serve(call, sy_loop_now_us(client->loop));
        sy_route_update(route);
    }
    if (queue->turns.least)
        sy_task_schedule(client->loop, task);
    else
        sy_link_remove(&task->link);
}

void sy_queue_add_hedge(struct sy_call *call)
{
    steady_client *client = call->client;
    sy_list_append(&client->queue.hedges, &call->task.link);
    sy_task_schedule(client->loop, &client->queue.task);
}

void sy_queue_init(struct sy_queue *queue)
{
    sy_list_init(&queue->idle);
    sy_list_init(&queue->hedges);
    queue->task.run = dispatch;
}

void sy_queue_free(struct sy_queue *queue)
{
    sy_link_remove(&queue->task.link);
    sy_map_free(&queue->routes);
}
