/* The one JSON scanner. It never allocates, and is safe on any bytes. See also steady/json.h. */
#ifndef SY_CONTENT_JSON_SCAN_H
#define SY_CONTENT_JSON_SCAN_H

#include "base/buffer.h"

#include <steady/json.h>

/* Takes the next token and moves *at past it. An opening bracket has its container's type; other
 * punctuation, junk and an unfinished string have STEADY_JSON_NONE. Its length is 0 at the end. */
steady_json sy_json_token(const char **at, const char *end);

/* An object's member by its whole name, which is not a path. */
steady_json sy_json_get(steady_json object, const char *name, size_t length);

/* Whether there is a value and steady_json_text would give exactly this. */
bool sy_json_equals(steady_json value, const char *text, size_t length);

/* Appends what steady_json_text gives. */
bool sy_json_append_text(struct sy_buffer *buffer, steady_json value);

/* Decodes the byte or escape at *at, inside a string, and moves past it. Returns the count of
 * bytes. A backslash that starts no escape stands for itself. */
size_t sy_json_decode(const char **at, const char *end, char bytes[4]);

#endif
