/* An attempt that runs the caller's function instead of HTTP. */
#ifndef SY_ATTEMPT_WORK_H
#define SY_ATTEMPT_WORK_H

#include "attempt/attempt.h"

void sy_work_run(struct sy_attempt *attempt);

#endif
