/* Putting together what one exchange sends. */
#ifndef SY_CLIENT_OUTGOING_H
#define SY_CLIENT_OUTGOING_H

#include "client/flight.h"

/* Fills the exchange's outgoing request, and has it signed. False with the fault set. */
bool sy_outgoing_build(struct sy_flight *flight, struct sy_url *url, int64_t now_us);

#endif
