/* Decoding gzip and deflate as they arrive. */
#ifndef SY_CONTENT_INFLATE_H
#define SY_CONTENT_INFLATE_H

#include <steady/body.h>

struct sy_inflater;

/* Leaves *inflater NULL for "identity". False on an encoding that we do not decode (MALFORMED). */
bool sy_inflater_new(const char *content_encoding, struct sy_inflater **inflater,
                     steady_error **error);

/* Passes decoded bytes on in bounded pieces. False if write did, with no error set, or on corrupt
 * data (MALFORMED). */
bool sy_inflater_feed(struct sy_inflater *inflater, const void *bytes, size_t length,
                      steady_write_fn *write, void *user, steady_error **error);

/* Whether what was fed ends exactly at the end of a stream, or was nothing at all. */
bool sy_inflater_is_complete(const struct sy_inflater *inflater);

void sy_inflater_free(struct sy_inflater *inflater);

#endif
