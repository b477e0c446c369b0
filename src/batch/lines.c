#include "lines.h"

#include "../input.h"
#include "../say.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LINE_BYTES = 16 << 20
};

struct reader {
    const char *path;
    line_fn *take;
    void *user;
    int64_t number;
    char *line;
    size_t length;
    size_t size;
};

bool make_room(char **room, size_t *size, size_t needed)
{
    if (needed <= *size)
        return true;
    char *larger = realloc(*room, 2 * needed);
    if (!larger)
        return complain_no_memory();
    *room = larger;
    *size = 2 * needed;
    return true;
}

static bool end_line(struct reader *reader)
{
    /* On any line, since joining files with cat leaves their marks in the middle. */
    const char *start = reader->line + bom_length(reader->line, reader->length);
    const char *end = reader->line + reader->length;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    reader->length = 0;
    const int64_t number = reader->number++;
    return start == end || reader->take(start, (size_t)(end - start), number, reader->user);
}

static bool cut(const char *bytes, size_t length, void *user)
{
    struct reader *reader = user;
    for (const char *end = bytes + length;;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        const size_t count = (size_t)((newline ? newline : end) - bytes);
        if (count > MAX_LINE_BYTES - reader->length)
            return complain("%s, line %" PRId64 ": longer than the limit of %d MiB; write one JSON "
                            "object a line",
                            input_name(reader->path), reader->number, MAX_LINE_BYTES >> 20);
        if (!make_room(&reader->line, &reader->size, reader->length + count + 1))
            return false;
        memcpy(reader->line + reader->length, bytes, count);
        reader->length += count;
        if (!newline)
            return true;
        if (!end_line(reader))
            return false;
        bytes = newline + 1;
    }
}

bool read_lines(int fd, const char *path, line_fn *take, void *user)
{
    struct reader reader = {path, take, user, .number = 1};
    const bool is_read =
        read_pieces(fd, path, cut, &reader) && (reader.length == 0 || end_line(&reader));
    free(reader.line);
    return is_read;
}
