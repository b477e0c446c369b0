/* libcurl makes AWS signatures. This puts a request into the form that it signs correctly. */
#ifndef SY_TRANSPORT_SIGV4_H
#define SY_TRANSPORT_SIGV4_H

#include "transport/exchange.h"

/* Whether the text is like "aws:amz:REGION:SERVICE", whose later parts may be left out. */
bool sy_sigv4_is_valid(const char *text);

/* Whether a streamed body must be brought into memory, for libcurl to hash. */
bool sy_sigv4_needs_body(const steady_outgoing *outgoing);

/* Replaces the URL and adds headers. False with the exchange's fault set. */
bool sy_sigv4_prepare(struct sy_exchange *exchange);

#endif
