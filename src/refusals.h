/* What to tell someone who uses a flag that steady does not have. */
#ifndef COMMAND_REFUSALS_H
#define COMMAND_REFUSALS_H

#include <stdbool.h>
#include <stddef.h>

/* Complains about the first length bytes of an argument, and returns false. */
bool refuse_flag(const char *argument, size_t length);

#endif
