#include "os/replacement.h"

#include "base/text.h"
#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FD_PATH_SIZE = 32,
    PERMISSIONS = 0777 /* without the set-id bits, as after any write */
};

static const char *fd_path(char path[FD_PATH_SIZE], int fd)
{
    (void)snprintf(path, FD_PATH_SIZE, "/proc/self/fd/%d", fd);
    return path;
}

static bool draw_name(struct sy_replacement *replacement)
{
    uint64_t random = 0;
    return sy_os_random(&random, sizeof random) &&
           snprintf(replacement->temporary_name, sizeof replacement->temporary_name,
                    ".steady-%016" PRIx64, random) > 0;
}

/* A file without a name vanishes if the process is killed. Some file systems have none. */
static bool create(struct sy_replacement *replacement, mode_t mode)
{
    char path[FD_PATH_SIZE];
    replacement->fd = openat(replacement->folder_fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (replacement->fd >= 0 && access(fd_path(path, replacement->fd), F_OK) == 0)
        return true;
    if (replacement->fd >= 0)
        close(replacement->fd);
    replacement->fd = draw_name(replacement)
                          ? openat(replacement->folder_fd, replacement->temporary_name,
                                   O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode)
                          : -1;
    return replacement->fd >= 0;
}

bool sy_replacement_open(struct sy_replacement *replacement, const char *path)
{
    const char *name = basename(path);
    char folder[PATH_MAX] = ".";
    if (name > path)
        sy_copy_text(folder, sizeof folder, path, (size_t)(name - path));
    if (!*name || strlen(name) > NAME_MAX) {
        errno = *name ? ENAMETOOLONG : ENOENT;
        return false;
    }
    stpcpy(replacement->name, name);
    replacement->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (replacement->folder_fd < 0)
        return false;
    /* Renaming would get past a read-only file's mode, which its owner set to protect it. */
    if (faccessat(replacement->folder_fd, name, W_OK, AT_EACCESS) == 0)
        return create(replacement, 0600);
    return errno == ENOENT && create(replacement, 0666);
}

/* The space is reserved first, so that a full disk leaves the old contents whole. */
static bool copy_contents(int from_fd, int to_fd)
{
    const off_t size = lseek(from_fd, 0, SEEK_END);
    if (size > 0 && fallocate(to_fd, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP)
        return false;
    for (off_t done = 0; done < size;)
        if (TEMP_FAILURE_RETRY(sendfile(to_fd, from_fd, &done, (size_t)(size - done))) <= 0)
            return false;
    return ftruncate(to_fd, size) == 0;
}

static bool overwrite(const struct sy_replacement *replacement)
{
    const int fd = openat(replacement->folder_fd, replacement->name,
                          O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool copied = copy_contents(replacement->fd, fd);
    return close(fd) == 0 && copied;
}

static bool rename_over(struct sy_replacement *replacement)
{
    char path[FD_PATH_SIZE];
    const int folder_fd = replacement->folder_fd;
    char *name = replacement->temporary_name;
    /* A network file system may report a failed write only when a descriptor is closed. */
    const int probe_fd = fcntl(replacement->fd, F_DUPFD_CLOEXEC, 0);
    if (probe_fd >= 0 && close(probe_fd) != 0)
        return false;
    if (!*name && (!draw_name(replacement) || linkat(AT_FDCWD, fd_path(path, replacement->fd),
                                                     folder_fd, name, AT_SYMLINK_FOLLOW) != 0))
        return false;
    if (renameat(folder_fd, name, folder_fd, replacement->name) != 0)
        return false;
    *name = '\0';
    return true;
}

/* A rename is atomic, but would cut hard links, lose an owner that we cannot give, and fail on a
 * mount point. Those files are overwritten, now that all of the contents are at hand. */
bool sy_replacement_commit(struct sy_replacement *replacement)
{
    struct stat old;
    if (fstatat(replacement->folder_fd, replacement->name, &old, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(old.st_mode))
        return rename_over(replacement);
    if (old.st_nlink > 1 || fchown(replacement->fd, old.st_uid, old.st_gid) != 0 ||
        fchmod(replacement->fd, old.st_mode & PERMISSIONS) != 0)
        return overwrite(replacement);
    return rename_over(replacement) || (errno == EBUSY && overwrite(replacement));
}

void sy_replacement_close(struct sy_replacement *replacement)
{
    if (replacement->fd >= 0) {
        if (replacement->temporary_name[0])
            unlinkat(replacement->folder_fd, replacement->temporary_name, 0);
        close(replacement->fd);
    }
    if (replacement->folder_fd >= 0)
        close(replacement->folder_fd);
}
