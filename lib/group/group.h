/* A group's bounded tables, in memory or in a mapped file, behind one lock. */
#ifndef SY_GROUP_GROUP_H
#define SY_GROUP_GROUP_H

#include "group/rows.h"

#include <steady/group.h>

/* Remembers where a name was found, to skip the search next time. Zeroed, it remembers nothing.
 * One ref serves one name. */
struct sy_row_ref {
    uint32_t index;
    int32_t tag;
};

steady_group *sy_group_retain(steady_group *group);

/* Locks the group and returns the guard of an origin and scope ("" for none). Never NULL: past the
 * table's limit or without memory, newcomers share one guard. If the guard's probe belongs to a
 * process that has died, it is abandoned first. */
struct sy_guard *sy_group_lock_guard(steady_group *group, struct sy_row_ref *ref,
                                     const char *origin, const char *scope, int64_t now_us);

/* With the lock held: this process now sends the locked guard's probe. */
void sy_group_own_probe(steady_group *group);

/* Locks the group and returns a service's counters. NULL without memory, and still locked. */
struct sy_counters *sy_group_lock_counters(steady_group *group, struct sy_row_ref *ref,
                                           const char *service, int64_t now_us);

void sy_group_unlock(steady_group *group);

/* In a forked child, before any other use: another thread of the parent may have held the lock. */
void sy_group_after_fork(steady_group *group);

/* For a client on a mock's clock: from now on, the group's present is the latest time that it was
 * locked at. */
void sy_group_leave_real_time(steady_group *group);

int64_t sy_group_now_us(steady_group *group);

/* Copies the row at an index, with its names terminated. False past the last one. */
bool sy_group_copy_row(steady_group *group, enum sy_table_id table, size_t index,
                       union sy_any_row *copy);

#endif
