/* A reply's bytes on their way through the inflater to memory, the output or the event callback.
 * During a pause, the rest of one piece from the transport waits here. */
#ifndef SY_ATTEMPT_DELIVERY_H
#define SY_ATTEMPT_DELIVERY_H

#include "attempt/attempt.h"

enum {
    /* A reply this small is taken even if it is read late: it may settle a payment. */
    SY_PROMPT_BYTES = 64 * 1024
};

/* These give false with the exchange's fault set. The first prepares memory for a stated length. */
bool sy_delivery_expect(struct sy_attempt *attempt, int64_t length);
bool sy_delivery_take(struct sy_attempt *attempt, const void *bytes, size_t length);

/* True if bytes are still waiting. The exchange's on_end then runs again, after them. */
bool sy_delivery_defers_end(struct sy_attempt *attempt);

/* The task that follows the flow. */
void sy_delivery_on_flow_change(struct sy_task *task);

void sy_delivery_clear(struct sy_delivery *delivery);

#endif
