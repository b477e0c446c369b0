#include "group/lock.h"

#include <errno.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

enum {
    SPINS = 200,
    YIELDS = 20,
    NAPS = 1000,
    NAP_NS = 100000,
    SLEEPS = 100,
    SLEEP_NS = 10000000,
    SECOND_NS = 1000000000
};

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void sy_thread_lock_adopt(struct sy_thread_lock *lock)
{
    atomic_store(&lock->process, getpid());
}

/* A holder that outlasts the spins has lost its core, and may need ours. */
static void wait_for_thread(struct sy_thread_lock *lock, uint64_t round)
{
    if (round < SPINS)
        relax();
    else if (round < SPINS + YIELDS)
        sched_yield();
    else if (round % NAPS != 0)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    else
        sy_thread_lock_adopt(lock); /* in case of a fork that nobody reported */
}

void sy_thread_lock_take(struct sy_thread_lock *lock)
{
    int holder = 0;
    int process = atomic_load(&lock->process);
    for (uint64_t round = 0;; round++) {
        if (holder != process && atomic_compare_exchange_strong(&lock->holder, &holder, process))
            return;
        wait_for_thread(lock, round);
        holder = atomic_load(&lock->holder);
        process = atomic_load(&lock->process);
    }
}

bool sy_process_lock_reset(struct sy_process_lock *lock)
{
    pthread_mutexattr_t attributes;
    if (pthread_mutexattr_init(&attributes) != 0)
        return false;
    const bool made = pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED) == 0 &&
                      pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) == 0 &&
                      pthread_mutex_init(lock->mutex, &attributes) == 0;
    pthread_mutexattr_destroy(&attributes);
    return made;
}

/* Briefly, because a wake-up is lost if the waiter that it went to is killed. */
static int sleep_on(pthread_mutex_t *mutex)
{
    struct timespec limit = {0};
    (void)clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += SLEEP_NS;
    limit.tv_sec += limit.tv_nsec / SECOND_NS;
    limit.tv_nsec %= SECOND_NS;
    const int status = pthread_mutex_timedlock(mutex, &limit);
    return status == ETIMEDOUT ? EBUSY : status;
}

bool sy_process_lock_take(struct sy_process_lock *lock)
{
    int status = pthread_mutex_trylock(lock->mutex);
    for (int spin = 0; status == EBUSY && spin < SPINS; spin++) {
        relax();
        status = pthread_mutex_trylock(lock->mutex);
    }
    for (int sleep = 0; status == EBUSY && sleep < SLEEPS && !lock->is_stuck; sleep++)
        status = sleep_on(lock->mutex);
    if (status == EOWNERDEAD)
        status = pthread_mutex_consistent(lock->mutex);
    lock->is_stuck = status != 0;
    return status == 0;
}

void sy_process_lock_release(struct sy_process_lock *lock)
{
    pthread_mutex_unlock(lock->mutex);
}
