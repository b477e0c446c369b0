#include "group/support.h"

#include <signal.h>
#include <stdio.h>
#include <steady/error.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

const struct sy_guard_rules default_rules = {
    .budget_ratio = 0.1, .budget_reserve = 10, .breaker = true, .wait_for_ready = true};

const char *group_path(void)
{
    static char path[4096];
    (void)snprintf(path, sizeof path, "%s/state", test_folder());
    return path;
}

steady_group *open_group(void)
{
    steady_error *error = NULL;
    steady_group *group = steady_group_open(group_path(), true, &error);
    ck_assert_msg(group, "%s", steady_error_message(error));
    return group;
}

steady_group *either_group(int row)
{
    return row == 0 ? steady_group_new() : open_group();
}

struct sy_guard *lock_origin(steady_group *group, const char *origin, int64_t now_us)
{
    return sy_group_lock_guard(group, &(struct sy_row_ref){0}, origin, "", now_us);
}

int drain(steady_group *group, const char *origin, const char *scope, int64_t now_us)
{
    struct sy_guard *guard =
        sy_group_lock_guard(group, &(struct sy_row_ref){0}, origin, scope, now_us);
    int paid = 0;
    while (sy_guard_pay(guard, &default_rules, now_us))
        paid++;
    sy_group_unlock(group);
    return paid;
}

enum sy_verdict admit(steady_group *group, int64_t now_us)
{
    struct sy_ticket ticket = {0};
    const struct sy_admission admission =
        sy_guard_admit(lock_origin(group, ORIGIN, now_us), &default_rules,
                       &(struct sy_demand){.expires_us = SY_NEVER}, now_us, &ticket);
    if (ticket.probe)
        sy_group_own_probe(group);
    sy_group_unlock(group);
    return admission.verdict;
}

void open_circuit(steady_group *group)
{
    static const struct sy_observation failure = {
        .health = SY_HEALTH_FAILED, .hint_us = -1, .quota.remaining = -1, .latency_us = -1};
    while (admit(group, NOW) == SY_ADMITTED) {
        sy_guard_record(lock_origin(group, ORIGIN, NOW), &default_rules,
                        &(struct sy_ticket){.turn.started_us = NOW}, &failure, NOW, 0.5);
        sy_group_unlock(group);
    }
}

pid_t fork_member(void)
{
    const pid_t parent = getpid();
    const pid_t member = fork();
    if (member != 0)
        ck_assert_int_gt(member, 0);
    else if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(1);
    return member;
}

void kill_member(pid_t member)
{
    int status = 0;
    ck_assert_int_eq(kill(member, SIGKILL), 0);
    ck_assert_int_eq(waitpid(member, &status, 0), member);
    ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "status %#x", status);
}

void await_member(pid_t member)
{
    int status = 0;
    ck_assert_int_eq(waitpid(member, &status, 0), member);
    ck_assert_int_eq(status, 0);
}

void *shared_memory(size_t size)
{
    // cppcheck-suppress invalidFunctionArg ; -1 is what MAP_ANONYMOUS asks for
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(memory != MAP_FAILED);
    return memory;
}
