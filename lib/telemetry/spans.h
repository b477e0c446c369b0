/* A call's spans in OTLP/JSON, with OpenTelemetry's names for HTTP clients. */
#ifndef SY_TELEMETRY_SPANS_H
#define SY_TELEMETRY_SPANS_H

#include "base/buffer.h"
#include "telemetry/event.h"

/* Appends the call's span and one for each attempt, every one after a comma. */
void sy_append_spans(struct sy_buffer *out, const steady_event *call_ended,
                     const struct sy_trace *trace, const char *tracestate, int64_t wall_us);

#endif
