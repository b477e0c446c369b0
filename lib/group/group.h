/* A group's bounded tables, in memory or in a mapped file, behind one lock. */
#ifndef SY_GROUP_GROUP_H
#define SY_GROUP_GROUP_H

#include "policy/guard.h"

#include <steady/group.h>

/* Remembers where a name was found, to skip the search next time. Zeroed, it remembers nothing. */
struct sy_slot_ref {
    uint32_t index;
    uint32_t generation;
};

steady_group *sy_group_retain(steady_group *group);

/* Locks the group and returns the guard of an origin and scope ("" for none). Never NULL: past the
 * table's limit or without memory, newcomers share one guard. If the guard's probe belongs to a
 * process that has died, it is abandoned first. */
struct sy_guard *sy_group_lock_guard(steady_group *group, struct sy_slot_ref *ref,
                                     const char *origin, const char *scope, int64_t now_us);

/* With the lock held: this process now sends the locked guard's probe. */
void sy_group_own_probe(steady_group *group);

void sy_group_unlock(steady_group *group);

/* In a forked child, before any other use: another thread of the parent may have held the lock. */
void sy_group_after_fork(steady_group *group);

#endif
