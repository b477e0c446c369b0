#include "lines.h"

#include "../input.h"
#include "../say.h"

#include <ctype.h>
#include <string.h>

struct cutter {
    const char *path;
    line_fn *take;
    void *user;
    size_t number;
    struct bytes line;
};

static bool end_line(struct cutter *cutter)
{
    const char *text = cutter->line.data;
    const size_t length = cutter->line.length;
    const size_t number = cutter->number++;
    cutter->line.length = 0;
    /* On any line, since joining files with cat leaves their marks in the middle. */
    size_t skipped = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    while (skipped < length && isspace((unsigned char)text[skipped]))
        skipped++;
    return skipped == length ||
           cutter->take((struct span){text + skipped, length - skipped}, number, cutter->user);
}

static bool cut(const char *bytes, size_t length, void *user)
{
    struct cutter *cutter = user;
    for (const char *end = bytes + length;;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        bytes_add(&cutter->line, bytes, (size_t)((newline ? newline : end) - bytes));
        if (cutter->line.failed)
            return complain_no_memory();
        if (cutter->line.length > (size_t)LINE_LIMIT_MIB << 20)
            return complain("%s, line %zu: longer than the limit of %d MiB; write one JSON object "
                            "a line",
                            input_name(cutter->path), cutter->number, LINE_LIMIT_MIB);
        if (!newline)
            return true;
        if (!end_line(cutter))
            return false;
        bytes = newline + 1;
    }
}

bool read_lines(int fd, const char *path, line_fn *take, void *user)
{
    struct cutter cutter = {.path = path, .take = take, .user = user, .number = 1};
    const bool is_read = read_pieces(fd, path, cut, &cutter) && end_line(&cutter);
    bytes_free(&cutter.line);
    return is_read;
}
