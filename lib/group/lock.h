/* Locks for sections far shorter than a sleep in the kernel, so both spin first. */
#ifndef SY_GROUP_LOCK_H
#define SY_GROUP_LOCK_H

#include "base/common.h"

#include <pthread.h>
#include <stdatomic.h>

/* Between the threads of a process. */
struct sy_thread_lock {
    atomic_int holder;  /* the holder's process, or 0 */
    atomic_int process; /* a holder other than this one did not come along through fork */
};

/* Prepares a zeroed lock, or in a forked child one that the parent may have held. */
void sy_thread_lock_adopt(struct sy_thread_lock *lock);

void sy_thread_lock_take(struct sy_thread_lock *lock);

static inline void sy_thread_lock_release(struct sy_thread_lock *lock)
{
    atomic_store_explicit(&lock->holder, 0, memory_order_release);
}

/* Between processes: a robust mutex, which the kernel frees when its holder dies. */
struct sy_process_lock {
    pthread_mutex_t *mutex; /* in shared memory */
    bool is_stuck;          /* the latest wait timed out */
};

/* For a process that knows it is alone. False if the system has no such mutexes. */
bool sy_process_lock_reset(struct sy_process_lock *lock);

/* False if its holder has been stopped for a second. After that it does
 * not wait again until it has had the lock. */
bool sy_process_lock_take(struct sy_process_lock *lock);

void sy_process_lock_release(struct sy_process_lock *lock);

#endif
