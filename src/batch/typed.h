/* Parts of a JSON text as they were typed. jansson keeps a number only as a double or a 64-bit
 * integer, which would change an amount of 19.90 or a 20-digit account number. All text that is
 * passed here has been accepted by jansson. */
#ifndef BATCH_TYPED_H
#define BATCH_TYPED_H

#include "bytes.h"

/* Moves past the next member of an object and returns its value. At first, rest is the object. */
struct span typed_next_member(struct span *rest);

/* Appends a value without the space between its tokens; with quote_numbers, each number as a
 * string of its digits. */
void typed_copy(struct bytes *into, struct span value, bool quote_numbers);

#endif
