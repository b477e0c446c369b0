/* JSON that every reader takes to mean the same, as a request's must be. */
#ifndef SY_CONTENT_JSON_STRICT_H
#define SY_CONTENT_JSON_STRICT_H

#include "content/json_scan.h"

/* Appends a value from steady_json_read without the space between its tokens. False with an INVALID
 * error, which quotes no value, for a string that is not proper Unicode or for a name that occurs
 * twice in one object. */
bool sy_json_append_strict(struct sy_buffer *copy, steady_json value, steady_error **error);

#endif
