/* One origin's queue. */
#include "schedule/origin.h"

enum {
    MOST_IDLE_ORIGINS = 1024
};

/* A pause shorter than this is not worth a pass over the whole queue. */
#define LONG_PAUSE_US (200 * SY_MILLISECOND)

static struct sy_waiter *waiter_at(struct sy_link *link)
{
    return SY_OWNER(link, struct sy_waiter, link);
}

struct sy_waiter *sy_origin_next(const struct sy_origin *origin)
{
    /* The calls that failed, and their neighbours in the queue, may themselves be at fault. */
    if (sy_origin_needs_fresh_probe(&origin->facts) && !sy_list_is_empty(&origin->firsts) &&
        waiter_at(origin->firsts.previous)->rules->is_patient)
        return waiter_at(origin->firsts.previous);
    if (!sy_list_is_empty(&origin->paid))
        return waiter_at(origin->paid.next);
    if (!sy_list_is_empty(&origin->unpaid) && !origin->budget_is_empty)
        return waiter_at(origin->unpaid.next);
    return sy_list_is_empty(&origin->firsts) ? NULL : waiter_at(origin->firsts.next);
}

void sy_origin_update(struct sy_origin *origin)
{
    struct sy_schedule *schedule = origin->schedule;
    if (sy_heap_holds(&origin->pause.node) || !sy_origin_next(origin)) {
        sy_heap_remove(&schedule->turns, &origin->turn);
        return;
    }
    sy_heap_put(&schedule->turns, &origin->turn, origin->facts.in_flight);
    sy_task_schedule(schedule->loop, &schedule->task);
}

void sy_origin_resume(struct sy_origin *origin)
{
    sy_timer_set(origin->schedule->loop, &origin->pause, SY_NEVER);
    sy_origin_update(origin);
}

static void on_pause_end(struct sy_timer *timer)
{
    sy_origin_update(SY_OWNER(timer, struct sy_origin, pause));
}

static struct sy_origin *add_origin(struct sy_schedule *schedule, const char *name,
                                    const char *scope, size_t endpoints)
{
    struct sy_origin *origin = sy_map_add(
        &schedule->origins, sizeof *origin + endpoints * sizeof(struct sy_origin *), name, scope);
    if (!origin)
        return NULL;
    origin->schedule = schedule;
    origin->guard = (struct sy_guard_ref){
        .group = schedule->group, .origin = origin->node.name, .scope = origin->node.scope};
    origin->pause.fire = on_pause_end;
    sy_list_init(&origin->paid);
    sy_list_init(&origin->unpaid);
    sy_list_init(&origin->firsts);
    return origin;
}

static struct sy_origin *get(struct sy_schedule *schedule, const char *name, const char *scope,
                             size_t endpoints, int64_t now_us)
{
    struct sy_origin *origin = (void *)sy_map_find(&schedule->origins, name, scope);
    if (!origin && !(origin = add_origin(schedule, name, scope, endpoints)))
        return NULL;
    schedule->idle_count -= sy_link_is_listed(&origin->idle);
    sy_link_remove(&origin->idle);
    /* A caller that feeds calls in rounds is still busy between two rounds. */
    if (origin->users++ == 0 && (origin->left_us == 0 || now_us - origin->left_us > SY_SECOND))
        origin->facts.busy_since_us = now_us;
    return origin;
}

static void release(struct sy_origin *origin)
{
    struct sy_schedule *schedule = origin->schedule;
    if (--origin->users > 0)
        return;
    sy_origin_resume(origin);
    sy_list_append(&schedule->idle, &origin->idle);
    if (++schedule->idle_count > MOST_IDLE_ORIGINS) {
        schedule->idle_count--;
        sy_map_delete(&schedule->origins,
                      &SY_OWNER(sy_list_pop(&schedule->idle), struct sy_origin, idle)->node);
    }
}

struct sy_origin *sy_origin_get(struct sy_schedule *schedule, const char *name, const char *scope,
                                int64_t now_us)
{
    return get(schedule, name, scope, 0, now_us);
}

void sy_origin_release(struct sy_origin *origin)
{
    for (; origin->users == 1 && origin->endpoint_count > 0; origin->schedule->endpoints--)
        release(origin->endpoints[--origin->endpoint_count]);
    release(origin);
}

struct sy_origin *sy_service_get(struct sy_schedule *schedule, const char *name, const char *scope,
                                 const char *const *endpoints, size_t count, int64_t now_us)
{
    struct sy_origin *home = get(schedule, name, scope, count, now_us);
    for (; home && home->endpoint_count < count; schedule->endpoints++) {
        struct sy_origin *endpoint =
            get(schedule, endpoints[home->endpoint_count], scope, 0, now_us);
        if (!endpoint) {
            sy_origin_release(home);
            return NULL;
        }
        home->endpoints[home->endpoint_count++] = endpoint;
    }
    return home;
}

static void show_obstacle(const struct sy_origin *origin, struct sy_link *list, int64_t now_us)
{
    SY_LIST_EACH(link, list)
        if (sy_obstacle_binds(&origin->facts.obstacle, waiter_at(link)->rules))
            origin->schedule->callbacks->on_obstacle(waiter_at(link), now_us);
}

void sy_origin_note_obstacle(struct sy_origin *origin, struct sy_admission obstacle, int64_t now_us)
{
    const struct sy_admission before = origin->facts.obstacle;
    origin->facts.obstacle = obstacle;
    if (obstacle.verdict != SY_CIRCUIT_OPEN && obstacle.verdict != SY_HELD)
        return;
    const bool has_opened =
        obstacle.verdict == SY_CIRCUIT_OPEN && before.verdict != SY_CIRCUIT_OPEN;
    const bool has_grown = obstacle.until_us - LONG_PAUSE_US > sy_max(before.until_us, now_us);
    if (obstacle.until_us > now_us && (has_opened || has_grown)) {
        show_obstacle(origin, &origin->paid, now_us);
        show_obstacle(origin, &origin->unpaid, now_us);
        show_obstacle(origin, &origin->firsts, now_us);
    }
}
