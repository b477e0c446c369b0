/* Telling the metrics, the tracer and the event callback about a call. */
#ifndef SY_CLIENT_EVENTS_H
#define SY_CLIENT_EVENTS_H

#include "client/call.h"
#include "telemetry/event.h"

/* Fills in the call's part of the event. */
void sy_announce(const struct sy_call *call, steady_event *event);

void sy_announce_wait(const struct sy_call *call, steady_wait_reason reason, int64_t wait_us,
                      int64_t now_us);
void sy_announce_end(const struct sy_call *call);

#endif
