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
};

/* A part of a multipart body: bytes, or if path is set, that file. */
struct sy_part {
    const char *name;
    const char *filename;
    const char *content_type;
    const void *bytes;
    size_t length;
    const char *path;
};

enum {
    SY_BOUNDARY_LENGTH = 40
};

/* These add to the body's end, and give false with *error set. A file is read from its start. */
bool sy_body_add_path(struct sy_body *body, const char *path, steady_error **error);
bool sy_body_add_fd(struct sy_body *body, int fd, steady_error **error);
bool sy_body_add_reader(struct sy_body *body, int64_t length, steady_read_fn *read,
                        steady_rewind_fn *rewind, void *user, steady_error **error);
bool sy_body_add_field(struct sy_body *body, const char *name, const char *value, size_t length,
                       steady_error **error);
bool sy_body_add_json_fields(struct sy_body *body, const char *name, const struct json_t *value,
                             steady_error **error);
bool sy_body_add_part(struct sy_body *body, const struct sy_part *part, steady_error **error);

/* The SY_BOUNDARY_LENGTH characters of a multipart body's boundary, which a new part may change. */
const char *sy_body_boundary(const struct sy_body *body);

/* Fills a zeroed body, sharing files and callbacks. False without memory; free it either way. */
bool sy_body_copy(struct sy_body *copy, const struct sy_body *body);
void sy_body_free(struct sy_body *body);

/* -1 if unknown. */
int64_t sy_body_length(const struct sy_body *body);

/* Reads a streamed body. Returns the count, 0 at the end, or -1 with *error set: a callback that
 * failed or broke its stated length, or a file that has changed. A file's last bytes are withheld
 * if it has changed, so that the server never gets a whole but mixed body. */
ptrdiff_t sy_body_read(const struct sy_body *body, struct sy_body_cursor *cursor, void *buffer,
                       size_t size, steady_error **error);

/* Goes back to the start, also from where an earlier call left a callback. False if the same bytes
 * cannot be had again. */
bool sy_body_rewind(const struct sy_body *body, struct sy_body_cursor *cursor);

#endif
