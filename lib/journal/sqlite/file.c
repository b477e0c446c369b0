#include "journal/sqlite/file.h"

#include "os/lock.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/journal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From SQLite's file format. */
enum {
    HEADER_BYTES = 100,
    PAGES_OFFSET = 28,
    SCHEMA_VERSION_OFFSET = 40,
    VERSION_OFFSET = 60,
    APPLICATION_OFFSET = 68,
    LOG_MAGIC = 0x377f0682, /* the last bit varies */
    SHARED_LOCK_OFFSET = 0x40000002,
    SENDER_LOCK_OFFSET = 0x50000000, /* ours, past all of SQLite's */
};
static const char database_magic[] = "SQLite format 3";

struct sibling {
    char path[PATH_MAX + sizeof "-wal"];
};

static struct sibling sibling(const char *path, const char *suffix)
{
    struct sibling named;
    (void)snprintf(named.path, sizeof named.path, "%s%s", path, suffix);
    return named;
}

static uint32_t word_at(const unsigned char *bytes)
{
    uint32_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return ntohl(word);
}

/* A log that cannot be opened counts as there, and SQLite then reports the reason. */
static bool has_log(const char *path)
{
    const int fd = open(sibling(path, "-wal").path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno == EACCES || errno == EMFILE || errno == ENFILE;
    unsigned char magic[4];
    const bool is_log =
        read(fd, magic, sizeof magic) == sizeof magic && (word_at(magic) & ~1U) == LOG_MAGIC;
    close(fd);
    return is_log;
}

bool sy_journal_file_cannot(const struct sy_journal_file *file, const char *verb, int os_error,
                            steady_error **error)
{
    return sy_fail_errno(error, os_error == ENOMEM ? STEADY_FAULT_NO_MEMORY : STEADY_FAULT_LOCAL,
                         os_error, "cannot %s the journal %s", verb, file->name);
}

static bool cannot(const char *verb, const struct sy_journal_file *file, steady_error **error)
{
    return sy_journal_file_cannot(file, verb, errno, error);
}

static bool stray_log(const struct sy_journal_file *file, steady_error **error)
{
    return sy_fail(error, STEADY_FAULT_INVALID,
                   "the journal %s is missing or empty, but its log %s-wal holds records: "
                   "put the journal back, or delete the log to forget every call",
                   file->name, file->name);
}

static bool foreign(const struct sy_journal_file *file, steady_error **error)
{
    return sy_fail(error, STEADY_FAULT_INVALID,
                   "%s is not a steady journal, or its header is damaged", file->name);
}

static bool in_use(const struct sy_journal_file *file, steady_error **error)
{
    return sy_fail(error, STEADY_FAULT_LOCAL, "the journal %s is in use: another run has locked it",
                   file->name);
}

/* The lock on the whole file cannot be looked at without taking it, so a byte shows it to others.
 */
bool sy_journal_file_lock(const struct sy_journal_file *file, steady_error **error)
{
    if (sy_lock_file(file->lock_fd) && sy_lock_byte(file->lock_fd, F_WRLCK, SENDER_LOCK_OFFSET))
        return true;
    return errno == EWOULDBLOCK ? in_use(file, error) : cannot("lock", file, error);
}

void sy_journal_file_unlock(const struct sy_journal_file *file)
{
    sy_lock_byte(file->lock_fd, F_UNLCK, SENDER_LOCK_OFFSET);
    sy_unlock_file(file->lock_fd);
}

bool sy_journal_file_is_locked_elsewhere(const struct sy_journal_file *file)
{
    return file->lock_fd >= 0 && sy_byte_is_locked(file->lock_fd, SENDER_LOCK_OFFSET);
}

bool sy_journal_file_find(struct sy_journal_file *file, const char *name, unsigned flags,
                          steady_error **error)
{
    *file = (struct sy_journal_file){.name = strdup(name), .lock_fd = -1};
    if (!file->name)
        return sy_fail_no_memory(error);
    struct stat status;
    const bool exists = stat(name, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "%s cannot be a journal: it is not a regular file", name);
    if (!exists && errno == ENOENT && has_log(name))
        return stray_log(file, error);
    if (!(flags & STEADY_JOURNAL_READ_ONLY)) {
        const int create = flags & STEADY_JOURNAL_CREATE ? O_CREAT : 0;
        file->lock_fd = open(name, O_RDWR | O_CLOEXEC | create, S_IRUSR | S_IWUSR);
        if (file->lock_fd < 0)
            return cannot("open", file, error);
    }
    /* Under another name it would get a log of its own. */
    if (exists && status.st_nlink > 1 && sy_journal_file_is_locked_elsewhere(file))
        return in_use(file, error);
    file->path = realpath(name, NULL);
    if (!file->path)
        return cannot("open", file, error);
    file->had_log = access(sibling(file->path, "-wal").path, F_OK) == 0;
    return true;
}

bool sy_journal_file_check_version(const struct sy_journal_file *file, int64_t version,
                                   steady_error **error)
{
    if (version > SY_JOURNAL_VERSION)
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "the journal %s has format version %lld, which is newer than this "
                       "program's %d",
                       file->name, (long long)version, SY_JOURNAL_VERSION);
    return version >= 1 || foreign(file, error);
}

bool sy_journal_file_inspect(struct sy_journal_file *file, sqlite3 *db, steady_error **error)
{
    /* Closing a descriptor of our own would drop the locks that SQLite holds in this process. */
    sqlite3_file *raw = NULL;
    sqlite3_int64 size = 0;
    unsigned char header[HEADER_BYTES];
    const bool had_records = has_log(file->path);
    if (sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &raw) != SQLITE_OK ||
        raw->pMethods->xFileSize(raw, &size) != SQLITE_OK)
        return cannot("read", file, error);
    /* SQLite gives the size of a one-byte file as 0. */
    struct stat status;
    if (size == 0 && stat(file->path, &status) == 0 && status.st_size == 0)
        return !had_records || stray_log(file, error);
    if (size < HEADER_BYTES)
        return foreign(file, error);
    if (raw->pMethods->xRead(raw, header, sizeof header, 0) != SQLITE_OK)
        return cannot("read", file, error);

    const uint32_t application = word_at(header + APPLICATION_OFFSET);
    if (memcmp(header, database_magic, sizeof database_magic) != 0 ||
        (application != SY_JOURNAL_WHOLE && application != SY_JOURNAL_SPLIT))
        return foreign(file, error);
    file->header.version = word_at(header + VERSION_OFFSET);
    file->header.schema_version = word_at(header + SCHEMA_VERSION_OFFSET);
    file->header.pages = word_at(header + PAGES_OFFSET);
    file->header.is_whole = application == SY_JOURNAL_WHOLE;
    if (!sy_journal_file_check_version(file, file->header.version, error))
        return false;
    if (application == SY_JOURNAL_SPLIT && !had_records && !has_log(file->path))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "the journal %s is incomplete: its latest records were in %s-wal, "
                       "which is missing or damaged",
                       file->name, file->name);
    return true;
}

bool sy_journal_file_make_private(const struct sy_journal_file *file, steady_error **error)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        const struct sibling part = sibling(file->path, suffixes[i]);
        struct stat status;
        if (stat(part.path, &status) == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)) &&
            chmod(part.path, S_IRUSR | S_IWUSR) != 0)
            return cannot("restrict access to", file, error);
    }
    return true;
}

/* SQLite's own lock does the same, but vanishes when this process closes any descriptor of the
 * file, as a second attempt to open the journal does. This one belongs to its descriptor. */
void sy_journal_file_pin(const struct sy_journal_file *file, bool is_pinned)
{
    if (file->lock_fd >= 0)
        sy_lock_byte(file->lock_fd, is_pinned ? F_RDLCK : F_UNLCK, SHARED_LOCK_OFFSET);
}

void sy_journal_file_release(struct sy_journal_file *file)
{
    if (file->lock_fd >= 0) {
        /* A forked child may still have a copy of the descriptor. */
        sy_journal_file_unlock(file);
        close(file->lock_fd);
    }
    free(file->name);
    free(file->path);
}
