/* What the dispatcher asks of a route. */
#ifndef SY_CLIENT_ROUTE_H
#define SY_CLIENT_ROUTE_H

#include "client/call.h"

/* The call whose turn it is, or NULL. */
struct sy_call *sy_route_next(const struct sy_route *route);

/* Puts the route in line for a slot, or takes it out, after any change. */
void sy_route_update(struct sy_route *route);

/* Handles a refusal of the call whose turn it is: it ends, or the route pauses. */
void sy_route_refused(struct sy_call *call, struct sy_admission admission, int64_t now_us);

/* The call no longer waits for the budget. */
void sy_route_settle_debt(struct sy_call *call);

/* Finishes a call whose deadline has not begun, if its origin has been down for that long. */
bool sy_route_gives_up(struct sy_call *call, int64_t now_us);

#endif
