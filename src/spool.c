#include "spool.h"

#include "input.h"
#include "output.h"
#include "say.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct file_copy {
    struct spool *spool;
    enum spool_filter filter;
    bool is_past_start;
};

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool move_to_file(struct spool *spool)
{
    char *name = NULL;
    if (asprintf(&name, "%s/steady-XXXXXX", temporary_folder()) < 0)
        return false;
    spool->fd = mkostemp(name, O_CLOEXEC);
    if (spool->fd >= 0)
        unlink(name);
    else if (spool->falls_back_on_memory)
        spool->fd = memfd_create("steady", MFD_CLOEXEC);
    spool->is_in_file = spool->fd >= 0;
    const bool is_moved = spool->is_in_file && write_all(spool->fd, spool->bytes, spool->length);
    free(name);
    free(spool->bytes);
    spool->bytes = NULL;
    return is_moved;
}

static bool store(struct spool *spool, const char *bytes, size_t length)
{
    if (spool->length + length > SPOOL_MEMORY_BYTES) {
        if ((!spool->is_in_file && !move_to_file(spool)) || !write_all(spool->fd, bytes, length))
            return complain_errno("cannot keep the body in %s (see TMPDIR)", temporary_folder());
    } else {
        /* Pages that are never touched cost nothing. */
        if (!spool->bytes && !(spool->bytes = calloc(SPOOL_MEMORY_BYTES + 1, 1)))
            return complain_no_memory();
        memcpy(spool->bytes + spool->length, bytes, length);
    }
    spool->length += length;
    return true;
}

/* Writes at most three bytes for one, and returns how many. */
static size_t convert(unsigned char byte, enum spool_filter filter, char *out)
{
    static const char digits[] = "0123456789ABCDEF";
    *out = (char)byte;
    if (filter == AS_ONE_LINE)
        return byte == '\r' || byte == '\n' ? 0 : 1;
    if (byte == ' ')
        *out = '+';
    if (isalnum(byte) || (byte && strchr(" -._~", byte)))
        return 1;
    out[0] = '%';
    out[1] = digits[byte >> 4];
    out[2] = digits[byte & 15];
    return 3;
}

bool spool_add(struct spool *spool, const char *bytes, size_t length, enum spool_filter filter)
{
    if (filter == AS_IS || filter == AS_TEXT)
        return store(spool, bytes, length);
    char converted[16 * 1024];
    for (size_t done = 0; done < length;) {
        size_t used = 0;
        while (done < length && used + 3 <= sizeof converted)
            used += convert((unsigned char)bytes[done++], filter, converted + used);
        if (!store(spool, converted, used))
            return false;
    }
    return true;
}

static bool take_piece(const char *bytes, size_t length, void *user)
{
    struct file_copy *file_copy = user;
    const bool is_text = file_copy->filter == AS_TEXT || file_copy->filter == AS_ONE_LINE;
    const size_t skipped = is_text && !file_copy->is_past_start ? bom_length(bytes, length) : 0;
    file_copy->is_past_start = true;
    return spool_add(file_copy->spool, bytes + skipped, length - skipped, file_copy->filter);
}

bool spool_add_file(struct spool *spool, const char *path, enum spool_filter filter)
{
    return read_pieces(open_input(path), path, take_piece,
                       &(struct file_copy){spool, filter, false});
}

bool spool_from_file(struct spool *spool, const char *path)
{
    const int fd = open_input(path);
    struct stat status;
    /* Small files are copied, since the size of one in /proc or /sys says nothing. */
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size <= SPOOL_MEMORY_BYTES || lseek(fd, 0, SEEK_CUR) != 0)
        return read_pieces(fd, path, take_piece, &(struct file_copy){spool, AS_IS, false});
    *spool = (struct spool){.length = (size_t)status.st_size, .is_in_file = true, .fd = fd};
    return true;
}

const char *spool_in_memory(const struct spool *spool, const char *what)
{
    if (!spool->is_in_file)
        return spool->bytes ? spool->bytes : "";
    complain("%s is longer than 1 MiB", what);
    return NULL;
}

void spool_free(struct spool *spool)
{
    if (spool->is_in_file)
        close(spool->fd);
    free(spool->bytes);
    *spool = (struct spool){0};
}
