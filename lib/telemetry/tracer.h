/* Spans, made from the event that ends a call. */
#ifndef SY_TELEMETRY_TRACER_H
#define SY_TELEMETRY_TRACER_H

#include "telemetry/event.h"

#include <steady/trace.h>

steady_tracer *sy_tracer_retain(steady_tracer *tracer);

/* tracestate may be NULL. wall_us is the time of the event. */
void sy_tracer_record(steady_tracer *tracer, const steady_event *call_ended,
                      const struct sy_trace *trace, const char *tracestate, int64_t wall_us);

#endif
