/* A server's own account of an error. */
#ifndef SY_CONTENT_PROBLEM_H
#define SY_CONTENT_PROBLEM_H

#include "secrets/secrets.h"
#include "transport/exchange.h"

/* Takes the secrets in the URL, the login and the headers that were sent. */
void sy_secrets_add_head(struct sy_secrets *secrets, const steady_outgoing *sent);

/* Appends, as one short printable line, the words of an application/problem+json body or of a
 * provider's JSON error. Credentials, secret headers and fields, and query values that were sent
 * are hidden if the server echoes them. False if the body has no such words. secret_fields is that
 * option, or NULL. */
bool sy_problem_describe(struct sy_buffer *text, const struct sy_buffer *body,
                         const steady_outgoing *sent, const char *secret_fields);

#endif
