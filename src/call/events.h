/* --events: a JSON line for each server-sent event. */
#ifndef COMMAND_EVENTS_H
#define COMMAND_EVENTS_H

#include "../flags.h"

/* False after a complaint about a flag that does not go with --events. */
bool events_check_flags(const struct arguments *arguments, bool has_pages);

/* The event's line, with its line break, for the caller to free(). NULL after a complaint. */
char *events_line(const char *type, const char *id, const char *data, size_t length);

#endif
