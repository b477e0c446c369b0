#include "content/inflate.h"

#include "base/error.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    MAX_CODINGS = 3,
    PIECE_BYTES = 64 * 1024,
    GZIP_WINDOW = MAX_WBITS + 16,
    /* A stream that is flushed after every byte is still less than this many times its content. */
    MAX_OVERHEAD = 16
};

/* Undoes one coding, and feeds the one that was applied before it. */
struct sy_inflater {
    struct sy_inflater *inner;
    z_stream stream;
    uint64_t bytes_in;
    uint64_t bytes_out;
    bool is_gzip;
    bool is_optional;
    bool is_dropping;
    bool is_inside; /* a stream, or a gzip member */
    bool has_more_output;
    struct sy_bytes unread; /* of its piece, by the inner one */
    unsigned char piece[];
};

/* Start with a zeroed one. */
struct coding {
    size_t cursor;
    const char *name;
    size_t length;
};

static bool is_named(const struct coding *coding, const char *name)
{
    return coding->length == strlen(name) && sy_has_prefix(coding->name, name);
}

static bool next_coding(const steady_headers *headers, struct coding *coding)
{
    do {
        const char *at = coding->name ? coding->name + coding->length : "";
        if (!*at && !(at = steady_headers_find(headers, "Content-Encoding", &coding->cursor)))
            return false;
        coding->name = at + strspn(at, " \t,");
        coding->length = strcspn(coding->name, " \t,");
    } while (coding->length == 0 || is_named(coding, "identity") || is_named(coding, "none"));
    return true;
}

bool sy_is_encoded(const steady_headers *headers)
{
    return next_coding(headers, &(struct coding){0});
}

/* Only a known name is quoted, since a server may echo a secret in any header. */
static bool refuse_coding(const struct coding *coding, int count, steady_error **error)
{
    static const char *const known[] = {"br", "compress", "zstd"};
    if (count > MAX_CODINGS)
        return sy_fail(error, STEADY_FAULT_MALFORMED,
                       "the reply's Content-Encoding has more than %d codings", MAX_CODINGS);
    for (size_t i = 0; i < SY_COUNT(known); i++)
        if (is_named(coding, known[i]))
            return sy_fail(error, STEADY_FAULT_MALFORMED,
                           "the reply's Content-Encoding is \"%s\", not gzip or deflate", known[i]);
    return sy_fail(error, STEADY_FAULT_MALFORMED,
                   "the reply's Content-Encoding is neither gzip nor deflate");
}

static bool add_outer(struct sy_inflater **inflater, bool is_gzip, bool is_optional)
{
    struct sy_inflater *outer = malloc(sizeof *outer + PIECE_BYTES);
    if (!outer)
        return false;
    *outer =
        (struct sy_inflater){.inner = *inflater, .is_gzip = is_gzip, .is_optional = is_optional};
    *inflater = outer;
    return inflateInit2(&outer->stream, GZIP_WINDOW) == Z_OK;
}

bool sy_inflater_new(const steady_headers *headers, bool is_optional, struct sy_inflater **inflater,
                     steady_error **error)
{
    *inflater = NULL;
    struct coding coding = {0};
    bool is_made = true;
    for (int count = 1; is_made && next_coding(headers, &coding); count++) {
        const bool is_gzip = is_named(&coding, "gzip") || is_named(&coding, "x-gzip");
        const bool can_decode = count <= MAX_CODINGS && (is_gzip || is_named(&coding, "deflate"));
        if (!can_decode && !is_optional)
            is_made = refuse_coding(&coding, count, error);
        else if (!add_outer(inflater, is_gzip, is_optional))
            is_made = sy_fail_no_memory(error);
        else if (((*inflater)->is_dropping = !can_decode))
            break;
    }
    if (!is_made) {
        sy_inflater_free(*inflater);
        *inflater = NULL;
    }
    return is_made;
}

/* Servers send "deflate" with or without its zlib wrapper, whose first byte names the method. */
static int window_bits(const struct sy_inflater *inflater)
{
    if (inflater->is_gzip)
        return GZIP_WINDOW;
    return (*inflater->stream.next_in & 0x0FU) == Z_DEFLATED ? MAX_WBITS : -MAX_WBITS;
}

static bool refuse_data(struct sy_inflater *inflater, const char *flaw, const char *detail,
                        steady_error **error)
{
    inflater->is_dropping = true;
    return inflater->is_optional ||
           sy_fail(error, STEADY_FAULT_MALFORMED, "the compressed reply %s%s", flaw, detail);
}

static bool inflate_piece(struct sy_inflater *inflater, steady_error **error)
{
    z_stream *stream = &inflater->stream;
    stream->next_out = inflater->piece;
    stream->avail_out = PIECE_BYTES;
    if (!inflater->is_inside && inflater->bytes_in > 0 && !inflater->is_gzip)
        return refuse_data(inflater, "goes on after its end", "", error);
    if (!inflater->is_inside)
        inflateReset2(stream, window_bits(inflater));
    const int code = inflate(stream, Z_NO_FLUSH);
    inflater->is_inside = code != Z_STREAM_END;
    if (code == Z_MEM_ERROR)
        return sy_fail_no_memory(error);
    return code == Z_OK || code == Z_STREAM_END || code == Z_BUF_ERROR ||
           refuse_data(inflater, "is corrupt: ", stream->msg ? stream->msg : zError(code), error);
}

static bool inflate_some(struct sy_inflater *inflater, struct sy_bytes *input, steady_error **error)
{
    z_stream *stream = &inflater->stream;
    const uInt offered = (uInt)sy_min(input->end - input->at, UINT_MAX);
    stream->next_in = (const Bytef *)input->at;
    stream->avail_in = offered;
    if (!inflate_piece(inflater, error))
        return false;
    const size_t decoded = PIECE_BYTES - stream->avail_out;
    input->at += offered - stream->avail_in;
    inflater->bytes_in += offered - stream->avail_in;
    inflater->bytes_out += decoded;
    inflater->has_more_output = inflater->is_inside && stream->avail_out == 0;
    inflater->unread.at = (const char *)inflater->piece;
    inflater->unread.end = inflater->unread.at + decoded;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_CODINGS bounds it */
bool sy_inflater_next(struct sy_inflater *inflater, struct sy_bytes *input, struct sy_bytes *piece,
                      steady_error **error)
{
    struct sy_inflater *inner = inflater->inner;
    *piece = (struct sy_bytes){0};
    while (!inflater->is_dropping) {
        if (!inner) {
            *piece = inflater->unread;
            inflater->unread.at = inflater->unread.end;
        } else if (!sy_inflater_next(inner, &inflater->unread, piece, error)) {
            return false;
        }
        if (piece->at != piece->end)
            return true;
        /* Only the caller looks at the deadline, so work that gives it nothing must be bounded. */
        if (inner && inflater->bytes_out > MAX_OVERHEAD * (inner->bytes_out + PIECE_BYTES))
            return refuse_data(inflater, "is mostly padding", "", error);
        if (input->at == input->end && !inflater->has_more_output)
            return true;
        if (!inflate_some(inflater, input, error))
            return false;
    }
    return true;
}

bool sy_inflater_is_complete(const struct sy_inflater *inflater)
{
    while (inflater && !inflater->is_inside && !inflater->is_dropping)
        inflater = inflater->inner;
    return !inflater;
}

void sy_inflater_free(struct sy_inflater *inflater)
{
    for (struct sy_inflater *inner = NULL; inflater; inflater = inner) {
        inner = inflater->inner;
        inflateEnd(&inflater->stream);
        free(inflater);
    }
}

bool sy_inflate_whole(const steady_headers *headers, const struct sy_buffer *body,
                      size_t most_bytes, struct sy_buffer *plain)
{
    struct sy_inflater *inflater = NULL;
    struct sy_bytes input = {body->bytes, body->bytes + body->length};
    struct sy_bytes piece = {0};
    bool is_good = sy_inflater_new(headers, false, &inflater, NULL) && inflater;
    do
        is_good = is_good && sy_inflater_next(inflater, &input, &piece, NULL) &&
                  sy_buffer_append(plain, piece.at, (size_t)(piece.end - piece.at)) &&
                  plain->length <= most_bytes;
    while (is_good && piece.at != piece.end);
    is_good = is_good && sy_inflater_is_complete(inflater);
    sy_inflater_free(inflater);
    return is_good;
}
