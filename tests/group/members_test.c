/* Processes that share a file, and die or stop at bad moments. */
#include "group/support.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COOLED (NOW + 5 * SY_SECOND)

enum {
    MEMBERS = 16,
    KILLS = 100
};

static void await_stop(pid_t member)
{
    int status = 0;
    ck_assert_int_eq(waitpid(member, &status, WUNTRACED), member);
    ck_assert(WIFSTOPPED(status));
}

/* Returns once the member is stopped with the lock, half-way through ruining a guard. */
static pid_t stop_in_mid_update(steady_group *group, const char *origin)
{
    const pid_t member = fork_member();
    if (member == 0) {
        sy_group_after_fork(group);
        struct sy_guard *guard = lock_origin(group, origin, NOW);
        const struct sy_guard before = *guard;
        guard->budget.drawn = 0;
        memset(&guard->breaker, 0x55, sizeof guard->breaker);
        (void)raise(SIGSTOP);
        *guard = before;
        sy_group_unlock(group);
        _exit(0);
    }
    await_stop(member);
    return member;
}

TEST(members_that_start_at_once_create_one_group)
{
    atomic_int *paid = shared_memory(sizeof *paid);
    const char *path = group_path();
    int gate[2];
    ck_assert_int_eq(pipe(gate), 0);
    pid_t members[MEMBERS];
    for (size_t i = 0; i < MEMBERS; i++) {
        members[i] = fork_member();
        if (members[i] > 0)
            continue;
        close(gate[1]);
        steady_group *group =
            read(gate[0], &(char){0}, 1) == 0 ? steady_group_open(path, true, NULL) : NULL;
        *paid += group ? drain(group, ORIGIN, "", NOW) : 0;
        _exit(group ? 0 : 1);
    }
    close(gate[1]);
    for (size_t i = 0; i < MEMBERS; i++)
        await_member(members[i]);
    ck_assert_int_eq(*paid, 10);
}

/* In row 1 nobody is left, and the next to open the file finds the change. */
TEST_ROWS(a_dead_members_half_made_change_is_undone, 2)
{
    steady_group *group = open_group();
    drain(group, ORIGIN, "", NOW);
    kill_member(stop_in_mid_update(group, ORIGIN));
    if (row == 1) {
        steady_group_free(group);
        group = open_group();
    }
    ck_assert_int_eq(drain(group, ORIGIN, "", NOW), 0);
    ck_assert_int_eq(admit(group, NOW), SY_ADMITTED);
    steady_group_free(group);
}

TEST_ROWS(a_dead_members_half_made_row_is_removed, 2)
{
    steady_group *group = open_group();
    kill_member(stop_in_mid_update(group, ORIGIN));
    if (row == 1) {
        steady_group_free(group);
        group = open_group();
    }
    union sy_any_row copy;
    ck_assert(!sy_group_copy_row(group, SY_GUARDS, 0, &copy));
    ck_assert_int_eq(admit(group, NOW), SY_ADMITTED);
    steady_group_free(group);
}

TEST(while_a_stopped_member_holds_the_lock_calls_go_on_without_retries)
{
    steady_group *group = open_group();
    const pid_t member = stop_in_mid_update(group, ORIGIN);
    for (int i = 0; i < 1000; i++)
        ck_assert_int_eq(admit(group, NOW), SY_ADMITTED);
    ck_assert_int_eq(drain(group, ORIGIN, "", NOW), 0);
    kill(member, SIGCONT);
    await_member(member);
    ck_assert_int_eq(drain(group, ORIGIN, "", NOW), 10);
    steady_group_free(group);
}

/* The prober shares its parent's descriptor, as in a pre-fork server, and leaves a child behind. */
TEST(only_the_probers_death_frees_the_probe)
{
    steady_group *group = open_group();
    open_circuit(group);
    int lifeline[2];
    ck_assert_int_eq(pipe(lifeline), 0);
    const pid_t prober = fork_member();
    if (prober == 0) {
        sy_group_after_fork(group);
        close(lifeline[1]);
        const enum sy_verdict probe = admit(group, COOLED);
        if (probe != SY_ADMITTED || admit(group, COOLED) != SY_CIRCUIT_OPEN)
            _exit(1);
        if (fork() == 0)
            _exit((int)read(lifeline[0], &(char){0}, 1));
        _exit(raise(SIGSTOP));
    }
    await_stop(prober);
    ck_assert_int_eq(admit(group, COOLED), SY_CIRCUIT_OPEN);

    siginfo_t death;
    kill(prober, SIGKILL);
    ck_assert_int_eq(waitid(P_PID, (id_t)prober, &death, WEXITED | WNOWAIT), 0); /* a zombie */
    ck_assert_int_eq(admit(group, COOLED), SY_ADMITTED);
    ck_assert_int_eq(admit(group, COOLED), SY_CIRCUIT_OPEN);
    kill_member(prober);
    close(lifeline[1]);
    steady_group_free(group);
}

struct tally {
    atomic_long first_attempts;
    atomic_long retries;
};

/* Spends all that it can. Most of its time under the lock, the budget is wrongly full. */
static void work_until_killed(const char *path, struct tally *tally)
{
    steady_group *group = steady_group_open(path, true, NULL);
    while (group) {
        tally->first_attempts++;
        admit(group, NOW);
        tally->retries += drain(group, ORIGIN, "", NOW);

        volatile uint64_t *drawn = &lock_origin(group, ORIGIN, NOW)->budget.drawn;
        const uint64_t before = *drawn;
        for (int i = 0; i < 5000; i++)
            *drawn = 0;
        *drawn = before;
        sy_group_unlock(group);
    }
    _exit(1);
}

TEST(the_budgets_bound_holds_while_members_are_killed_at_random)
{
    struct tally *tally = shared_memory(sizeof *tally);
    const char *path = group_path();
    pid_t members[MEMBERS] = {0};
    for (size_t round = 0; round < MEMBERS + KILLS; round++) {
        pid_t *member = &members[round < MEMBERS ? round : test_random_below(MEMBERS)];
        if (*member)
            kill_member(*member);
        *member = fork_member();
        if (*member == 0)
            work_until_killed(path, tally);
        for (const long seen = tally->first_attempts; tally->first_attempts < seen + 20;)
            usleep(100);
    }
    for (size_t i = 0; i < MEMBERS; i++)
        kill_member(members[i]);

    steady_group *group = open_group();
    const long retries = tally->retries + drain(group, ORIGIN, "", NOW);
    ck_assert_int_le(retries, 10 + tally->first_attempts / 10);
    ck_assert_int_gt(retries, 10);
    steady_group_free(group);
}
