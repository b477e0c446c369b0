/* Text that metrics, spans and log lines have in common. None of it depends on the locale. */
#ifndef SY_TELEMETRY_TEXT_H
#define SY_TELEMETRY_TEXT_H

#include "base/buffer.h"

/* Appends a count of millionths as a decimal number, with no trailing zeros. */
void sy_append_millionths(struct sy_buffer *out, uint64_t millionths);

/* Appends a URL without its secrets, printable and of bounded length. */
void sy_append_redacted_url(struct sy_buffer *out, const char *url);

#endif
