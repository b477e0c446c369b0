/* Between jansson's values and JSON text. */
#ifndef SY_CONTENT_JSON_H
#define SY_CONTENT_JSON_H

#include "base/buffer.h"

#include <jansson.h>
#include <steady/json.h>

/* Appends compact text with the shortest exact reals. False with *error set: no memory, too deep,
 * or text that is not UTF-8. */
bool sy_json_append(struct sy_buffer *text, const json_t *value, steady_error **error);

/* False with an INVALID error if a value that lies so deep may hold no others. A value that
 * contains itself ends there. */
bool sy_json_check_depth(int depth, steady_error **error);

/* A new jansson value for one from steady_json_read. A number that does not fit becomes the nearest
 * real. NULL with *error set: no memory, or text that is not UTF-8 (MALFORMED). */
json_t *sy_json_load(steady_json value, steady_error **error);

/* The same, but a number becomes a string of its digits, as a form needs it. */
json_t *sy_json_load_numbers_as_text(steady_json value, steady_error **error);

#endif
