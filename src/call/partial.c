#include "partial.h"

#include "../say.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The names can be foreseen, so in a shared folder someone else may have put something there. */
static int open_own(const char *path, int flags)
{
    const int fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
                   status.st_uid == geteuid()))
        return fd;
    close(fd);
    errno = EPERM;
    return -1;
}

static bool read_version(struct partial *partial)
{
    const int fd = open_own(partial->version_path, O_RDONLY);
    if (fd < 0)
        return false;
    const ssize_t length = read(fd, partial->version, sizeof partial->version - 1);
    close(fd);
    return length > 0;
}

/* The old bytes are gone from the disk before a new version can be taken for theirs. */
static bool write_version(struct partial *partial)
{
    const int fd =
        fsync(partial->fd) == 0 ? open_own(partial->version_path, O_WRONLY | O_CREAT | O_EXCL) : -1;
    partial->is_resumable = fd >= 0 && write_all(fd, partial->version, strlen(partial->version));
    if (!partial->is_resumable)
        complain_errno("cannot write %s", partial->version_path);
    if (fd >= 0)
        close(fd);
    return partial->is_resumable;
}

bool partial_open(struct partial *partial, struct arguments *arguments, const char *path,
                  steady_request *request)
{
    partial->path = keep_text(arguments, path, ".", "steady-part");
    partial->version_path = keep_text(arguments, path, ".", "steady-version");
    if (!partial->path || !partial->version_path)
        return false;
    partial->fd = open_own(partial->path, O_RDWR | O_CREAT | O_APPEND);
    if (partial->fd < 0)
        return complain_errno("cannot write %s", partial->path);
    /* The run that held the lock may have made this very file its output since we opened it. */
    struct stat opened;
    struct stat named;
    if ((flock(partial->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        fstat(partial->fd, &opened) != 0 || stat(partial->path, &named) != 0 ||
        opened.st_ino != named.st_ino) {
        close(partial->fd);
        return complain("another run is downloading to %s", path);
    }
    partial->is_open = true;
    partial->is_resumable = opened.st_size > 0 && read_version(partial);
    if (!partial->is_resumable)
        return partial_discard(partial);
    partial->length = partial->kept_bytes = opened.st_size;
    steady_request_set_resume(request, partial->length, partial->version);
    return true;
}

void partial_note_head(struct partial *partial, const steady_head *head)
{
    if (steady_head_version(head, partial->version, VERSION_SIZE) >= VERSION_SIZE)
        partial->version[0] = '\0';
}

bool partial_append(struct partial *partial, const void *bytes, size_t length)
{
    if (partial->length == 0 && partial->version[0] && !write_version(partial))
        return false;
    partial->length += (int64_t)length;
    return write_all(partial->fd, bytes, length) ||
           complain_errno("cannot write %s", partial->path);
}

bool partial_discard(struct partial *partial)
{
    partial->length = partial->kept_bytes = 0;
    partial->is_resumable = false;
    return ((unlink(partial->version_path) == 0 || errno == ENOENT) &&
            ftruncate(partial->fd, 0) == 0) ||
           complain_errno("cannot start %s again", partial->path);
}

bool partial_finish(struct partial *partial, struct output *output)
{
    unlink(partial->version_path);
    partial->is_resumable = false;
    if (!output_take_file(output, partial->path, partial->fd))
        return false;
    partial->path = NULL;
    return true;
}

void partial_close(struct partial *partial)
{
    if (!partial->is_open)
        return;
    if (partial->path && !partial->is_resumable)
        unlink(partial->path);
    close(partial->fd);
}
