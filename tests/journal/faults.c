#include "faults.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

struct faults faults;

static bool is_due(atomic_int *countdown)
{
    return *countdown > 0 && --*countdown == 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t offset)
{
    faults.writes++;
    if (faults.is_full) {
        errno = ENOSPC;
        return -1;
    }
    const bool kills = is_due(&faults.calls_until_kill);
    faults.is_full = is_due(&faults.writes_until_full);
    const union {
        const void *constant;
        void *plain;
    } base = {bytes};
    /* The kernel writes whole pages even as it kills, so only the log's frames can tear. */
    const bool tears = (kills || faults.is_full) && offset % 4096 != 0;
    const struct iovec part = {base.plain, tears ? (length + 1) / 2 : length};
    const ssize_t written = pwritev(fd, &part, 1, offset);
    if (kills)
        (void)raise(SIGKILL);
    return written;
}

static void keep_copy(int fd)
{
    char link[64];
    char path[PATH_MAX] = "";
    char partial[PATH_MAX + 16];
    char synced[PATH_MAX + 16];
    struct stat status;
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        readlink(link, path, sizeof path - 1) < 0)
        return;
    (void)snprintf(partial, sizeof partial, "%s.partial", path);
    (void)snprintf(synced, sizeof synced, "%s.synced", path);
    const int copy = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    off_t offset = 0;
    if (sendfile(copy, fd, &offset, (size_t)status.st_size) != status.st_size ||
        rename(partial, synced) != 0)
        abort();
    close(copy);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fdatasync(int fd)
{
    while (atomic_load(&faults.stalls_syncs)) {
        faults.is_stalled = true;
        usleep(200);
    }
    if (is_due(&faults.calls_until_kill))
        (void)raise(SIGKILL);
    if (is_due(&faults.syncs_until_error)) {
        errno = EIO;
        return -1;
    }
    if (faults.keeps_synced)
        keep_copy(fd);
    faults.syncs++;
    return 0;
}

int fsync(int fd)
{
    return fdatasync(fd);
}
