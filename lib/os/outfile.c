#include "os/outfile.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "os/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    NAP_MS = 20,
    FLUSH_BYTES = 128 * 1024
};

struct sy_outfile {
    int stream_fd;  /* a device or pipe, or -1 */
    bool may_block; /* its mode is shared with others, so it cannot be made non-blocking */
    struct sy_replacement replacement;
    struct sy_buffer pending; /* for the replacement, which is written in large pieces */
    sy_patience_fn *may_wait;
    void *user;
    char path[];
};

/* The descriptor that a link such as /proc/self/fd/1 stands for, or -1. */
static int own_descriptor(const char *link)
{
    const char *name = basename(link);
    char folder[PATH_MAX];
    sy_copy_text(folder, sizeof folder, link, (size_t)(name - link));
    int64_t fd = 0;
    struct stat found;
    struct stat own;
    const bool is_own = sy_read_integer(&name, &fd) && stat(folder, &found) == 0 &&
                        stat("/proc/self/fd", &own) == 0 && found.st_dev == own.st_dev &&
                        found.st_ino == own.st_ino;
    return is_own ? (int)fd : -1;
}

/* Follows links by hand, since the last may point at a file that is yet to be made. */
static bool follow_links(char path[PATH_MAX], int *own_fd)
{
    for (int hops = 0; hops < MAX_LINKS; hops++) {
        char target[PATH_MAX];
        const ssize_t length = readlink(path, target, sizeof target);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT;
        *own_fd = own_descriptor(path);
        if (*own_fd >= 0)
            return true;
        const size_t kept = target[0] == '/' ? 0 : (size_t)(basename(path) - path);
        if (kept + sy_copy_text(path + kept, PATH_MAX - kept, target, (size_t)length) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
    }
    errno = ELOOP;
    return false;
}

/* Waits a little, for room in fd unless it is -1. False with errno set if time is up. */
static bool nap(const struct sy_outfile *file, int fd)
{
    if (!file->may_wait(file->user)) {
        errno = ETIME;
        return false;
    }
    poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, NAP_MS);
    return true;
}

static int open_without_blocking(const struct sy_outfile *file)
{
    return open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

/* Whatever /dev/stdout leads to is shared with the parent, so it is written to, in place. A pipe
 * can usually be opened again, which gives it a mode of our own. */
static int share_stream(struct sy_outfile *file, int own_fd, mode_t type)
{
    if ((fcntl(own_fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        errno = EBADF;
        return -1;
    }
    const int fd = S_ISFIFO(type) ? open_without_blocking(file) : -1;
    if (fd >= 0)
        return fd;
    file->may_block = S_ISFIFO(type) || S_ISSOCK(type) || isatty(own_fd);
    return fcntl(own_fd, F_DUPFD_CLOEXEC, 0);
}

static int open_stream(const struct sy_outfile *file, bool is_pipe)
{
    int fd = -1;
    do
        fd = open_without_blocking(file);
    while (fd < 0 && errno == ENXIO && is_pipe && nap(file, -1));
    return fd;
}

static bool fail_to_write(const struct sy_outfile *file, steady_fault fault, int os_error,
                          steady_error **error)
{
    if (os_error == ETIME)
        return sy_fail(error, STEADY_FAULT_LOCAL,
                       "output \"%s\" was not read before the call had to end", file->path);
    return sy_fail_errno(error, fault, os_error, "cannot write output \"%s\"", file->path);
}

static bool open_target(struct sy_outfile *file)
{
    /* The kernel's own walk comes first, so that its rules on whose links to follow apply. */
    struct stat status = {0};
    const bool exists = stat(file->path, &status) == 0;
    char path[PATH_MAX];
    sy_copy_text(path, sizeof path, file->path, strlen(file->path));
    int own_fd = -1;
    if ((!exists && errno != ENOENT) || !follow_links(path, &own_fd))
        return false;
    if (own_fd < 0 && (!exists || S_ISREG(status.st_mode)))
        return sy_replacement_open(&file->replacement, path);
    file->stream_fd = own_fd >= 0 ? share_stream(file, own_fd, status.st_mode)
                                  : open_stream(file, S_ISFIFO(status.st_mode));
    return file->stream_fd >= 0;
}

struct sy_outfile *sy_outfile_open(const char *path, sy_patience_fn *may_wait, void *user,
                                   steady_error **error)
{
    const size_t path_size = strlen(path) + 1;
    struct sy_outfile *file = malloc(sizeof *file + path_size);
    if (!file) {
        sy_fail_no_memory(error);
        return NULL;
    }
    *file = (struct sy_outfile){.stream_fd = -1,
                                .replacement = {.fd = -1, .folder_fd = -1},
                                .may_wait = may_wait,
                                .user = user};
    memcpy(file->path, path, path_size);
    if (open_target(file))
        return file;
    fail_to_write(file, STEADY_FAULT_INVALID, errno, error);
    sy_outfile_close(file);
    return NULL;
}

/* Where a write could block, it offers only what readiness promises room for. */
static ssize_t write_some(const struct sy_outfile *file, int fd, const char *bytes, size_t length)
{
    if (!file->may_block)
        return write(fd, bytes, length);
    if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) > 0)
        return write(fd, bytes, length < PIPE_BUF ? length : PIPE_BUF);
    errno = EAGAIN;
    return -1;
}

static int write_all(const struct sy_outfile *file, const char *bytes, size_t length)
{
    const int fd = file->stream_fd >= 0 ? file->stream_fd : file->replacement.fd;
    while (length > 0) {
        const ssize_t count = write_some(file, fd, bytes, length);
        if (count >= 0) {
            bytes += count;
            length -= (size_t)count;
        } else if ((errno != EAGAIN && errno != EINTR) || !nap(file, fd)) {
            return errno;
        }
    }
    return 0;
}

/* A closed pipe or a file size limit must be an error, not a signal that ends the application. */
static bool write_quietly(const struct sy_outfile *file, const void *bytes, size_t length,
                          steady_error **error)
{
    sigset_t fatal;
    sigset_t usual;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &usual);
    const int os_error = write_all(file, bytes, length);
    if (os_error == EPIPE || os_error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return os_error == 0 || fail_to_write(file, STEADY_FAULT_LOCAL, os_error, error);
}

static bool flush(struct sy_outfile *file, steady_error **error)
{
    const bool written = write_quietly(file, file->pending.bytes, file->pending.length, error);
    sy_buffer_truncate(&file->pending, 0);
    return written;
}

bool sy_outfile_write(struct sy_outfile *file, const void *bytes, size_t length,
                      steady_error **error)
{
    if (file->stream_fd >= 0 || (file->pending.length == 0 && length >= FLUSH_BYTES))
        return write_quietly(file, bytes, length, error);
    if (!sy_buffer_append(&file->pending, bytes, length))
        return sy_fail_no_memory(error);
    return file->pending.length < FLUSH_BYTES || flush(file, error);
}

bool sy_outfile_commit(struct sy_outfile *file, steady_error **error)
{
    return file->stream_fd >= 0 ||
           (flush(file, error) && (sy_replacement_commit(&file->replacement) ||
                                   fail_to_write(file, STEADY_FAULT_LOCAL, errno, error)));
}

bool sy_outfile_restart(struct sy_outfile *file)
{
    sy_buffer_truncate(&file->pending, 0);
    return file->stream_fd < 0 && ftruncate(file->replacement.fd, 0) == 0 &&
           lseek(file->replacement.fd, 0, SEEK_SET) == 0;
}

void sy_outfile_close(struct sy_outfile *file)
{
    if (!file)
        return;
    if (file->stream_fd >= 0)
        close(file->stream_fd);
    sy_replacement_close(&file->replacement);
    sy_buffer_free(&file->pending);
    free(file);
}

void sy_outfile_forget(struct sy_outfile *file)
{
    if (file)
        file->replacement.temporary_name[0] = '\0';
    sy_outfile_close(file);
}
