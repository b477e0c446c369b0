#include "base/spares.h"

enum {
    /* Enough for a reply of unknown length to grow into, without a small one holding much. */
    MOST_OVERSIZE = 8
};

void sy_spares_keep(struct sy_spares *spares, struct sy_buffer *buffer)
{
    if (buffer->capacity < SY_LEAST_SPARE_BYTES || spares->count == SY_MOST_SPARES ||
        buffer->capacity > SY_MOST_SPARE_BYTES - spares->bytes)
        return;
    sy_buffer_truncate(buffer, 0);
    spares->each[spares->count++] = *buffer;
    spares->bytes += buffer->capacity;
    *buffer = (struct sy_buffer){0};
}

/* A spare that does not fit is freed, so that those of an earlier size do not stay. */
bool sy_spares_reserve(struct sy_spares *spares, struct sy_buffer *buffer, size_t extra)
{
    const size_t needed = buffer->length + extra;
    if (spares->count == 0 || buffer->failed || needed < buffer->capacity ||
        needed < SY_LEAST_SPARE_BYTES)
        return sy_buffer_reserve(buffer, extra);
    struct sy_buffer spare = spares->each[--spares->count];
    spares->bytes -= spare.capacity;
    if (needed >= spare.capacity || spare.capacity / MOST_OVERSIZE > needed) {
        sy_buffer_free(&spare);
        return sy_buffer_reserve(buffer, extra);
    }
    sy_buffer_append(&spare, buffer->bytes, buffer->length);
    sy_buffer_free(buffer);
    *buffer = spare;
    return true;
}

void sy_spares_free(struct sy_spares *spares)
{
    while (spares->count > 0)
        sy_buffer_free(&spares->each[--spares->count]);
    spares->bytes = 0;
}
