/* The library's messages name options. This adds the flags that a person at a shell would type. */
#ifndef COMMAND_WAY_OUT_H
#define COMMAND_WAY_OUT_H

#include "../flags.h"

/* A sentence to follow the message of a call that did not succeed, after a space, or "". */
const char *way_out(const struct arguments *arguments, const steady_request *request,
                    const steady_result *result);

#endif
