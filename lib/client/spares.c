#include "client/spares.h"

#include <stdlib.h>

enum {
    LARGE_BYTES = 8 * 1024,
    MOST_BYTES = 16 * 1024 * 1024
};

/* Lies at the start of the buffer's own memory. */
struct sy_spare {
    struct sy_spare *next;
    size_t capacity;
};

void sy_spares_keep(struct sy_spares *spares, struct sy_buffer *buffer)
{
    if (buffer->capacity <= LARGE_BYTES || buffer->capacity > MOST_BYTES - spares->bytes)
        return;
    struct sy_spare *spare = (void *)buffer->bytes;
    *spare = (struct sy_spare){spares->latest, buffer->capacity};
    spares->latest = spare;
    spares->bytes += spare->capacity;
    *buffer = (struct sy_buffer){0};
}

static struct sy_buffer take(struct sy_spares *spares)
{
    struct sy_spare *spare = spares->latest;
    const struct sy_buffer buffer = {.bytes = (char *)spare, .capacity = spare->capacity};
    spares->latest = spare->next;
    spares->bytes -= spare->capacity;
    buffer.bytes[0] = '\0';
    return buffer;
}

bool sy_spares_reserve(struct sy_spares *spares, struct sy_buffer *buffer, size_t extra)
{
    if (spares->latest && buffer->capacity <= LARGE_BYTES && buffer->length + extra > LARGE_BYTES) {
        struct sy_buffer larger = take(spares);
        sy_buffer_append(&larger, buffer->bytes, buffer->length);
        sy_buffer_free(buffer);
        *buffer = larger;
    }
    return sy_buffer_reserve(buffer, extra);
}

void sy_spares_free(struct sy_spares *spares)
{
    while (spares->latest)
        free(take(spares).bytes);
}
