/* One origin's queue: who waits for it, and who is turned away. */
#include "client/route.h"

#include "base/error.h"

enum {
    MOST_IDLE_ROUTES = 1024,
    /* Fewer may be down to the calls themselves. */
    FAILURES_OF_AN_OUTAGE = 3
};

/* A pause shorter than this is not worth a pass over the whole queue. */
#define LONG_PAUSE_US (200 * SY_MILLISECOND)

static struct sy_call *call_at(struct sy_link *link)
{
    return SY_OWNER(link, struct sy_call, task.link);
}

struct sy_guard *sy_route_lock(struct sy_route *route, int64_t now_us)
{
    return sy_group_lock_guard(route->client->group, &route->guard, route->node.name,
                               route->node.scope, now_us);
}

struct sy_call *sy_route_next(const struct sy_route *route)
{
    if (!sy_list_is_empty(&route->paid))
        return call_at(route->paid.next);
    if (!sy_list_is_empty(&route->unpaid) && !route->is_broke)
        return call_at(route->unpaid.next);
    return sy_list_is_empty(&route->firsts) ? NULL : call_at(route->firsts.next);
}

void sy_route_update(struct sy_route *route)
{
    steady_client *client = route->client;
    if (sy_heap_holds(&route->pause.node) || !sy_route_next(route)) {
        sy_heap_remove(&client->queue.turns, &route->turn);
        return;
    }
    sy_heap_put(&client->queue.turns, &route->turn, route->in_flight);
    sy_task_schedule(client->loop, &client->queue.task);
}

static void resume(struct sy_route *route)
{
    sy_timer_set(route->client->loop, &route->pause, SY_NEVER);
    sy_route_update(route);
}

static void on_pause_end(struct sy_timer *timer)
{
    sy_route_update(SY_OWNER(timer, struct sy_route, pause));
}

static struct sy_route *find_route(steady_client *client, const char *origin, const char *scope)
{
    struct sy_route *route = (void *)sy_map_find(&client->queue.routes, origin, scope);
    if (route || !(route = sy_map_add(&client->queue.routes, sizeof *route, origin, scope)))
        return route;
    route->client = client;
    route->pause.fire = on_pause_end;
    sy_list_init(&route->paid);
    sy_list_init(&route->unpaid);
    sy_list_init(&route->firsts);
    return route;
}

bool sy_queue_join(struct sy_call *call)
{
    const char *scope = call->settings->scope;
    struct sy_route *route = find_route(
        call->client, call->url ? call->url->origin : sy_buffer_text(&call->request->url),
        scope ? scope : "");
    if (!route)
        return sy_fail_no_memory(&call->error);
    if (sy_link_is_listed(&route->idle)) {
        sy_link_remove(&route->idle);
        call->client->queue.idle_count--;
    }
    /* A caller that feeds calls in rounds is still busy between two rounds. */
    if (route->calls == 0 &&
        (route->left_us == 0 || call->submitted_us - route->left_us > SY_SECOND))
        route->busy_since_us = call->submitted_us;
    route->calls++;
    route->earners++;
    call->is_earner = true;
    call->route = route;
    return true;
}

static void stop_earning(struct sy_call *call)
{
    struct sy_route *route = call->route;
    route->earners -= call->is_earner;
    call->is_earner = false;
    if (route->is_broke) {
        route->is_broke = false;
        sy_route_update(route);
    }
}

void sy_route_settle_debt(struct sy_call *call)
{
    call->route->debtors -= call->awaits_budget;
    call->awaits_budget = false;
}

void sy_queue_note_retry(struct sy_call *call)
{
    stop_earning(call);
    call->awaits_budget = call->purpose == SY_UNPAID_RETRY;
    call->route->debtors += call->awaits_budget;
}

void sy_queue_note_finish(struct sy_call *call, int64_t now_us)
{
    call->route->left_us = now_us;
    if (!call->holds_token)
        return;
    call->holds_token = false;
    sy_guard_refund(sy_route_lock(call->route, now_us), &call->settings->guard, now_us);
    sy_group_unlock(call->client->group);
}

void sy_queue_leave(struct sy_call *call)
{
    struct sy_route *route = call->route;
    struct sy_queue *queue = &call->client->queue;
    sy_route_settle_debt(call);
    stop_earning(call);
    call->route = NULL;
    if (--route->calls > 0)
        return;
    resume(route);
    sy_reply_release(route->latest_refusal);
    route->latest_refusal = NULL;
    sy_list_append(&queue->idle, &route->idle);
    if (++queue->idle_count > MOST_IDLE_ROUTES) {
        queue->idle_count--;
        sy_map_delete(&queue->routes,
                      &SY_OWNER(sy_list_pop(&queue->idle), struct sy_route, idle)->node);
    }
}

static bool is_closed_to(const struct sy_call *call, enum sy_verdict verdict)
{
    const struct sy_guard_rules *rules = &call->settings->guard;
    return (verdict == SY_CIRCUIT_OPEN && rules->breaker) ||
           (verdict == SY_HELD && rules->throttle);
}

/* A call whose deadline has not begun gives up once its origin has been down for that long. */
static int64_t gives_up_us(const struct sy_call *call, const struct sy_admission *obstacle)
{
    if (!call->awaits_first_send || !is_closed_to(call, obstacle->verdict))
        return SY_NEVER;
    return sy_add(sy_max(obstacle->down_since_us, call->route->busy_since_us),
                  call->settings->deadline_us);
}

void sy_queue_note_health(struct sy_route *route, const struct sy_observation *observation,
                          int64_t started_us, int64_t now_us)
{
    struct sy_outage *outage = &route->outage;
    if (observation->health == SY_HEALTH_UNKNOWN)
        return;
    if (observation->health == SY_HEALTH_ANSWERED && !observation->pushed_back) {
        *outage = (struct sy_outage){.accepted_us = now_us};
        return;
    }
    if (outage->failures++ == 0)
        outage->since_us = sy_max(started_us, outage->accepted_us);
    outage->until_us = now_us;
}

/* The breaker is not enough to go by: it may be off, and an origin that hangs, is paced or only
 * pushes back opens it late or never. After one more deadline, the origin is tried again. */
bool sy_route_gives_up(struct sy_call *call, int64_t now_us)
{
    const struct sy_route *route = call->route;
    const struct sy_outage *outage = &route->outage;
    const int64_t deadline_us = call->settings->deadline_us;
    if (!call->awaits_first_send || outage->failures < FAILURES_OF_AN_OUTAGE ||
        outage->until_us - sy_max(outage->since_us, route->busy_since_us) < deadline_us ||
        now_us - outage->until_us >= deadline_us)
        return false;
    const bool is_open = route->obstacle.verdict == SY_CIRCUIT_OPEN;
    sy_call_finish(call, is_open ? STEADY_STOP_CIRCUIT_OPEN : STEADY_STOP_DEADLINE, now_us);
    return true;
}

/* Replies that are still to come may show that the origin is up. */
static bool is_held_too_long(const struct sy_call *call, const struct sy_admission *obstacle,
                             int64_t now_us)
{
    return call->awaits_first_send && obstacle->verdict == SY_HELD &&
           (obstacle->until_us - now_us > call->settings->deadline_us ||
            (call->route->in_flight == 0 && obstacle->until_us >= gives_up_us(call, obstacle)));
}

/* Finishes the call if the obstacle is more than it can wait out. */
static bool turn_away(struct sy_call *call, const struct sy_admission *obstacle, int64_t now_us)
{
    const bool is_open = obstacle->verdict == SY_CIRCUIT_OPEN;
    const bool is_shut_out = is_open && !call->settings->guard.wait_for_ready;
    const bool has_given_up = now_us >= gives_up_us(call, obstacle);
    const bool is_outlasted =
        obstacle->until_us > call->start_by_us || is_held_too_long(call, obstacle, now_us);
    if (!is_shut_out && !has_given_up && !is_outlasted)
        return false;
    call->delayed_by = obstacle->verdict;
    sy_call_finish(call,
                   is_shut_out || (is_open && has_given_up) ? STEADY_STOP_CIRCUIT_OPEN
                                                            : STEADY_STOP_DEADLINE,
                   now_us);
    return true;
}

static void sweep(struct sy_link *list, const struct sy_admission *obstacle, int64_t now_us)
{
    SY_LIST_EACH(link, list)
        if (is_closed_to(call_at(link), obstacle->verdict))
            turn_away(call_at(link), obstacle, now_us);
}

void sy_queue_note_obstacle(struct sy_route *route, struct sy_admission obstacle, int64_t now_us)
{
    const struct sy_admission before = route->obstacle;
    route->obstacle = obstacle;
    if (obstacle.verdict != SY_CIRCUIT_OPEN && obstacle.verdict != SY_HELD)
        return;
    const bool has_opened =
        obstacle.verdict == SY_CIRCUIT_OPEN && before.verdict != SY_CIRCUIT_OPEN;
    const bool has_grown = obstacle.until_us - LONG_PAUSE_US > sy_max(before.until_us, now_us);
    if (obstacle.until_us > now_us && (has_opened || has_grown)) {
        sweep(&route->paid, &obstacle, now_us);
        sweep(&route->unpaid, &obstacle, now_us);
        sweep(&route->firsts, &obstacle, now_us);
    }
}

void sy_queue_add(struct sy_call *call, int64_t now_us)
{
    struct sy_route *route = call->route;
    call->state = SY_QUEUED;
    /* Known obstacles are applied here, so that no call waits for a slot only to be refused. */
    if (route->obstacle.until_us > now_us && is_closed_to(call, route->obstacle.verdict) &&
        turn_away(call, &route->obstacle, now_us))
        return;
    struct sy_link *retries = call->purpose == SY_UNPAID_RETRY ? &route->unpaid : &route->paid;
    sy_list_append(call->purpose == SY_FIRST_ATTEMPT ? &route->firsts : retries, &call->task.link);
    sy_call_arm(call);
    /* The pause was for a call with other rules, which need not hold up this one. */
    if (sy_route_next(route) == call)
        resume(route);
    else
        sy_route_update(route);
}

void sy_queue_release(struct sy_route *route)
{
    struct sy_queue *queue = &route->client->queue;
    route->in_flight--;
    queue->in_flight--;
    if (queue->hog == route)
        queue->hog = NULL;
    resume(route);
    if (queue->turns.least || !sy_list_is_empty(&queue->hedges))
        sy_task_schedule(route->client->loop, &queue->task);
}

void sy_route_refused(struct sy_call *call, struct sy_admission admission, int64_t now_us)
{
    struct sy_route *route = call->route;
    if (admission.verdict == SY_NO_BUDGET) {
        route->is_broke = route->earners > 0;
        call->delayed_by = SY_NO_BUDGET;
        if (!route->is_broke)
            sy_call_finish(call, STEADY_STOP_BUDGET, now_us);
        return;
    }
    sy_queue_note_obstacle(route, admission, now_us);
    if (call->state == SY_FINISHED || turn_away(call, &admission, now_us))
        return;
    const int64_t until_us = sy_min(admission.until_us, gives_up_us(call, &admission));
    sy_timer_set(call->client->loop, &route->pause,
                 sy_min(sy_max(until_us, now_us + 1), SY_NEVER - 1));
    if (call->delayed_by == admission.verdict)
        return;
    call->delayed_by = admission.verdict;
    const bool is_open = admission.verdict == SY_CIRCUIT_OPEN;
    sy_call_announce(
        call, &(steady_event){.type = STEADY_EVENT_WAIT,
                              .now_us = now_us,
                              .wait_us = sy_max(until_us - now_us, 0),
                              .wait_reason = is_open ? STEADY_WAIT_CIRCUIT : STEADY_WAIT_THROTTLE});
}
