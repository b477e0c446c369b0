/* An attempt that runs the caller's function instead of HTTP. */
#ifndef SY_CLIENT_WORK_H
#define SY_CLIENT_WORK_H

#include "client/flight.h"

/* Runs the function, and lands the attempt. */
void sy_work_run(struct sy_flight *flight, int64_t now_us);

#endif
