/* A file or callback that supplies a stretch of a body. Counted, and shared between calls. */
#ifndef SY_CONTENT_SOURCE_H
#define SY_CONTENT_SOURCE_H

#include <stdatomic.h>
#include <steady/body.h>
#include <time.h>

struct sy_source {
    atomic_uint references;
    int64_t length; /* -1 if unknown */

    steady_read_fn *read; /* NULL for a file */
    steady_rewind_fn *rewind;
    void *user;
    bool was_read; /* the callback, since its last rewind */

    int fd;
    struct timespec modified;
    char name[];
};

/* NULL with *error set. The first takes over fd, also if it fails; -1 reports errno. */
struct sy_source *sy_source_of_file(int fd, const char *name, steady_error **error);
struct sy_source *sy_source_of_reader(int64_t length, steady_read_fn *read,
                                      steady_rewind_fn *rewind, void *user, steady_error **error);

void sy_source_release(struct sy_source *source);

/* As sy_body_read and sy_body_rewind. */
ptrdiff_t sy_source_read(struct sy_source *source, int64_t offset, void *buffer, size_t size,
                         steady_error **error);
bool sy_source_rewind(struct sy_source *source);

#endif
