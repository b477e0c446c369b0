/* Options' values to and from text, whatever the locale. */
#ifndef SY_OPTIONS_TEXT_H
#define SY_OPTIONS_TEXT_H

#include "options/table.h"

/* Reads a named option's value into its field. Text is borrowed. The error never shows a secret. */
bool sy_option_parse(const struct sy_option *option, const char *text, struct sy_settings *settings,
                     steady_error **error);

/* Checks a number against the option's range, and stores it. It counts microseconds for a
 * duration, and billionths for a ratio or rate. */
bool sy_option_store(const struct sy_option *option, int64_t amount, struct sy_settings *settings,
                     steady_error **error);

/* Writes the value as sy_option_parse reads it, like snprintf. */
size_t sy_option_format(const struct sy_option *option, const struct sy_settings *settings,
                        char *text, size_t size);

#endif
