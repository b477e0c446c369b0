/* W3C trace context. */
#ifndef SY_TELEMETRY_CONTEXT_H
#define SY_TELEMETRY_CONTEXT_H

#include "base/common.h"

enum {
    SY_TRACEPARENT_SIZE = 56,
    SY_TRACE_SAMPLED = 1 /* a flag */
};

/* Zeroed, it is no trace. */
struct sy_trace {
    uint64_t id[2];
    uint64_t parent_span; /* the adopted span, or 0 */
    uint64_t call_span;   /* 0 until a tracer records the call */
    uint8_t flags;
};

static inline bool sy_trace_is_set(const struct sy_trace *trace)
{
    return trace->id[0] != 0 || trace->id[1] != 0;
}

/* False, leaving trace alone, if the value does not parse. */
bool sy_trace_parse(struct sy_trace *trace, const char *traceparent);

/* Gives the call a span of its own, in a new, sampled trace if none was adopted. */
void sy_trace_begin(struct sy_trace *trace, const uint64_t random[3]);

/* The span of an attempt, from 1: its own if the call has one, else the adopted one. */
uint64_t sy_trace_attempt_span(const struct sy_trace *trace, size_t attempt);

/* Writes this many digits, with no NUL, and returns their end. */
char *sy_trace_write_hex(char *text, int count, uint64_t value);

/* The header for an attempt. */
void sy_trace_format(const struct sy_trace *trace, size_t attempt, char text[SY_TRACEPARENT_SIZE]);

#endif
