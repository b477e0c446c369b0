/* The one JSON writer: compact text, straight into a buffer, which remembers a lack of memory. */
#ifndef SY_CONTENT_JSON_WRITE_H
#define SY_CONTENT_JSON_WRITE_H

#include "base/buffer.h"

/* Appends a string. A byte that is not UTF-8 becomes U+FFFD, and makes the result false. */
bool sy_json_append_string(struct sy_buffer *out, const char *bytes, size_t length);

/* Each of these adds a member, or with a NULL name an element, after a comma if one is due. The
 * name must need no escapes. JSON is taken as it is, and may be an opening bracket, which the
 * caller closes by appending. */
void sy_json_put(struct sy_buffer *out, const char *name, const char *json);
void sy_json_put_text(struct sy_buffer *out, const char *name, const char *text); /* NULL is null */
void sy_json_put_integer(struct sy_buffer *out, const char *name, int64_t value);
void sy_json_put_flag(struct sy_buffer *out, const char *name, bool value);
void sy_json_put_ms(struct sy_buffer *out, const char *name, int64_t time_us);

#endif
