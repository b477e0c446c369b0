#include "bytes.h"

#include <stdlib.h>
#include <string.h>

char *bytes_reserve(struct bytes *bytes, size_t more)
{
    if (bytes->failed)
        return NULL;
    if (!bytes->data || more > bytes->capacity - bytes->length) {
        const size_t capacity = 2 * bytes->length + more + 256;
        char *data = realloc(bytes->data, capacity);
        if (!data) {
            bytes->failed = true;
            return NULL;
        }
        bytes->data = data;
        bytes->capacity = capacity;
    }
    return bytes->data + bytes->length;
}

void bytes_add(struct bytes *bytes, const void *data, size_t length)
{
    char *end = length > 0 ? bytes_reserve(bytes, length) : NULL;
    if (end) {
        memcpy(end, data, length);
        bytes->length += length;
    }
}

void bytes_add_text(struct bytes *bytes, const char *text)
{
    bytes_add(bytes, text, strlen(text));
}

void bytes_drop(struct bytes *bytes, size_t count)
{
    bytes->length -= count;
    if (bytes->length > 0 && count > 0)
        memmove(bytes->data, bytes->data + count, bytes->length);
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}
