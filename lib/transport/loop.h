/* Timers, deferred tasks and one transport: the world that clients run in. */
#ifndef SY_TRANSPORT_LOOP_H
#define SY_TRANSPORT_LOOP_H

#include "base/heap.h"
#include "base/list.h"
#include "base/spares.h"
#include "os/mailbox.h"
#include "transport/threads.h"

struct sy_exchange;
struct sy_loop;

struct sy_timer {
    struct sy_heap_node node;
    void (*fire)(struct sy_timer *timer);
};

struct sy_task {
    struct sy_link link;
    void (*run)(struct sy_task *task);
};

/* Implemented by the network and by the mock. */
struct sy_loop_driver {
    int64_t (*now_us)(const struct sy_loop *loop);
    int64_t (*wall_us)(const struct sy_loop *loop);
    bool (*random_bytes)(struct sy_loop *loop, void *bytes, size_t length); /* fit for keys */

    /* Handles I/O, returning after some, or mail, or at until_us (0: at once; may be SY_NEVER).
     * Returns the time up to which timers may fire: what had arrived by then has been read. */
    int64_t (*wait)(struct sy_loop *loop, int64_t until_us);

    /* Begins a transfer. None of its callbacks runs from inside start. If it cannot begin, returns
     * false with the exchange's fault set. */
    bool (*start)(struct sy_loop *loop, struct sy_exchange *exchange);

    /* Ends a transfer without a callback, leaving its facts true. Never from on_head or on_data. */
    void (*abort)(struct sy_loop *loop, struct sy_exchange *exchange);

    /* Ends a pause in either direction. None of the callbacks runs from inside resume. */
    void (*resume)(struct sy_loop *loop, struct sy_exchange *exchange);

    /* Whether this process is a forked child that still holds its parent's connections. */
    bool (*is_inherited)(const struct sy_loop *loop);

    void (*release)(struct sy_loop *loop);
};

struct sy_loop {
    const struct sy_loop_driver *driver;
    struct sy_heap timers;
    struct sy_link tasks;
    struct sy_mailbox *mailbox;
    struct sy_threads *threads;
    size_t expected_wakes;
    uint64_t jitter;  /* the state of sy_random_next */
    size_t depth;     /* turns in progress */
    bool busy;        /* inside a turn, at a point where another may not begin */
    bool owes_a_look; /* the last turn ran tasks only */
    struct sy_spares spares;
};

/* False with errno set. */
bool sy_loop_init(struct sy_loop *loop, const struct sy_loop_driver *driver, uint64_t seed);
void sy_loop_finish(struct sy_loop *loop);

/* Waits until something is due, but not past limit_us, then runs I/O, mail, timers and tasks. Does
 * nothing while the loop is busy. */
void sy_loop_turn(struct sy_loop *loop, int64_t limit_us);

/* When the next turn has work of its own: 0 if now, SY_NEVER if never. */
int64_t sy_loop_due_us(const struct sy_loop *loop);

/* A moment as a poll() time-out, rounded up. */
int sy_loop_timeout_ms(const struct sy_loop *loop, int64_t until_us);

/* Runs application code without the lock. It may itself turn the loop. Only from a task, a timer or
 * mail. */
void sy_loop_call_out(struct sy_loop *loop, void (*function)(void *user), void *user);

static inline int64_t sy_loop_now_us(const struct sy_loop *loop)
{
    return loop->driver->now_us(loop);
}

static inline bool sy_loop_is_inherited(const struct sy_loop *loop)
{
    return loop->driver->is_inherited(loop);
}

/* Sets or moves a timer; SY_NEVER stops it. */
static inline void sy_timer_set(struct sy_loop *loop, struct sy_timer *timer, int64_t at_us)
{
    if (at_us == SY_NEVER)
        sy_heap_remove(&loop->timers, &timer->node);
    else
        sy_heap_put(&loop->timers, &timer->node, at_us);
}

/* Has the task run once, soon. sy_link_remove takes it back. */
static inline void sy_task_schedule(struct sy_loop *loop, struct sy_task *task)
{
    if (!sy_link_is_listed(&task->link))
        sy_list_append(&loop->tasks, &task->link);
}

#endif
