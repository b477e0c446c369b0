/* The single call. */
#ifndef COMMAND_CALL_H
#define COMMAND_CALL_H

#include "../flags.h"

/* Returns the exit status. */
int run_call(struct arguments *arguments);

#endif
