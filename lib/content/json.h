/* Writing JSON with the shortest exact reals. */
#ifndef SY_CONTENT_JSON_H
#define SY_CONTENT_JSON_H

#include "base/buffer.h"

#include <jansson.h>
#include <steady/types.h>

/* Appends compact text. False with *error set: no memory, too deep, or text that is not UTF-8. */
bool sy_json_append(struct sy_buffer *text, const json_t *value, steady_error **error);

/* False with an INVALID error past 512 levels, as a value that contains itself is. */
bool sy_json_check_depth(const json_t *value, steady_error **error);

#endif
