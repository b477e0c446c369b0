#include "output.h"

#include "command.h"
#include "say.h"
#include "signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool write_all(int fd, const void *bytes, size_t length)
{
    const char *rest = bytes;
    const int signals_before = signals_caught();
    while (length > 0) {
        const ssize_t written = write(fd, rest, length);
        if (written < 0 && (errno != EAGAIN || poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) < 0))
            return false;
        if (written > 0) {
            rest += written;
            length -= (size_t)written;
        }
        if (length > 0 && signals_caught() != signals_before) {
            errno = EINTR;
            return false;
        }
    }
    return true;
}

double monotonic_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The descriptor's mode is shared with others, so it is given only what poll promises room for. */
static bool write_by(double ends_s, int fd, const char *bytes, size_t length)
{
    if (ends_s == 0)
        return write_all(fd, bytes, length);
    for (size_t piece = 0; length > 0; bytes += piece, length -= piece) {
        const double left_ms = fmin(fmax((ends_s - monotonic_s()) * 1000, 0), INT_MAX);
        piece = length < PIPE_BUF ? length : PIPE_BUF;
        errno = ETIME;
        if (poll(&(struct pollfd){fd, POLLOUT, 0}, 1, (int)left_ms) <= 0 ||
            !write_all(fd, bytes, piece))
            return false;
    }
    return true;
}

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool names_descriptor(const char *path, int fd)
{
    struct stat named;
    struct stat opened;
    return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && is_same_inode(&named, &opened) &&
           (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || names_descriptor(path, STDOUT_FILENO);
}

static bool stat_folder(const char *path, struct stat *status)
{
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path);
    return stat(folder, status) == 0;
}

bool is_same_file(const char *a, const char *b)
{
    if (!a || !b || is_standard_output(a) || names_descriptor(a, STDERR_FILENO))
        return false;
    struct stat first;
    struct stat second;
    const bool are_comparable = stat(a, &first) == 0
                                    ? S_ISREG(first.st_mode) && stat(b, &second) == 0
                                    : strcmp(basename(a), basename(b)) == 0 &&
                                          stat_folder(a, &first) && stat_folder(b, &second);
    return are_comparable && is_same_inode(&first, &second);
}

/* Returns its descriptor and its name, for the caller to free(), or -1 and NULL. */
static int create_beside(const char *target, char **name)
{
    const char *slash = strrchr(target, '/');
    if (asprintf(name, "%.*s.steady-XXXXXX", slash ? (int)(slash + 1 - target) : 0, target) < 0) {
        *name = NULL;
        return -1;
    }
    return mkostemp(*name, O_CLOEXEC);
}

/* The trial file is unlinked at once, so that a killed run leaves nothing behind. Its descriptor is
 * kept, so that one is free when it counts. */
static bool try_creating(struct output *output)
{
    char *name = NULL;
    output->fd = create_beside(output->target, &name);
    if (output->fd >= 0)
        unlink(name);
    free(name);
    return output->fd >= 0;
}

/* Sets the target if a rename would do: it must not break a link or change the file's owner. */
static void plan_replacement(struct output *output)
{
    struct stat status;
    if (stat(output->path, &status) == 0) {
        if (S_ISREG(status.st_mode) && status.st_nlink == 1 && status.st_uid == geteuid() &&
            access(output->path, W_OK) == 0)
            output->target = realpath(output->path, NULL);
        output->permissions = status.st_mode & ACCESSPERMS;
    } else if (errno == ENOENT && *output->path && lstat(output->path, &status) != 0) {
        const mode_t mask = umask(0);
        umask(mask);
        output->permissions = DEFFILEMODE & ~mask;
        output->target = strdup(output->path);
    }
    if (output->target && !try_creating(output)) {
        free(output->target);
        output->target = NULL;
    }
}

bool output_open(struct output *output, const char *path, enum output_mode mode)
{
    *output = (struct output){.path = path, .fd = -1};
    if (!path)
        return true;
    const bool is_stdout = is_standard_output(path);
    if (is_stdout || names_descriptor(path, STDERR_FILENO)) {
        output->fd = fcntl(is_stdout ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    } else {
        if (mode == OUTPUT_REPLACE)
            plan_replacement(output);
        if (output->target)
            return true;
        output->fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, DEFFILEMODE);
        output->truncates = mode == OUTPUT_REPLACE;
    }
    return output->fd >= 0 || complain_errno("cannot write %s", path);
}

static bool copy_file(int from_fd, int to_fd)
{
    char piece[64 * 1024];
    ssize_t length = 0;
    for (off_t at = 0; (length = pread(from_fd, piece, sizeof piece, at)) > 0; at += length)
        if (!write_all(to_fd, piece, (size_t)length))
            return false;
    return length == 0;
}

static bool write_parts(double ends_s, int fd, const struct output_parts *parts)
{
    return (!parts->head || write_by(ends_s, fd, parts->head, strlen(parts->head))) &&
           write_by(ends_s, fd, parts->bytes, parts->length) &&
           (parts->fd < 0 || copy_file(parts->fd, fd));
}

static bool replace(struct output *output, const struct output_parts *parts)
{
    if (output->fd >= 0)
        close(output->fd);
    output->fd = -1;
    char *name = NULL;
    const int fd = create_beside(output->target, &name);
    bool is_done = fd >= 0 && write_parts(0, fd, parts);
    if (fd >= 0) {
        (void)fchmod(fd, output->permissions); /* some file systems have no modes */
        is_done = close(fd) == 0 && is_done && rename(name, output->target) == 0;
    }
    if (!is_done)
        complain_errno("cannot write %s", output->path);
    if (!is_done && fd >= 0)
        unlink(name);
    free(name);
    return is_done;
}

bool output_write_parts(struct output *output, const struct output_parts *parts)
{
    if (!output->path)
        return true;
    if (output->target)
        return replace(output, parts);
    /* EINVAL means a device or a pipe, which has nothing to cut. */
    const bool is_ready = !output->truncates || ftruncate(output->fd, 0) == 0 || errno == EINVAL;
    if (is_ready && write_parts(output->ends_s, output->fd, parts))
        return true;
    const char *name = strcmp(output->path, "-") == 0 ? "standard output" : output->path;
    return errno == ETIME
               ? complain("%s was not read before the deadline; -m allows more time", name)
               : complain_errno("cannot write %s", name);
}

bool output_write(struct output *output, const void *bytes, size_t length)
{
    return output_write_parts(output, &(struct output_parts){NULL, bytes, length, -1});
}

bool output_take_file(struct output *output, const char *path, int fd)
{
    if (output->target && fchmod(fd, output->permissions) == 0 && rename(path, output->target) == 0)
        return true;
    if (!output_write_parts(output, &(struct output_parts){.fd = fd}))
        return false;
    unlink(path);
    return true;
}

void output_close(struct output *output)
{
    if (output->path && output->fd >= 0)
        close(output->fd);
    free(output->target);
    *output = (struct output){0};
}

int finish_printing(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCEEDED;
    if (errno != EPIPE)
        complain_errno("cannot write standard output");
    return EXIT_FAILED;
}
