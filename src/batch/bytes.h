/* A growing run of bytes that remembers a failed allocation, so that its user checks once. */
#ifndef BATCH_BYTES_H
#define BATCH_BYTES_H

#include <stdbool.h>
#include <stddef.h>

/* Text that is lent, and need not end in a NUL. */
struct span {
    const char *start;
    size_t length;
};

/* Zeroed, it is empty. */
struct bytes {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

/* Makes room for more bytes and returns where they go, or NULL. The length stays as it is. */
char *bytes_reserve(struct bytes *bytes, size_t more);

void bytes_add(struct bytes *bytes, const void *data, size_t length);
void bytes_add_text(struct bytes *bytes, const char *text);

/* Removes the first count bytes. */
void bytes_drop(struct bytes *bytes, size_t count);

void bytes_free(struct bytes *bytes);

#endif
