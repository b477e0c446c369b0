#include "lines.h"

#include "../input.h"
#include "../say.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    const char *path;
    line_fn *take;
    void *user;
    int64_t number;
    char *line;
    size_t length;
};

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
    /* Only the pages that the longest line touches take up memory. */
    struct reader reader = {path, take, user, .number = 1, .line = malloc(MAX_LINE_BYTES)};
    if (!reader.line)
        return complain_no_memory();
    const bool is_read = read_pieces(fd, path, cut, &reader) && end_line(&reader);
    free(reader.line);
    return is_read;
}
