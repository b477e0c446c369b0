#include "shelf.h"

#include "../say.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    TAIL_LIMIT = 64 << 10,
    /* Small, since origins that advance at different speeds make reading jump about. */
    WINDOW_SIZE = 8 << 10
};

bool shelf_add(struct shelf *shelf, struct span record)
{
    struct bytes *tail = &shelf->tail;
    if (tail->length >= TAIL_LIMIT) {
        if (!spool_add(&shelf->spool, tail->data, tail->length, AS_IS))
            return false;
        tail->length = 0;
    }
    bytes_add(tail, record.start, record.length);
    const uint64_t end = shelf->spool.length + tail->length;
    bytes_add(&shelf->ends, &end, sizeof end);
    if (tail->failed || shelf->ends.failed)
        return complain_no_memory();
    shelf->count++;
    return true;
}

static uint64_t start_of(const struct shelf *shelf, uint32_t number)
{
    uint64_t start = 0;
    if (number > 0)
        memcpy(&start, shelf->ends.data + (number - 1) * sizeof start, sizeof start);
    return start;
}

static bool move_window(struct shelf *shelf, uint64_t start, size_t length)
{
    const size_t wanted = length > WINDOW_SIZE ? length : WINDOW_SIZE;
    shelf->window.length = 0;
    char *room = bytes_reserve(&shelf->window, wanted);
    const ssize_t count = room ? pread(shelf->spool.fd, room, wanted, (off_t)start) : -1;
    if (count < (ssize_t)length) {
        errno = count < 0 ? errno : EIO;
        return false;
    }
    shelf->window.length = (size_t)count;
    shelf->window_start = start;
    return true;
}

static const char *find(struct shelf *shelf, uint64_t start, size_t length)
{
    if (start >= shelf->spool.length)
        return shelf->tail.data + (start - shelf->spool.length);
    if (!shelf->spool.is_in_file)
        return shelf->spool.bytes + start;
    const bool is_in_window = start >= shelf->window_start &&
                              start + length <= shelf->window_start + shelf->window.length;
    if (!is_in_window && !move_window(shelf, start, length))
        return NULL;
    return shelf->window.data + (start - shelf->window_start);
}

bool shelf_get(struct shelf *shelf, uint32_t number, struct row *row)
{
    const uint64_t start = start_of(shelf, number);
    const size_t length = (size_t)(start_of(shelf, number + 1) - start);
    const char *record = find(shelf, start, length);
    if (record) {
        *row = row_unpack((struct span){record, length});
    } else if (!shelf->has_complained) {
        shelf->has_complained = true;
        complain_errno("cannot read the rows back from their temporary file");
    }
    return record != NULL;
}

void shelf_free(struct shelf *shelf)
{
    spool_free(&shelf->spool);
    bytes_free(&shelf->ends);
    bytes_free(&shelf->tail);
    bytes_free(&shelf->window);
}
