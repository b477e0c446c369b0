/* Building header lists. Zeroed, a list is empty. */
#ifndef SY_BASE_HEADERS_H
#define SY_BASE_HEADERS_H

#include "base/buffer.h"

#include <steady/headers.h>

struct steady_headers {
    struct sy_buffer packed; /* name, NUL, value, NUL, and so on; .failed tells of lost headers */
    uint32_t count;          /* at least as many as it holds */
};

/* These do not validate; false means no memory. */
bool sy_headers_add(steady_headers *headers, const char *name, const char *value);
bool sy_headers_add_bytes(steady_headers *headers, const char *name, size_t name_length,
                          const char *value, size_t value_length);
bool sy_headers_add_all(steady_headers *headers, const steady_headers *more);

/* Appends to the value of the last header. */
bool sy_headers_extend(steady_headers *headers, const char *text, size_t length);

void sy_headers_remove(steady_headers *headers, const char *name);
void sy_headers_clear(steady_headers *headers); /* keeps its memory */
void sy_headers_free(steady_headers *headers);

/* Validates a caller's header and adds it, trimmed; with replace, instead of its namesakes. The
 * error names the header and never shows its value. */
bool sy_headers_put(steady_headers *headers, const char *name, const char *value, bool replace,
                    steady_error **error);

#endif
