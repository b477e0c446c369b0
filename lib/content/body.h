/* A request's body: bytes, files and callbacks, read afresh for each attempt. */
#ifndef SY_CONTENT_BODY_H
#define SY_CONTENT_BODY_H

#include "base/buffer.h"

#include <steady/body.h>

/* The parts of a body that does not sit in memory. */
struct sy_stream;

/* Zeroed, there is no body. */
struct sy_body {
    enum {
        SY_BODY_NONE,
        SY_BODY_WHOLE,
        SY_BODY_FORM,
        SY_BODY_MULTIPART
    } kind;
    struct sy_buffer bytes;   /* the whole body, unless it streams */
    struct sy_stream *stream; /* NULL if it is in memory */
};

/* One call's place in a streamed body. Zeroed, it is at the start. */
struct sy_body_cursor {
    size_t part;
    int64_t part_offset;
    int64_t offset;
    bool touched; /* something was read since the start */
};

/* -1 if unknown. */
int64_t sy_body_length(const struct sy_body *body);

/* Reads a streamed body. Returns the count, 0 at the end, or -1 with *error set: a callback that
 * failed or broke its stated length, or a file that has changed. A file's last bytes are withheld
 * if it has changed, so that the server never gets a whole but mixed body. */
ptrdiff_t sy_body_read(const struct sy_body *body, struct sy_body_cursor *cursor, void *buffer,
                       size_t size, steady_error **error);

/* Goes back to the start, if anything was read. False if the same bytes cannot be had again. */
bool sy_body_rewind(const struct sy_body *body, struct sy_body_cursor *cursor);

#endif
