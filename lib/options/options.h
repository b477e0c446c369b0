/* What the rest of the client asks of a set of options. */
#ifndef SY_OPTIONS_OPTIONS_H
#define SY_OPTIONS_OPTIONS_H

#include "options/settings.h"

#include <steady/replay.h>

/* As the public functions, but NULL without memory. */
steady_options *sy_options_new(void);
steady_options *sy_options_copy(const steady_options *options);

/* A copy that is never changed again, for sy_settings_at. NULL without memory. */
steady_options *sy_options_for_client(const steady_options *options);

/* False for NULL, and for the constant that stands in for options that could not be made. */
bool sy_options_exist(const steady_options *options);

/* Passes on a remembered error, and names a certificate or key file that cannot be read. */
bool sy_options_check(const steady_options *options, steady_error **error);

/* Copies everything that is set in from, except headers. False, with the error remembered in into,
 * without memory or if from has an error. */
bool sy_options_merge(steady_options *into, const steady_options *from);

/* Sets to its default all that a client has changed, except how to connect, wait and report. With
 * these options, a request to another service inherits nothing that was meant for the client's. */
void sy_options_undo(steady_options *options, const steady_options *client);

/* The name of something set here that only a client can have, or NULL. */
const char *sy_options_client_only(const steady_options *options);

#endif
