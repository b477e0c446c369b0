/* An attempt in progress, which may take several exchanges if it is redirected. */
#ifndef SY_CLIENT_FLIGHT_H
#define SY_CLIENT_FLIGHT_H

#include "client/call.h"

struct sy_flight {
    struct sy_exchange exchange; /* first, so that its callbacks find the flight */
    struct sy_call *call;
    struct sy_flight *next;
    size_t index; /* in the call's history */
    bool is_launched;
    struct sy_ticket ticket;
    struct sy_timer timer; /* for whichever of these comes first */
    int64_t ends_us;
    int64_t hedges_us;

    int64_t redirects;
    bool has_left_origin;
    bool drops_body;
    bool saw_other;        /* a 303 turned it into a GET */
    bool was_sent;         /* by an earlier exchange */
    uint64_t token_number; /* of the token that it carries, or 0 */
    struct sy_buffer keyed_body;

    struct sy_inflater *inflater;
    bool is_streaming; /* the reply's body goes to the caller's output */
    bool has_received;
    int64_t decoded_bytes;

    bool has_worked; /* a work function ran, and said this */
    steady_work_status work_status;
    int64_t work_hint_us;
};

static inline steady_attempt *sy_flight_attempt(const struct sy_flight *flight)
{
    return &flight->call->result.attempts[flight->index];
}

#endif
