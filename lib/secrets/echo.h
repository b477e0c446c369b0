/* Secrets of ours that a server quotes back. */
#ifndef SY_SECRETS_ECHO_H
#define SY_SECRETS_ECHO_H

#include "transport/exchange.h"

/* Appends the words without the credentials, secret headers and query values that were sent. False
 * without memory. */
bool sy_hide_echoes(struct sy_buffer *safe, const char *words, const steady_outgoing *sent);

#endif
