/* The line that tells a person what happened to a call, and what to do next. */
#ifndef SY_CLIENT_MESSAGE_H
#define SY_CLIENT_MESSAGE_H

#include "client/call.h"

/* For a finished call that did not succeed. The caller frees it; NULL without memory. */
char *sy_message_write(const struct sy_call *call);

#endif
