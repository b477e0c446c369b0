/* What the scheduler's files ask of an origin's queue. */
#ifndef SY_SCHEDULE_ORIGIN_H
#define SY_SCHEDULE_ORIGIN_H

#include "schedule/schedule.h"

/* The waiter whose turn it is, or NULL. */
struct sy_waiter *sy_origin_next(const struct sy_origin *origin);

/* Puts the origin in line for a slot, or takes it out, after any change. */
void sy_origin_update(struct sy_origin *origin);

/* Ends its pause. */
void sy_origin_resume(struct sy_origin *origin);

/* Takes in what now stands in the way of its waiters, and shows it to them if it has grown. */
void sy_origin_note_obstacle(struct sy_origin *origin, struct sy_admission obstacle,
                             int64_t now_us);

#endif
