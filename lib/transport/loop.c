#include "transport/loop.h"

#include <limits.h>

/* Tasks that keep making tasks must not shut out sockets, timers and cancellation. A fast
 * download is one: libcurl asks to go on at once for as long as there is more to read. */
enum {
    TASKS_PER_TURN = 4096,
    TURN_US = 5000,
    TASKS_PER_LOOK = 4 /* at the clock */
};

bool sy_loop_init(struct sy_loop *loop, const struct sy_loop_driver *driver, uint64_t seed)
{
    *loop = (struct sy_loop){.driver = driver, .jitter = seed, .mailbox = sy_mailbox_new()};
    sy_list_init(&loop->tasks);
    loop->threads = loop->mailbox ? sy_threads_new(loop) : NULL;
    return loop->threads != NULL;
}

void sy_loop_finish(struct sy_loop *loop)
{
    if (loop->mailbox)
        sy_mailbox_close(loop->mailbox);
    loop->mailbox = NULL;
    sy_threads_leave_loop(loop->threads);
    loop->threads = NULL;
    sy_spares_free(&loop->spares);
}

int64_t sy_loop_due_us(const struct sy_loop *loop)
{
    if (!sy_list_is_empty(&loop->tasks) || sy_mailbox_has_mail(loop->mailbox))
        return 0;
    return loop->timers.least ? loop->timers.least->key : SY_NEVER;
}

int sy_loop_timeout_ms(const struct sy_loop *loop, int64_t until_us)
{
    if (until_us == SY_NEVER || until_us == 0)
        return until_us ? -1 : 0;
    const int64_t left_us = sy_max(until_us - sy_loop_now_us(loop), 0);
    return (int)sy_min(sy_add(left_us, SY_MILLISECOND - 1) / SY_MILLISECOND, INT_MAX);
}

/* Any callback may fork, and the child must not go on with its parent's work. */
static void fire_timers(struct sy_loop *loop, int64_t until_us)
{
    while (loop->timers.least && loop->timers.least->key <= until_us &&
           !sy_loop_is_inherited(loop)) {
        struct sy_timer *timer = SY_OWNER(loop->timers.least, struct sy_timer, node);
        sy_heap_remove(&loop->timers, &timer->node);
        timer->fire(timer);
    }
}

static void run_tasks(struct sy_loop *loop)
{
    int64_t ends_us = SY_NEVER;
    for (size_t done = 0; done < TASKS_PER_TURN && !sy_list_is_empty(&loop->tasks); done++) {
        if (sy_loop_is_inherited(loop))
            return;
        struct sy_task *task = SY_OWNER(sy_list_pop(&loop->tasks), struct sy_task, link);
        task->run(task);
        if (done % TASKS_PER_LOOK != TASKS_PER_LOOK - 1)
            continue;
        const int64_t now_us = sy_loop_now_us(loop);
        if (now_us > ends_us)
            return;
        ends_us = sy_min(ends_us, sy_add(now_us, TURN_US));
    }
}

void sy_loop_turn(struct sy_loop *loop, int64_t limit_us)
{
    if (loop->busy)
        return;
    loop->busy = true;
    loop->depth++;
    /* A fresh submission goes out without first paying for a look at the sockets. Timers never run
     * without that look, so that a reply which has arrived beats its deadline. */
    loop->owes_a_look = !loop->owes_a_look && limit_us != 0 && !sy_list_is_empty(&loop->tasks);
    if (!loop->owes_a_look) {
        const int64_t read_until_us =
            loop->driver->wait(loop, sy_min(limit_us, sy_loop_due_us(loop)));
        if (!sy_loop_is_inherited(loop))
            sy_mailbox_deliver(loop->mailbox);
        fire_timers(loop, read_until_us);
    }
    run_tasks(loop);
    loop->depth--;
    loop->busy = false;
}

void sy_loop_call_out(struct sy_loop *loop, void (*function)(void *user), void *user)
{
    const bool was_busy = loop->busy;
    loop->busy = false;
    const size_t holds = sy_threads_let_go(loop->threads);
    function(user);
    sy_threads_take_back(loop->threads, holds);
    loop->busy = was_busy;
}
