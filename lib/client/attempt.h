/* An attempt's life, from its admission to the decision that follows it. */
#ifndef SY_CLIENT_ATTEMPT_H
#define SY_CLIENT_ATTEMPT_H

#include "client/flight.h"

/* Not yet begun, so plain free() releases it. NULL without memory. */
struct sy_flight *sy_flight_new(struct sy_call *call);

/* Starts an attempt that has been admitted to a slot. It may also end, and finish the call. */
void sy_attempt_begin(struct sy_flight *flight, int64_t now_us);

/* Sends the flight's request to this URL. False with the exchange's fault set. */
bool sy_attempt_send(struct sy_flight *flight, struct sy_url *url, int64_t now_us);

/* Ends an attempt whose exchange is over, and has the call finish or go on. */
void sy_attempt_land(struct sy_flight *flight);

/* Ends whatever the call has in flight, and finishes it: for the deadline or a cancellation. */
void sy_attempts_cut_off(struct sy_call *call, steady_stop stop);

/* In a forked child: frees them without telling anyone. */
void sy_attempts_forget(struct sy_call *call);

static inline bool sy_attempt_is_held(const struct sy_call *call)
{
    return call->flights && !call->flights->is_launched;
}

/* Between the two halves of the attempt's life. */
void sy_attempt_announce_start(struct sy_flight *flight, const steady_outgoing *outgoing,
                               int64_t now_us);

/* Frees what one exchange held, ready for the next. */
void sy_flight_clear_exchange(struct sy_flight *flight);

#endif
