/* What the tests of groups share. They act as a client would, on a clock of their own. */
#ifndef TESTS_GROUP_SUPPORT_H
#define TESTS_GROUP_SUPPORT_H

#include "group/group.h"
#include "support/test.h"

#include <sys/types.h>

#define NOW (1000 * SY_SECOND)
#define ORIGIN "https://api.example:443"

extern const struct sy_guard_rules default_rules;

/* A path in the test's folder. */
const char *group_path(void);

/* Opens or creates the group at that path. */
steady_group *open_group(void);

/* For TEST_ROWS(name, 2): a group in memory for row 0, else in a file. */
steady_group *either_group(int row);

struct sy_guard *lock_origin(steady_group *group, const char *origin, int64_t now_us);

/* Pays for retries until the budget is empty, and returns how many. */
int drain(steady_group *group, const char *origin, const char *scope, int64_t now_us);

/* Asks to send a first attempt, and claims it if it is the probe. */
enum sy_verdict admit(steady_group *group, int64_t now_us);

/* Fails ORIGIN's attempts at NOW until its circuit opens. */
void open_circuit(steady_group *group);

/* Forks a child that dies with the test. It must not assert, since Check would take that for the
 * test's own result. */
pid_t fork_member(void);

void kill_member(pid_t member);

/* Waits for a member, which must exit with 0. */
void await_member(pid_t member);

/* Zeroed memory that forked members share. */
void *shared_memory(size_t size);

#endif
