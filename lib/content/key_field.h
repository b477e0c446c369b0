/* An idempotency key that travels as a member of a JSON body. */
#ifndef SY_CONTENT_KEY_FIELD_H
#define SY_CONTENT_KEY_FIELD_H

#include "base/buffer.h"

#include <steady/types.h>

/* Sets *key to a copy of the member's value, or NULL if there is no such member. False (INVALID) if
 * the body is not a JSON object, or the member is not a string. */
bool sy_key_field_find(const struct sy_buffer *body, const char *field, char **key,
                       steady_error **error);

/* Writes the body with the member added and every other byte as it was. False without memory. */
bool sy_key_field_insert(struct sy_buffer *keyed, const struct sy_buffer *body, const char *field,
                         const char *key);

#endif
