/* Sharing a loop among threads. One lock guards all of its state. One thread at a time drives it,
 * and lets go of the lock only to poll and to run a completion; the others sleep. */
#ifndef SY_TRANSPORT_THREADS_H
#define SY_TRANSPORT_THREADS_H

#include "base/list.h"

#include <pthread.h>

struct sy_loop;
struct sy_threads;

/* What a thread waits for. Zeroed, it has not happened. */
struct sy_wait {
    bool is_over;
    bool ends_with_a_turn;
    struct sy_link link;
    pthread_cond_t *signal; /* while its thread sleeps */
};

/* Counted, so that the lock can outlive its loop, which may also be NULL. NULL without memory. */
struct sy_threads *sy_threads_new(struct sy_loop *loop);
struct sy_threads *sy_threads_retain(struct sy_threads *threads);
void sy_threads_release(struct sy_threads *threads);
void sy_threads_leave_loop(struct sy_threads *threads);

/* A thread may take the lock again. Unlocking wakes a poll that has new work to do. */
void sy_threads_lock(struct sy_threads *threads);
void sy_threads_unlock(struct sy_threads *threads);

/* Lets go of the lock, however often this thread holds it, and takes it back. */
size_t sy_threads_let_go(struct sy_threads *threads);
void sy_threads_take_back(struct sy_threads *threads, size_t holds);

/* The rest need the lock. The same, around the loop's own poll. */
size_t sy_threads_begin_poll(struct sy_threads *threads, int64_t until_us);
void sy_threads_end_poll(struct sy_threads *threads, size_t holds);

/* This thread will poll the loop's descriptor by itself, until then. */
void sy_threads_watch(struct sy_threads *threads, int64_t until_us);

/* Ends any poll, so that its thread looks again at whether it is still needed. */
void sy_threads_interrupt(struct sy_threads *threads);

/* Whether this thread is in a callback that must not turn the loop. */
bool sy_threads_cannot_wait(const struct sy_threads *threads);

/* Turns the loop once, or if another thread drives it, sleeps until the wait is over, that thread
 * leaves, or limit_us has come. After the last of a series, hand over. */
void sy_threads_turn(struct sy_threads *threads, struct sy_wait *wait, int64_t limit_us);
void sy_threads_hand_over(struct sy_threads *threads);

void sy_wait_end(struct sy_wait *wait);

/* In a forked child: another thread was changing the loop at the fork, so nothing of it can be
 * used. */
bool sy_threads_are_torn(const struct sy_threads *threads);

#endif
