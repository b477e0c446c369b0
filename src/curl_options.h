/* What curl's flags and variables mean for the library's options. */
#ifndef COMMAND_CURL_OPTIONS_H
#define COMMAND_CURL_OPTIONS_H

#include "flags.h"

/* Each reads a value in curl's notation. False after a complaint. */
bool apply_cert(struct arguments *arguments, const struct flag *flag, char *value);
bool apply_max_redirects(struct arguments *arguments, const struct flag *flag, char *value);
bool apply_proto(struct arguments *arguments, const struct flag *flag, char *value);
bool apply_resolve(struct arguments *arguments, const struct flag *flag, char *value);
bool apply_retry(struct arguments *arguments, const struct flag *flag, char *value);
bool apply_time_limit(struct arguments *arguments, const struct flag *flag, char *value);
bool apply_user(struct arguments *arguments, const struct flag *flag, char *value);

/* Gives curl's flags and variables their effect on the options that no flag has set. False after a
 * complaint. */
bool imply_curl_options(struct arguments *arguments, const struct command *command);

#endif
