/* A server's own account of an error. */
#ifndef SY_CONTENT_PROBLEM_H
#define SY_CONTENT_PROBLEM_H

#include "base/headers.h"

/* Appends, as one short printable line, the words of an application/problem+json body or of a
 * provider's JSON error. Any value of a secret header in sent, and each of the NULL-terminated
 * secrets, is hidden if the server echoes it. False if the body has no such words. */
bool sy_problem_describe(struct sy_buffer *text, const struct sy_buffer *body,
                         const steady_headers *sent, const char *const *secrets);

#endif
