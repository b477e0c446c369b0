/* An attempt's own time-outs, and the bodies that keep it alive. */
#ifndef SY_ATTEMPT_CLOCK_H
#define SY_ATTEMPT_CLOCK_H

#include "attempt/attempt.h"

void sy_attempt_start_clock(struct sy_attempt *attempt, int64_t now_us);

/* A body is on its way in one direction, and has just moved. */
void sy_attempt_note_movement(struct sy_attempt *attempt, bool is_streamed);
void sy_attempt_end_body(struct sy_attempt *attempt);

/* The application has paused a body, which is not idle for as long as is_paused stays set. */
void sy_attempt_pause_clock(struct sy_attempt *attempt);

/* Whether it ran out of time because our own process stood still. */
bool sy_attempt_was_stalled(const struct sy_attempt *attempt, int64_t now_us);

#endif
