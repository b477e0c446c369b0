#include "content/source.h"

#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <steady/stream.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct sy_source *new_source(const char *name, int64_t length, steady_error **error)
{
    const size_t name_size = strlen(name) + 1;
    struct sy_source *source = calloc(1, sizeof *source + name_size);
    if (!source) {
        sy_fail_no_memory(error);
        return NULL;
    }
    atomic_init(&source->references, 1);
    source->length = length;
    memcpy(source->name, name, name_size);
    return source;
}

static bool inspect_file(int fd, const char *name, struct stat *status, steady_error **error)
{
    if (fd < 0 || fstat(fd, status) != 0)
        return sy_fail_errno(error, STEADY_FAULT_INVALID, errno, "cannot read upload %s", name);
    if (!S_ISREG(status->st_mode))
        return sy_fail(error, STEADY_FAULT_INVALID, "upload %s is %s", name,
                       S_ISDIR(status->st_mode) ? "a directory" : "not a regular file");
    /* Files that the kernel makes up claim to be empty, and would be sent so. */
    char beyond = 0;
    const ssize_t count = pread(fd, &beyond, 1, status->st_size);
    if (count < 0)
        return sy_fail_errno(error, STEADY_FAULT_INVALID, errno, "cannot read upload %s", name);
    return count == 0 || sy_fail(error, STEADY_FAULT_INVALID,
                                 "upload %s is longer than its size says; send a copy of it", name);
}

struct sy_source *sy_source_of_file(int fd, const char *name, steady_error **error)
{
    struct stat status = {0};
    struct sy_source *source =
        inspect_file(fd, name, &status, error) ? new_source(name, status.st_size, error) : NULL;
    if (source) {
        source->fd = fd;
        source->modified = status.st_mtim;
    } else if (fd >= 0) {
        close(fd);
    }
    return source;
}

struct sy_source *sy_source_of_reader(int64_t length, steady_read_fn *read,
                                      steady_rewind_fn *rewind, void *user, steady_error **error)
{
    struct sy_source *source = new_source("", sy_max(length, -1), error);
    if (source) {
        source->read = read;
        source->rewind = rewind;
        source->user = user;
    }
    return source;
}

void sy_source_release(struct sy_source *source)
{
    if (source && atomic_fetch_sub_explicit(&source->references, 1, memory_order_acq_rel) == 1) {
        if (!source->read)
            close(source->fd);
        free(source);
    }
}

/* Not by ctime, which also moves when the file is renamed or deleted with its bytes intact. */
static bool is_unchanged(const struct sy_source *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 && status.st_size == file->length &&
           status.st_mtim.tv_sec == file->modified.tv_sec &&
           status.st_mtim.tv_nsec == file->modified.tv_nsec;
}

static bool read_file(const struct sy_source *file, int64_t offset, void *buffer, size_t *size,
                      steady_error **error)
{
    ssize_t count = 0;
    do
        count = pread(file->fd, buffer, *size, offset);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return sy_fail_errno(error, STEADY_FAULT_LOCAL, errno, "cannot read upload %s", file->name);
    *size = (size_t)count;
    const bool is_at_edge = offset == 0 || offset + count == file->length;
    return (count > 0 && (!is_at_edge || is_unchanged(file))) ||
           sy_fail(error, STEADY_FAULT_LOCAL, "upload %s changed after it was opened", file->name);
}

static bool check_end(struct sy_source *reader, steady_error **error)
{
    char beyond = 0;
    const ptrdiff_t count = reader->read(&beyond, 1, reader->user);
    return count == 0 || count == STEADY_READ_PAUSE ||
           sy_fail(error, STEADY_FAULT_LOCAL,
                   "the body's reader did not end after its stated %" PRId64 " bytes",
                   reader->length);
}

static ptrdiff_t read_callback(struct sy_source *reader, int64_t offset, void *buffer, size_t size,
                               steady_error **error)
{
    if (offset == 0 && !sy_source_rewind(reader)) {
        sy_fail(error, STEADY_FAULT_LOCAL, "the body's reader cannot be rewound");
        return -1;
    }
    const ptrdiff_t count = size > 0 ? reader->read(buffer, size, reader->user) : 0;
    if (count == STEADY_READ_PAUSE)
        return count;
    reader->was_read = true;
    if (count < 0 || (size_t)count > size)
        sy_fail(error, STEADY_FAULT_LOCAL, "the body's reader failed");
    else if (count == 0 && reader->length > 0)
        sy_fail(error, STEADY_FAULT_LOCAL,
                "the body's reader ended after %" PRId64 " of its %" PRId64 " bytes", offset,
                reader->length);
    /* Asked before the last bytes leave, so that the server never takes a part for the whole. */
    else if (offset + count != reader->length || check_end(reader, error))
        return count;
    return -1;
}

ptrdiff_t sy_source_read(struct sy_source *source, int64_t offset, void *buffer, size_t size,
                         steady_error **error)
{
    if (source->length >= 0 && (uint64_t)(source->length - offset) < size)
        size = (size_t)(source->length - offset);
    if (size == 0 && (offset > 0 || !source->read))
        return 0;
    if (source->read)
        return read_callback(source, offset, buffer, size, error);
    return read_file(source, offset, buffer, &size, error) ? (ptrdiff_t)size : -1;
}

bool sy_source_rewind(struct sy_source *source)
{
    if (!source->read)
        return is_unchanged(source);
    if (source->was_read && source->rewind && source->rewind(source->user))
        source->was_read = false;
    return !source->was_read;
}
