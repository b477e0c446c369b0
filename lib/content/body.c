#include "content/body.h"

#include "base/error.h"
#include "content/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Sources, each spliced into the body's bytes at an offset. A cursor's even parts are the bytes
 * around them, and its odd parts the sources. */
struct sy_stream {
    size_t count;
    struct splice {
        size_t at;
        struct sy_source *source;
    } splices[];
};

static size_t source_count(const struct sy_body *body)
{
    return body->stream ? body->stream->count : 0;
}

static size_t stream_size(size_t count)
{
    return sizeof(struct sy_stream) + count * sizeof(struct splice);
}

static bool add_source(struct sy_body *body, struct sy_source *source, steady_error **error)
{
    if (!source)
        return false;
    const size_t count = source_count(body);
    struct sy_stream *stream = realloc(body->stream, stream_size(count + 1));
    if (!stream) {
        sy_source_release(source);
        return sy_fail_no_memory(error);
    }
    stream->splices[count] = (struct splice){.at = body->bytes.length, .source = source};
    stream->count = count + 1;
    body->stream = stream;
    return true;
}

bool sy_body_add_path(struct sy_body *body, const char *path, steady_error **error)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer before it could be refused. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    return add_source(body, sy_source_of_file(fd, path, error), error);
}

bool sy_body_add_fd(struct sy_body *body, int fd, steady_error **error)
{
    char name[32];
    (void)snprintf(name, sizeof name, "descriptor %d", fd);
    return add_source(body, sy_source_of_file(fcntl(fd, F_DUPFD_CLOEXEC, 0), name, error), error);
}

bool sy_body_add_reader(struct sy_body *body, int64_t length, steady_read_fn *read,
                        steady_rewind_fn *rewind, void *user, steady_error **error)
{
    return add_source(body, sy_source_of_reader(length, read, rewind, user, error), error);
}

bool sy_body_copy(struct sy_body *copy, const struct sy_body *body)
{
    copy->kind = body->kind;
    if (body->stream) {
        copy->stream = malloc(stream_size(body->stream->count));
        if (!copy->stream)
            return false;
        memcpy(copy->stream, body->stream, stream_size(body->stream->count));
        for (size_t i = 0; i < body->stream->count; i++)
            atomic_fetch_add(&body->stream->splices[i].source->references, 1);
    }
    return sy_buffer_append(&copy->bytes, body->bytes.bytes, body->bytes.length);
}

void sy_body_free(struct sy_body *body)
{
    for (size_t i = 0; i < source_count(body); i++)
        sy_source_release(body->stream->splices[i].source);
    free(body->stream);
    sy_buffer_free(&body->bytes);
    *body = (struct sy_body){0};
}

int64_t sy_body_length(const struct sy_body *body)
{
    int64_t length = (int64_t)body->bytes.length;
    for (size_t i = 0; i < source_count(body); i++) {
        if (body->stream->splices[i].source->length < 0)
            return -1;
        length = sy_add(length, body->stream->splices[i].source->length);
    }
    return length;
}

static ptrdiff_t read_part(const struct sy_body *body, const struct sy_body_cursor *cursor,
                           void *buffer, size_t size, steady_error **error)
{
    const size_t index = cursor->part / 2;
    if (cursor->part % 2 == 1)
        return sy_source_read(body->stream->splices[index].source, cursor->part_offset, buffer,
                              size, error);
    const size_t start =
        (index > 0 ? body->stream->splices[index - 1].at : 0) + (size_t)cursor->part_offset;
    const size_t end =
        index < source_count(body) ? body->stream->splices[index].at : body->bytes.length;
    const size_t count = end - start < size ? end - start : size;
    memcpy(buffer, sy_buffer_text(&body->bytes) + start, count);
    return (ptrdiff_t)count;
}

ptrdiff_t sy_body_read(const struct sy_body *body, struct sy_body_cursor *cursor, void *buffer,
                       size_t size, steady_error **error)
{
    while (size > 0 && cursor->part <= 2 * source_count(body)) {
        const ptrdiff_t count = read_part(body, cursor, buffer, size, error);
        if (count > 0) {
            cursor->part_offset += count;
            cursor->offset += count;
        }
        if (count != 0)
            return count;
        cursor->part++;
        cursor->part_offset = 0;
    }
    return 0;
}

bool sy_body_rewind(const struct sy_body *body, struct sy_body_cursor *cursor)
{
    for (size_t i = 0; i < source_count(body); i++)
        if (!sy_source_rewind(body->stream->splices[i].source))
            return false;
    *cursor = (struct sy_body_cursor){0};
    return true;
}
