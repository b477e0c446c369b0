/* Showing a reply's head to the caller. */
#ifndef SY_ATTEMPT_HEAD_H
#define SY_ATTEMPT_HEAD_H

#include "attempt/attempt.h"

/* False with the exchange's fault set. */
bool sy_head_show(struct sy_attempt *attempt);

#endif
