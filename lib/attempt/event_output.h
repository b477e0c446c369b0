/* Server-sent events on their way to the caller's callback, across attempts. */
#ifndef SY_ATTEMPT_EVENT_OUTPUT_H
#define SY_ATTEMPT_EVENT_OUTPUT_H

#include "attempt/attempt.h"

static inline bool sy_attempt_streams_events(const struct sy_attempt *attempt)
{
    return attempt->is_streaming && sy_plan_wants_events(attempt->plan);
}

/* Whether the body that it streams is of a kind that may never end. */
bool sy_attempt_is_open_ended(const struct sy_attempt *attempt);

/* For a call that wants events, before its first attempt. False without memory. */
bool sy_event_output_open(const struct sy_plan *plan);

/* Delivers at most one event from the bytes, and moves past those that it took. False with the
 * exchange's fault set. */
bool sy_event_output_take(struct sy_attempt *attempt, struct sy_bytes *bytes);

/* For a stream that has ended without a fault. False with one set. */
bool sy_event_output_is_whole(struct sy_attempt *attempt);

/* For a reply that is a success otherwise: false with the exchange's fault set, if it should have
 * been an event stream. */
bool sy_event_output_accepts(struct sy_attempt *attempt);

/* The rest accept a call that does not want events. */

/* Sets Last-Event-ID. */
void sy_event_output_ask_for_rest(struct sy_attempt *attempt);

/* Decides whether the attempt streams. */
void sy_event_output_take_head(struct sy_attempt *attempt);

/* Whether the callback has ended the stream. If so, this takes back the fault that stopped the
 * transfer. */
bool sy_event_output_was_ended(struct sy_attempt *attempt);

/* Adds to an attempt's end whether and when to reconnect. */
void sy_event_output_judge(const struct sy_attempt *attempt, steady_attempt *record,
                           struct sy_attempt_end *end);

/* Why another attempt would deliver events twice, or NULL. */
const char *sy_event_output_objection(const struct sy_plan *plan);

void sy_event_output_free(const struct sy_plan *plan);

#endif
