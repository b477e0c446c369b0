/* Putting together what one exchange sends. */
#ifndef SY_ATTEMPT_OUTGOING_H
#define SY_ATTEMPT_OUTGOING_H

#include "attempt/attempt.h"

/* Fills the exchange's outgoing request, and has it signed. False with the fault set. */
bool sy_outgoing_build(struct sy_attempt *attempt, int64_t now_us);

#endif
