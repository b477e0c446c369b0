/* Compressed bodies. */
#ifndef TESTS_SUPPORT_PACK_H
#define TESTS_SUPPORT_PACK_H

#include "base/buffer.h"

/* zlib's window bits for each format. */
enum packing {
    PACK_GZIP = 31,
    PACK_ZLIB = 15,
    PACK_RAW = -15
};

/* Appends one whole stream. */
void pack_stream(struct sy_buffer *packed, enum packing packing, const void *bytes, size_t length);

/* A steady_write_fn that appends to a struct sy_buffer. */
bool write_to_buffer(const void *bytes, size_t length, void *buffer);

#endif
