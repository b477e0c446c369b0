#include "support/pack.h"

#include "support/test.h"

#define ZLIB_CONST
#include <zlib.h>

void pack_stream(struct sy_buffer *packed, enum packing packing, const void *bytes, size_t length)
{
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)length};
    ck_assert_int_eq(deflateInit2(&stream, 1, Z_DEFLATED, packing, 8, Z_DEFAULT_STRATEGY), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, length);
    ck_assert(sy_buffer_reserve(packed, stream.avail_out));
    stream.next_out = (Bytef *)packed->bytes + packed->length;
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed->length += stream.total_out;
    deflateEnd(&stream);
}

bool write_to_buffer(const void *bytes, size_t length, void *buffer)
{
    return sy_buffer_append(buffer, bytes, length);
}
