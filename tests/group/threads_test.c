#include "group/support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THREADS = 4,
    CALLS = 5000
};

static atomic_int retries;

static void *make_calls(void *user)
{
    steady_group *group = user;
    struct sy_row_ref ref = {0};
    for (int i = 0; i < CALLS; i++) {
        admit(group, NOW);
        retries += drain(group, ORIGIN, "", NOW);
        sy_group_lock_counters(group, &ref, "shop", NOW)->hedges++;
        sy_group_unlock(group);
        if (i % 500 == 0) {
            char scope[16]; /* makes the table grow under the others */
            (void)snprintf(scope, sizeof scope, "%d", i);
            drain(group, ORIGIN, scope, NOW);
            free(steady_group_metrics(group));
        }
    }
    steady_group_free(group);
    return NULL;
}

/* In memory, in a file, and in a file that each thread opens for itself. */
TEST_ROWS(threads_lose_no_update, 3)
{
    steady_group *group = either_group(row);
    pthread_t threads[THREADS];
    retries = 0;
    for (size_t i = 0; i < THREADS; i++) {
        steady_group *own = row == 2 ? open_group() : sy_group_retain(group);
        ck_assert_int_eq(pthread_create(&threads[i], NULL, make_calls, own), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    union sy_any_row copy;
    ck_assert(sy_group_copy_row(group, SY_SERVICES, 0, &copy));
    ck_assert_int_eq((int)copy.service.counters.hedges, THREADS * (long)CALLS);
    ck_assert_int_eq(retries, 10 + THREADS * CALLS / 10);
    steady_group_free(group);
}

/* Row 1 does not report the fork. */
TEST_ROWS(a_lock_held_at_a_fork_does_not_hang_the_child, 2)
{
    steady_group *group = steady_group_new();
    lock_origin(group, ORIGIN, NOW);
    const pid_t child = fork_member();
    if (child == 0) {
        if (row == 0)
            sy_group_after_fork(group);
        _exit(drain(group, ORIGIN, "", NOW) == 10 ? 0 : 1);
    }
    sy_group_unlock(group);
    await_member(child);
    steady_group_free(group);
}
