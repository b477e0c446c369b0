#include "group/file.h"

#include "base/error.h"
#include "base/text.h"
#include "group/version1.h"
#include "os/clock.h"
#include "os/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    JOIN_TRIES = 5000,
    JOIN_PAUSE_NS = 1000000
};

/* Record locks, which the kernel drops with their process, say who is there. Every member shares
 * one on the first byte, and marks are bytes far past the end. */
#define MEMBERS_BYTE 0
#define UPGRADE_BYTE 1
#define MARK_MASK ((UINT64_C(1) << (8 * sizeof(off_t) - 2)) - 1)

/* A file that began in format 1 keeps those bytes for members that still have them mapped. Its
 * label then gives a larger size, and the layout starts at this offset, which suits any page size.
 */
#define UPGRADED_OFFSET ((sy_version1_size | UINT32_C(0xFFFF)) + 1)

static const struct sy_file_label our_label = {
    .magic = "libsteady group",
    .version = 2,
    .size = sizeof(struct sy_file_layout),
    .mutex_size = sizeof(pthread_mutex_t),
};

struct opening {
    struct sy_file *file;
    const char *path;
    bool create;
    bool alone;      /* no other member has the file open, or can until we say so */
    bool is_old;     /* of format 1, and ours to upgrade */
    uint32_t offset; /* of the layout */
    steady_error **error;
};

static bool refuse(const struct opening *opening, const char *reason)
{
    sy_fail(opening->error, STEADY_FAULT_INVALID, "cannot use %s as a group: %s", opening->path,
            reason);
    return false;
}

static bool fail(const struct opening *opening, int os_error)
{
    sy_fail_errno(opening->error, STEADY_FAULT_LOCAL, os_error, "cannot use %s as a group",
                  opening->path);
    return false;
}

static bool open_regular(struct opening *opening)
{
    const int flags = O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (opening->create ? O_CREAT : 0);
    struct stat facts;
    opening->file->fd = open(opening->path, flags, S_IRUSR | S_IWUSR);
    if (opening->file->fd < 0 || fstat(opening->file->fd, &facts) != 0)
        return fail(opening, errno);
    if (!S_ISREG(facts.st_mode))
        return refuse(opening, "it is not a regular file");
    if (facts.st_uid != geteuid() && (facts.st_mode & S_IWOTH))
        return refuse(opening, "it belongs to another user, and anyone can write to it");
    return true;
}

/* Shares the members' byte unless it can have it alone. Members read the label one at a time,
 * so that only one upgrades the file. */
static bool join(struct opening *opening)
{
    const int fd = opening->file->fd;
    for (int tries = 0; tries < JOIN_TRIES; tries++) {
        if (sy_lock_byte(fd, F_WRLCK, UPGRADE_BYTE)) {
            opening->alone = sy_lock_byte(fd, F_WRLCK, MEMBERS_BYTE);
            if (opening->alone || sy_lock_byte(fd, F_RDLCK, MEMBERS_BYTE))
                return true;
        }
        if (errno != EAGAIN && errno != EACCES)
            return fail(opening, errno);
        nanosleep(&(struct timespec){.tv_nsec = JOIN_PAUSE_NS}, NULL);
    }
    return refuse(opening, "another process keeps it locked");
}

/* The label goes first, so whoever comes after a crash knows the file and finishes the job. Its
 * blocks are reserved because a full disk under a mapping is a signal, not an error. */
static bool build(const struct opening *opening)
{
    const int fd = opening->file->fd;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        limit.rlim_cur < (rlim_t)opening->offset + our_label.size)
        return fail(opening, EFBIG);
    if (pwrite(fd, &our_label, sizeof our_label, opening->offset) < 0 || fdatasync(fd) != 0)
        return fail(opening, errno);
    const int status = posix_fallocate(fd, opening->offset, our_label.size);
    if (status != 0)
        return fail(opening, status);
    return fdatasync(fd) == 0 || fail(opening, errno);
}

static bool has_format(const struct sy_file_label *label, uint32_t version, uint32_t size)
{
    return label->version == version && label->size == size &&
           label->mutex_size == our_label.mutex_size;
}

static bool check_label(struct opening *opening)
{
    static const char truncated[] = "it is truncated; remove it to start afresh";
    struct sy_file_label label = {0};
    struct stat facts;
    const ssize_t length = pread(opening->file->fd, &label, sizeof label, 0);
    if (length < 0 || fstat(opening->file->fd, &facts) != 0)
        return fail(opening, errno);
    if (length == 0)
        return opening->create && opening->alone ? build(opening) : refuse(opening, "it is empty");
    if (memcmp(label.magic, our_label.magic, sizeof label.magic) != 0)
        return refuse(opening, "it is not a group file");
    if (label.version > our_label.version)
        return refuse(opening, "its format is newer than this version of libsteady");
    if (length < (ssize_t)sizeof label)
        return refuse(opening, truncated);
    const bool is_old = has_format(&label, 1, sy_version1_size);
    const bool was_old = has_format(&label, our_label.version, UPGRADED_OFFSET + our_label.size);
    if (!is_old && !was_old && !has_format(&label, our_label.version, our_label.size))
        return refuse(opening, "it is damaged, or from another kind of machine");
    if (!label.is_built && opening->alone)
        return build(opening);
    if (facts.st_size < (off_t)label.size)
        return refuse(opening, truncated);
    opening->is_old = is_old;
    opening->offset = is_old || was_old ? UPGRADED_OFFSET : 0;
    return is_old ? build(opening)
                  : sy_lock_byte(opening->file->fd, F_UNLCK, UPGRADE_BYTE) || fail(opening, errno);
}

static void place_table(struct sy_file *file, enum sy_table_id id, sy_tag *tags, void *rows)
{
    struct sy_table *table = &file->tables[id];
    *table = sy_table_of(id, &file->map->uses[id]);
    table->tags = tags;
    table->rows = rows;
    table->capacity = table->limit + 1;
}

static bool map(const struct opening *opening)
{
    struct sy_file *file = opening->file;
    void *memory = mmap(NULL, sizeof *file->map, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd,
                        opening->offset);
    if (memory == MAP_FAILED)
        return fail(opening, errno);
    /* Most groups use a few pages, and reading ahead would fill memory with the empty ones. */
    (void)posix_madvise(memory, sizeof *file->map, POSIX_MADV_RANDOM);
    file->map = memory;
    place_table(file, SY_GUARDS, file->map->guard_tags, file->map->guards);
    place_table(file, SY_SERVICES, file->map->service_tags, file->map->services);
    file->lock.mutex = &file->map->mutex;
    return (sy_os_random(&file->mark_base, sizeof file->mark_base) &&
            (!opening->is_old || sy_version1_import(file, opening->alone))) ||
           fail(opening, errno);
}

static struct sy_boot this_boot(void)
{
    struct sy_boot boot = {.seen_at_us = sy_clock_monotonic_us()};
    sy_boot_id(boot.id);
    if (*boot.id)
        boot.id[strlen(boot.id)] = '\n'; /* as files hold it */
    boot.checksum = sy_hash_text((uint64_t)boot.seen_at_us, boot.id);
    return boot;
}

static void start_afresh(struct sy_file_layout *stored, const struct sy_boot *boot)
{
    stored->label.is_built = false;
    atomic_signal_fence(memory_order_seq_cst);
    memset(stored->uses, 0, sizeof stored->uses);
    stored->undo.is_pending = false;
    stored->boot = *boot;
    atomic_signal_fence(memory_order_seq_cst);
    stored->label.is_built = true;
}

/* After a reboot the stored times mean nothing, and a power cut may have saved only some pages. */
static bool check_content(const struct opening *opening)
{
    static const char damaged[] = "it is damaged; remove it to start afresh";
    const struct sy_boot now = this_boot();
    const struct sy_boot then = opening->file->map->boot;
    if (opening->file->map->label.is_built) {
        if (then.id[sizeof then.id - 1] != '\0' ||
            then.checksum != sy_hash_text((uint64_t)then.seen_at_us, then.id))
            return refuse(opening, damaged);
        if (*now.id && *then.id ? strcmp(now.id, then.id) == 0 : now.seen_at_us >= then.seen_at_us)
            return sy_file_is_whole(opening->file, opening->alone || opening->is_old) ||
                   refuse(opening, damaged);
    }
    if (!opening->alone)
        return refuse(opening, "it is damaged, or in use on another machine");
    start_afresh(opening->file->map, &now);
    return true;
}

/* With nobody else there, a mutex that looks held is a copy's or a leftover. An upgrade takes
 * effect with the one write of the label, so one that was cut short is simply made again. */
static bool admit_others(const struct opening *opening)
{
    const int fd = opening->file->fd;
    struct sy_file_label label = opening->file->map->label;
    label.size += opening->offset;
    if ((opening->alone || opening->is_old) && !sy_process_lock_reset(&opening->file->lock))
        return fail(opening, ENOTSUP);
    if (opening->is_old && (fdatasync(fd) != 0 || pwrite(fd, &label, sizeof label, 0) < 0))
        return fail(opening, errno);
    return (sy_lock_byte(fd, F_RDLCK, MEMBERS_BYTE) && sy_lock_byte(fd, F_UNLCK, UPGRADE_BYTE)) ||
           fail(opening, errno);
}

struct sy_file *sy_file_open(const char *path, bool create, steady_error **error)
{
    struct opening opening = {
        .file = calloc(1, sizeof *opening.file), .path = path, .create = create, .error = error};
    if (!opening.file) {
        sy_fail_no_memory(error);
        return NULL;
    }
    if (open_regular(&opening) && join(&opening) && check_label(&opening) && map(&opening) &&
        check_content(&opening) && admit_others(&opening))
        return opening.file;
    if (opening.is_old && ftruncate(opening.file->fd, sy_version1_size) != 0)
        errno = 0; /* the bytes past its end do a file of format 1 no harm */
    sy_file_close(opening.file);
    return NULL;
}

void sy_file_close(struct sy_file *file)
{
    if (!file)
        return;
    if (file->map)
        munmap(file->map, sizeof *file->map);
    if (file->fd >= 0)
        close(file->fd);
    free(file);
}

/* Unlike a process id, a lock is not fooled by zombies, reuse or containers. This is the kind that
 * a forked child does not inherit. */
uint64_t sy_file_mark(const struct sy_file *file)
{
    const uint64_t mark = ((file->mark_base + (uint64_t)getpid()) & MARK_MASK) + UPGRADE_BYTE + 1;
    const struct flock range = {
        .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = (off_t)mark, .l_len = 1};
    return fcntl(file->fd, F_SETLK, &range) == 0 ? mark : 0;
}

bool sy_file_mark_is_alive(const struct sy_file *file, uint64_t mark)
{
    return sy_byte_is_locked(file->fd, mark);
}
