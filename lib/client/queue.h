/* Who goes next: a queue for each origin and scope, and fair shares of the client's concurrency. */
#ifndef SY_CLIENT_QUEUE_H
#define SY_CLIENT_QUEUE_H

#include "base/map.h"
#include "group/group.h"
#include "options/settings.h"
#include "transport/loop.h"

struct sy_call;

/* A route's attempts that failed or were pushed back since one was last accepted. */
struct sy_outage {
    int64_t accepted_us;
    int64_t since_us; /* when the first of them started */
    int64_t until_us; /* when the latest ended */
    uint64_t failures;
};

/* A client's calls to one origin and scope. */
struct sy_route {
    struct sy_map_node node;
    steady_client *client;
    struct sy_slot_ref guard;
    struct sy_slot_ref counters;
    struct sy_link paid; /* served in this order */
    struct sy_link unpaid;
    struct sy_link firsts;
    struct sy_heap_node turn; /* in the heap while it has a call to offer */
    struct sy_timer pause;    /* set while its origin admits nothing */
    struct sy_admission obstacle;
    struct sy_outage outage;
    struct sy_reply *latest_refusal; /* see sy_result_compact */
    struct sy_link idle;
    int64_t busy_since_us;
    int64_t left_us; /* when its latest call finished */
    int64_t in_flight;
    size_t calls;
    size_t earners;
    size_t debtors;
    bool is_broke;
};

struct sy_queue {
    struct sy_map routes;
    struct sy_heap turns; /* the route with the fewest attempts in flight first */
    struct sy_link idle;  /* routes without calls, the oldest first */
    size_t idle_count;
    struct sy_link hedges;
    struct sy_task task;
    int64_t in_flight;
    int64_t first_attempts;
    const struct sy_route *hog; /* one that holds every slot */
};

void sy_queue_init(struct sy_queue *queue);
void sy_queue_free(struct sy_queue *queue);

/* The most attempts that these settings ever have in flight. */
size_t sy_queue_width(const struct sy_settings *settings);

/* A call has a route from its acceptance to its delivery. False with the call's error set. */
bool sy_queue_join(struct sy_call *call);
void sy_queue_leave(struct sy_call *call);

/* Queues the call's next attempt, or finishes the call if its origin is known to turn it away. */
void sy_queue_add(struct sy_call *call, int64_t now_us);

/* Has the next free slot go to a hedge for this flying call. */
void sy_queue_add_hedge(struct sy_call *call);

/* Frees an attempt's slot. */
void sy_queue_release(struct sy_route *route);

/* Takes in what now stands in the way of the route's calls, and ends those that cannot wait. */
void sy_queue_note_obstacle(struct sy_route *route, struct sy_admission obstacle, int64_t now_us);

/* Takes in what the end of an attempt says about its origin. */
void sy_queue_note_health(struct sy_route *route, const struct sy_observation *observation,
                          int64_t started_us, int64_t now_us);

void sy_queue_note_retry(struct sy_call *call);

/* Refunds a retry that will never start. */
void sy_queue_note_finish(struct sy_call *call, int64_t now_us);

/* Locks the client's group, until sy_group_unlock. */
struct sy_guard *sy_route_lock(struct sy_route *route, int64_t now_us);

#endif
