/* Tracing: W3C trace context in, spans out as OTLP/JSON. */
#ifndef STEADY_TRACE_H
#define STEADY_TRACE_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* Makes the request's calls part of an incoming request's trace. Either value may be NULL; a
 * traceparent that does not parse is ignored, as the W3C specification asks. */
void steady_request_adopt_trace(steady_request *request, const char *traceparent,
                                const char *tracestate);

/* A new collector of spans: one per call, with a child per attempt. Thread-safe. NULL without
 * memory. */
steady_tracer *steady_tracer_new(const char *service_name);

/* Gives up the tracer. It lives on while options or clients use it. */
void steady_tracer_free(steady_tracer *tracer);

/* Makes clients record spans here and send a traceparent header with each attempt. */
void steady_options_set_tracer(steady_options *options, steady_tracer *tracer);

/* Takes the spans recorded so far as one OTLP/JSON export request, for the caller to free(). NULL
 * if there are none, or without memory, when they stay for the next time. */
char *steady_tracer_flush(steady_tracer *tracer);

/* How many spans were dropped because too many were waiting for a flush. */
uint64_t steady_tracer_dropped(const steady_tracer *tracer);

STEADY_END_DECLS

#endif
