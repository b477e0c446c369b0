/* Who goes next: a queue for each origin and scope, and fair shares of the client's concurrency.
 * The scheduler sees a call only as a waiter, and reaches it only through two callbacks. */
#ifndef SY_SCHEDULE_SCHEDULE_H
#define SY_SCHEDULE_SCHEDULE_H

#include "base/map.h"
#include "group/access.h"
#include "policy/balance.h"
#include "transport/loop.h"

/* A client's calls to one origin and scope. */
struct sy_origin {
    struct sy_map_node node;
    struct sy_schedule *schedule;
    struct sy_guard_ref guard;
    struct sy_row_ref counters;
    struct sy_origin_facts facts;
    size_t users;        /* waiters, and services that it is an endpoint of */
    struct sy_link idle; /* listed while it has no user */
    int64_t left_us;     /* when its latest call finished */

    struct sy_link paid; /* served in this order */
    struct sy_link unpaid;
    struct sy_link firsts;
    struct sy_heap_node turn; /* in the heap while it has a waiter to offer */
    struct sy_timer pause;    /* set while its guard admits nothing */

    size_t pending_firsts;  /* calls whose first attempt has not ended, and so may yet earn */
    size_t awaiting_budget; /* retries that have not paid */
    size_t saved_tokens;    /* taken from the budget for them as it earned, so that none expires */
    bool budget_is_empty;   /* so unpaid retries are passed over until a first attempt earns */

    /* The home of a service has no attempts of its own, but counts those of its endpoints. */
    size_t turns_given;
    size_t endpoint_count;
    struct sy_origin *endpoints[];
};

/* The scheduler's part of a call. Zeroed, it has not joined. */
struct sy_waiter {
    struct sy_link link;
    struct sy_origin *home;  /* whose budget it uses */
    struct sy_origin *queue; /* where it waits: its home, or one of its service's endpoints */
    const struct sy_guard_rules *rules;
    enum sy_purpose purpose; /* of its next attempt */
    bool has_paid;           /* for a retry that has not started */
    bool wants_stream;       /* so it waits for one of max_streams before it queues */
    bool holds_stream;       /* until it leaves */
    bool is_pending_first;
    bool awaits_budget;
    bool shares_slot; /* its second attempt needs none of its own */
};

/* An attempt's share of the concurrency, and its origin's admission. */
struct sy_slot {
    struct sy_origin *origin;
    struct sy_origin *home;
    size_t endpoint; /* of a service */
    struct sy_ticket ticket;
    bool is_recorded;
};

struct sy_schedule_callbacks {
    /* A slot is free for the waiter. Unless it asks for a second attempt, it stays first in its
     * queue until it is admitted, withdrawn or moved, or its queue is paused. */
    void (*on_turn)(struct sy_waiter *waiter, int64_t now_us);
    /* Its queue's obstacle has grown. The waiter may withdraw or move, and no other. */
    void (*on_obstacle)(struct sy_waiter *waiter, int64_t now_us);
};

struct sy_schedule {
    const struct sy_schedule_callbacks *callbacks;
    struct sy_loop *loop;
    steady_group *group;
    int64_t max_streams;
    int64_t concurrency; /* negative for "auto" */

    struct sy_map origins;
    struct sy_heap turns; /* the origin with the fewest attempts in flight first */
    struct sy_link idle;  /* origins without users, the oldest first */
    size_t idle_count;
    struct sy_link seconds; /* waiters that ask for a second attempt beside a running one */
    struct sy_link awaiting_stream;
    int64_t streams;
    struct sy_task task;
    size_t waiters;
    size_t endpoints; /* origins that are in use only through a service */
    int64_t in_flight;
    const struct sy_origin *sole_holder; /* of every slot */
};

/* The first five members must be set, and the rest zero. */
void sy_schedule_init(struct sy_schedule *schedule);
void sy_schedule_free(struct sy_schedule *schedule);

/* The most attempts that this concurrency ever has in flight. */
size_t sy_schedule_width(int64_t concurrency);

/* An origin, which stays until it is given up. NULL without memory. */
struct sy_origin *sy_origin_get(struct sy_schedule *schedule, const char *name, const char *scope,
                                int64_t now_us);
void sy_origin_release(struct sy_origin *origin);

/* The same for the home of a service with these endpoints. */
struct sy_origin *sy_service_get(struct sy_schedule *schedule, const char *name, const char *scope,
                                 const char *const *endpoints, size_t count, int64_t now_us);

/* Takes over the caller's use of home, until the waiter leaves. */
void sy_waiter_join(struct sy_waiter *waiter, struct sy_origin *home,
                    const struct sy_guard_rules *rules);
void sy_waiter_leave(struct sy_waiter *waiter);

/* Queues the waiter's next attempt, at its home or at an origin that outlasts the wait. */
void sy_waiter_enqueue(struct sy_waiter *waiter, struct sy_origin *queue);

/* Has a turn offered for a second attempt: with the next free slot, or at once to share one. */
void sy_waiter_ask_for_second(struct sy_waiter *waiter, bool shares_slot);

/* Takes it out of whichever queue it is in. */
void sy_waiter_withdraw(struct sy_waiter *waiter);

/* Its next attempt is a retry, or as SY_FIRST_ATTEMPT, counts as a new call. */
void sy_waiter_plan_next(struct sy_waiter *waiter, enum sy_purpose purpose, bool has_paid);

/* It makes no further attempt, so a retry that it paid for is refunded. */
void sy_waiter_finish(struct sy_waiter *waiter, int64_t now_us);

/* In its turn: asks an origin's guard. An admission fills the slot, and withdraws the waiter. */
struct sy_admission sy_waiter_admit(struct sy_waiter *waiter, struct sy_origin *origin,
                                    int64_t ends_by_us, int64_t now_us, struct sy_slot *slot);

/* The same for a service. A refusal may move the waiter, and is then its queue's obstacle. */
struct sy_admission sy_service_admit(struct sy_waiter *waiter, const struct sy_endpoint_wish *wish,
                                     int64_t ends_by_us, int64_t now_us, struct sy_slot *slot);

/* What was last seen in the way of its home, or of the best of these endpoints. */
struct sy_admission sy_waiter_obstacle(const struct sy_waiter *waiter, uint32_t allowed);

/* After a refusal that the waiter will wait out: its queue offers nothing until then. */
void sy_waiter_pause(struct sy_waiter *waiter, int64_t until_us, int64_t now_us);

/* Tells the slot's guard how its attempt went. Only the first time counts. */
void sy_slot_record(struct sy_slot *slot, const struct sy_guard_rules *rules,
                    const struct sy_observation *observation, int64_t now_us);

/* Its attempt has been silent for too long, which counts against one of several endpoints. */
void sy_slot_note_silence(const struct sy_slot *slot, int64_t now_us);

/* Its reply may never end: frees the recorded slot, if the waiter can count as a stream instead. */
void sy_waiter_open_stream(struct sy_waiter *waiter, struct sy_slot *slot);

/* Frees the slot, unless that has been done. */
void sy_slot_release(struct sy_slot *slot);

#endif
