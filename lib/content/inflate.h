/* Decoding gzip and deflate as they arrive. */
#ifndef SY_CONTENT_INFLATE_H
#define SY_CONTENT_INFLATE_H

#include "base/buffer.h"

#include <steady/headers.h>

struct sy_inflater;

/* Whether any Content-Encoding line names a coding, which "identity" and "none" do not. */
bool sy_is_encoded(const steady_headers *headers);

/* An inflater for all the codings of a reply, or NULL in *inflater if it has none. False if we do
 * not decode them (MALFORMED). With is_optional, as for an error's or a redirect's body, neither
 * that nor corrupt data is a failure: the rest is dropped, and the body is never complete. */
bool sy_inflater_new(const steady_headers *headers, bool is_optional, struct sy_inflater **inflater,
                     steady_error **error);

/* Takes from the input until it has a bounded piece, lent until its next use. The piece is empty
 * once all the input is decoded. False on corrupt data (MALFORMED) or without memory. */
bool sy_inflater_next(struct sy_inflater *inflater, struct sy_bytes *input, struct sy_bytes *piece,
                      steady_error **error);

/* Whether all that was fed is decoded, and ends exactly at the end of a stream or was nothing. */
bool sy_inflater_is_complete(const struct sy_inflater *inflater);

void sy_inflater_free(struct sy_inflater *inflater);

/* Decodes a whole body. False if that cannot be done, or would give more than most_bytes. */
bool sy_inflate_whole(const steady_headers *headers, const struct sy_buffer *body,
                      size_t most_bytes, struct sy_buffer *plain);

#endif
