#include "content/inflate.h"

#include "base/error.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    PIECE_BYTES = 64 * 1024,
    GZIP_WINDOW = MAX_WBITS + 16
};

struct sy_inflater {
    z_stream stream;
    bool is_gzip;
    bool has_begun;
    bool is_inside; /* a stream, or a gzip member */
    unsigned char piece[];
};

/* Only a known name is quoted, since a server may echo a secret in any header. */
static bool refuse_encoding(const char *content_encoding, steady_error **error)
{
    static const char *const known[] = {"br", "compress", "zstd"};
    for (size_t i = 0; i < SY_COUNT(known); i++)
        if (sy_same_name(content_encoding, known[i]))
            return sy_fail(error, STEADY_FAULT_MALFORMED,
                           "the reply's Content-Encoding is \"%s\", not gzip or deflate", known[i]);
    return sy_fail(error, STEADY_FAULT_MALFORMED,
                   "the reply's Content-Encoding is neither gzip nor deflate");
}

bool sy_inflater_new(const char *content_encoding, struct sy_inflater **inflater,
                     steady_error **error)
{
    *inflater = NULL;
    if (!content_encoding || !*content_encoding || sy_same_name(content_encoding, "identity"))
        return true;
    const bool is_gzip =
        sy_same_name(content_encoding, "gzip") || sy_same_name(content_encoding, "x-gzip");
    if (!is_gzip && !sy_same_name(content_encoding, "deflate"))
        return refuse_encoding(content_encoding, error);
    struct sy_inflater *fresh = malloc(sizeof *fresh + PIECE_BYTES);
    if (!fresh)
        return sy_fail_no_memory(error);
    *fresh = (struct sy_inflater){.is_gzip = is_gzip};
    if (inflateInit2(&fresh->stream, GZIP_WINDOW) != Z_OK) {
        free(fresh);
        return sy_fail_no_memory(error);
    }
    *inflater = fresh;
    return true;
}

/* Servers send "deflate" with or without its zlib wrapper, whose first byte names the method. */
static int window_bits(const struct sy_inflater *inflater)
{
    if (inflater->is_gzip)
        return GZIP_WINDOW;
    return (*inflater->stream.next_in & 0x0FU) == Z_DEFLATED ? MAX_WBITS : -MAX_WBITS;
}

static bool inflate_piece(struct sy_inflater *inflater, steady_error **error)
{
    z_stream *stream = &inflater->stream;
    if (!inflater->is_inside) {
        if (inflater->has_begun && !inflater->is_gzip)
            return sy_fail(error, STEADY_FAULT_MALFORMED,
                           "the compressed reply goes on after its end");
        inflateReset2(stream, window_bits(inflater));
        inflater->has_begun = true;
    }
    stream->next_out = inflater->piece;
    stream->avail_out = PIECE_BYTES;
    const int code = inflate(stream, Z_NO_FLUSH);
    inflater->is_inside = code != Z_STREAM_END;
    if (code == Z_MEM_ERROR)
        return sy_fail_no_memory(error);
    return code == Z_OK || code == Z_STREAM_END || code == Z_BUF_ERROR ||
           sy_fail(error, STEADY_FAULT_MALFORMED, "the compressed reply is corrupt: %s",
                   stream->msg ? stream->msg : zError(code));
}

bool sy_inflater_feed(struct sy_inflater *inflater, const void *bytes, size_t length,
                      steady_write_fn *write, void *user, steady_error **error)
{
    z_stream *stream = &inflater->stream;
    stream->next_in = bytes;
    bool has_more_output = false;
    while (length > 0 || has_more_output) {
        const uInt offered = length < UINT_MAX ? (uInt)length : UINT_MAX;
        stream->avail_in = offered;
        if (!inflate_piece(inflater, error))
            return false;
        length -= offered - stream->avail_in;
        has_more_output = inflater->is_inside && stream->avail_out == 0;
        const size_t decoded = PIECE_BYTES - stream->avail_out;
        if (decoded > 0 && !write(inflater->piece, decoded, user))
            return false;
    }
    return true;
}

bool sy_inflater_is_complete(const struct sy_inflater *inflater)
{
    return !inflater || !inflater->is_inside;
}

void sy_inflater_free(struct sy_inflater *inflater)
{
    if (inflater)
        inflateEnd(&inflater->stream);
    free(inflater);
}
