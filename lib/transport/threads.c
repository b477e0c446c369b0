#include "transport/threads.h"

#include "transport/loop.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* A thread that sleeps in a poll. Zeroed, there is none. */
struct poll_note {
    uintptr_t thread;
    int64_t until_us;
};

struct sy_threads {
    pthread_mutex_t mutex;
    atomic_uintptr_t holder;
    size_t holds;
    struct sy_loop *loop;
    uintptr_t driver;
    struct sy_link sleepers;
    struct poll_note own_poll;
    struct poll_note applications_poll;
    bool is_signalled; /* since the last poll */

    atomic_uint references;
    _Atomic(pid_t) adopting_process;
    _Atomic(pid_t) process;
    bool is_torn;
};

static uintptr_t this_thread(void)
{
    return (uintptr_t)pthread_self();
}

static bool holds_lock(const struct sy_threads *threads)
{
    return atomic_load_explicit(&threads->holder, memory_order_relaxed) == this_thread();
}

struct sy_threads *sy_threads_new(struct sy_loop *loop)
{
    struct sy_threads *threads = calloc(1, sizeof *threads);
    if (!threads)
        return NULL;
    pthread_mutex_init(&threads->mutex, NULL);
    atomic_init(&threads->references, 1);
    sy_list_init(&threads->sleepers);
    threads->loop = loop;
    return threads;
}

struct sy_threads *sy_threads_retain(struct sy_threads *threads)
{
    atomic_fetch_add(&threads->references, 1);
    return threads;
}

void sy_threads_release(struct sy_threads *threads)
{
    if (threads && atomic_fetch_sub(&threads->references, 1) == 1) {
        pthread_mutex_destroy(&threads->mutex);
        free(threads);
    }
}

void sy_threads_leave_loop(struct sy_threads *threads)
{
    if (threads)
        threads->loop = NULL;
    sy_threads_release(threads);
}

/* A child has only the thread that forked. */
static void forget_other_threads(struct sy_threads *threads)
{
    const pid_t process = getpid();
    if (atomic_exchange(&threads->adopting_process, process) == process) {
        while (atomic_load(&threads->process) != process)
            sched_yield();
        return;
    }
    if (!holds_lock(threads)) {
        threads->is_torn = threads->is_torn || atomic_load(&threads->holder) != 0;
        atomic_store(&threads->holder, 0);
        pthread_mutex_init(&threads->mutex, NULL);
    }
    if (threads->driver && threads->driver != this_thread()) {
        threads->driver = 0;
        threads->loop->depth = 0;
        threads->loop->busy = false;
    }
    sy_list_init(&threads->sleepers);
    threads->own_poll = threads->applications_poll = (struct poll_note){0};
    threads->is_signalled = false;
    atomic_store(&threads->process, process);
}

bool sy_threads_are_torn(const struct sy_threads *threads)
{
    return threads->is_torn;
}

static void note_holder(struct sy_threads *threads, size_t holds)
{
    threads->holds = holds;
    atomic_store_explicit(&threads->holder, holds > 0 ? this_thread() : 0, memory_order_relaxed);
}

void sy_threads_take_back(struct sy_threads *threads, size_t holds)
{
    if (holds == 0)
        return;
    if (threads->loop && sy_loop_is_inherited(threads->loop))
        forget_other_threads(threads);
    pthread_mutex_lock(&threads->mutex);
    note_holder(threads, holds);
}

void sy_threads_lock(struct sy_threads *threads)
{
    if (!holds_lock(threads)) {
        sy_threads_take_back(threads, 1);
        return;
    }
    threads->holds++;
    if (threads->loop && sy_loop_is_inherited(threads->loop))
        forget_other_threads(threads);
}

void sy_threads_interrupt(struct sy_threads *threads)
{
    if (threads->is_signalled || !threads->own_poll.thread)
        return;
    threads->is_signalled = true;
    sy_mailbox_signal(threads->loop->mailbox);
}

/* Whether a poll would sleep past work that this thread has left for it. */
static bool must_signal(struct sy_threads *threads)
{
    const struct poll_note *poll =
        threads->driver ? &threads->own_poll : &threads->applications_poll;
    if (!poll->thread || poll->thread == this_thread() || threads->is_signalled || !threads->loop ||
        sy_loop_due_us(threads->loop) >= poll->until_us)
        return false;
    threads->is_signalled = true;
    return true;
}

size_t sy_threads_let_go(struct sy_threads *threads)
{
    if (!holds_lock(threads))
        return 0;
    const size_t holds = threads->holds;
    if (must_signal(threads))
        sy_mailbox_signal(threads->loop->mailbox);
    note_holder(threads, 0);
    pthread_mutex_unlock(&threads->mutex);
    return holds;
}

void sy_threads_unlock(struct sy_threads *threads)
{
    if (threads->holds > 1)
        threads->holds--;
    else
        sy_threads_let_go(threads);
}

size_t sy_threads_begin_poll(struct sy_threads *threads, int64_t until_us)
{
    threads->own_poll = (struct poll_note){this_thread(), until_us};
    return sy_threads_let_go(threads);
}

void sy_threads_end_poll(struct sy_threads *threads, size_t holds)
{
    sy_threads_take_back(threads, holds);
    threads->own_poll = (struct poll_note){0};
    threads->is_signalled = false;
}

void sy_threads_watch(struct sy_threads *threads, int64_t until_us)
{
    threads->applications_poll = (struct poll_note){this_thread(), until_us};
}

static bool another_drives(const struct sy_threads *threads)
{
    return threads->driver && threads->driver != this_thread();
}

bool sy_threads_cannot_wait(const struct sy_threads *threads)
{
    return threads->loop && threads->loop->busy && !another_drives(threads);
}

static void wake(struct sy_wait *wait)
{
    if (!sy_link_is_listed(&wait->link))
        return;
    sy_link_remove(&wait->link);
    pthread_cond_signal(wait->signal);
}

void sy_wait_end(struct sy_wait *wait)
{
    wait->is_over = true;
    wake(wait);
}

static void sleep_on(struct sy_threads *threads, pthread_cond_t *signal, int64_t limit_us)
{
    struct timespec until = {0};
    if (limit_us == SY_NEVER || clock_gettime(CLOCK_MONOTONIC, &until) != 0) {
        pthread_cond_wait(signal,
                          &threads->mutex); /* NOLINT(*-spuriously-wake-up-functions, cert-con*) */
        return;
    }
    const int64_t ahead_us =
        until.tv_nsec / 1000 + sy_max(limit_us - sy_loop_now_us(threads->loop), 0);
    until.tv_sec += ahead_us / SY_SECOND;
    until.tv_nsec = ahead_us % SY_SECOND * 1000;
    pthread_cond_timedwait(signal, &threads->mutex, &until);
}

/* A wake-up for no reason does no harm: every caller asks again. */
static void follow(struct sy_threads *threads, struct sy_wait *wait, int64_t limit_us)
{
    pthread_cond_t signal;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&signal, &monotonic);
    pthread_condattr_destroy(&monotonic);
    wait->signal = &signal;
    sy_list_append(&threads->sleepers, &wait->link);
    if (must_signal(threads))
        sy_mailbox_signal(threads->loop->mailbox);
    const size_t holds = threads->holds;
    note_holder(threads, 0);
    sleep_on(threads, &signal, limit_us);
    note_holder(threads, holds);
    sy_link_remove(&wait->link);
    wait->signal = NULL;
    pthread_cond_destroy(&signal);
}

void sy_threads_turn(struct sy_threads *threads, struct sy_wait *wait, int64_t limit_us)
{
    if (another_drives(threads)) {
        if (limit_us != 0)
            follow(threads, wait, limit_us);
        return;
    }
    const uintptr_t outer = threads->driver;
    threads->driver = this_thread();
    sy_loop_turn(threads->loop, limit_us);
    threads->driver = outer;
    SY_LIST_EACH(link, &threads->sleepers)
        if (SY_OWNER(link, struct sy_wait, link)->ends_with_a_turn)
            wake(SY_OWNER(link, struct sy_wait, link));
}

/* The latest sleeper's call is likely to be the last to end, so the loop changes hands least. */
void sy_threads_hand_over(struct sy_threads *threads)
{
    if (!threads->driver && !sy_list_is_empty(&threads->sleepers))
        wake(SY_OWNER(threads->sleepers.previous, struct sy_wait, link));
}
