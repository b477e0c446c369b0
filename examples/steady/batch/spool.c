#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TAIL_LIMIT = 1 << 20,
    /* Small, since origins that advance at different speeds make reading jump about. */
    WINDOW_SIZE = 8 << 10
};

const char *spool_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

static FILE *open_nameless_file(void)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/steady-XXXXXX", spool_folder());
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    FILE *file = unlink(path) == 0 ? fdopen(fd, "w") : NULL;
    if (!file)
        close(fd);
    return file;
}

static bool move_tail_to_file(struct spool *spool)
{
    if (!spool->file)
        spool->file = open_nameless_file();
    if (!spool->file || fwrite(spool->tail.data, spool->tail.length, 1, spool->file) != 1 ||
        fflush(spool->file) != 0)
        return false;
    spool->file_size += spool->tail.length;
    spool->tail.length = 0;
    return true;
}

bool spool_add(struct spool *spool, struct span record)
{
    if (spool->tail.length >= TAIL_LIMIT && !move_tail_to_file(spool))
        return false;
    bytes_add(&spool->tail, record.start, record.length);
    const uint64_t end = spool->file_size + spool->tail.length;
    bytes_add(&spool->ends, &end, sizeof end);
    if (spool->tail.failed || spool->ends.failed)
        return false;
    spool->count++;
    return true;
}

static uint64_t start_of(const struct spool *spool, uint32_t number)
{
    uint64_t start = 0;
    if (number > 0)
        memcpy(&start, spool->ends.data + (number - 1) * sizeof start, sizeof start);
    return start;
}

static const char *read_from_file(struct spool *spool, uint64_t start, size_t length)
{
    struct bytes *window = &spool->window;
    if (start < spool->window_start || start + length > spool->window_start + window->length) {
        const size_t wanted = length > WINDOW_SIZE ? length : WINDOW_SIZE;
        window->length = 0;
        char *room = bytes_reserve(window, wanted);
        const ssize_t count = room ? pread(fileno(spool->file), room, wanted, (off_t)start) : -1;
        if (count < (ssize_t)length) {
            errno = count < 0 ? errno : EIO;
            return NULL;
        }
        window->length = (size_t)count;
        spool->window_start = start;
    }
    return window->data + (start - spool->window_start);
}

bool spool_get(struct spool *spool, uint32_t number, struct row *row)
{
    const uint64_t start = start_of(spool, number);
    const size_t length = (size_t)(start_of(spool, number + 1) - start);
    const char *record = start >= spool->file_size ? spool->tail.data + (start - spool->file_size)
                                                   : read_from_file(spool, start, length);
    if (record)
        *row = row_unpack((struct span){record, length});
    return record != NULL;
}

void spool_free(struct spool *spool)
{
    if (spool->file)
        (void)fclose(spool->file);
    bytes_free(&spool->ends);
    bytes_free(&spool->tail);
    bytes_free(&spool->window);
}
