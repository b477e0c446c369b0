/* The first stage: every line is checked on its own, and put in the table. */
#include "batch.h"

#include "../input.h"
#include "../say.h"
#include "lines.h"
#include "split.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALL_BATCH_BYTES = 1 << 20
};

struct loader {
    struct batch *batch;
    struct splitter splitter;
    size_t room_size;
    uint64_t bytes;
    bool has_scopes;
    char first_origin[ORIGIN_SIZE];
};

bool batch_refuse_line(struct batch *batch, int64_t line, const char *cause)
{
    complain("%s, line %" PRId64 ": %s", input_name(batch->path), line, cause);
    return ++batch->bad_lines < BAD_LINES_SHOWN;
}

/* What a line that is no row shows the whole file to be, or NULL. */
static const char *other_format(const char *line, size_t length)
{
    if (memchr(line, '\0', length))
        return "this looks like UTF-16 or binary data; save the file as UTF-8";
    if (*line == '[')
        return "this looks like a JSON array; write one object a line, for instance with "
               "jq -c '.[]'";
    if (*line == '{' && memmem(line, length, "}\r{", 3))
        return "its rows end in CR alone; save the file with LF or CRLF line ends";
    if (*line == '{' && line[length - 1] == ',')
        return "text follows the object, or it is cut short; write each row on one line, with no "
               "comma after it";
    if (*line == '{' && !memchr(line, '}', length))
        return "the line ends inside its object; a row must be whole and on one line, as jq -c "
               "writes it";
    if (*line != '{' &&
        (memchr(line, ',', length) || memchr(line, ';', length) || memchr(line, '\t', length)))
        return "this looks like CSV; write one JSON object a line";
    return NULL;
}

/* Returns whether to go on. Further lines of a file in another format would only say the same. */
static bool refuse(struct batch *batch, const char *line, size_t length, int64_t number,
                   const steady_error *error)
{
    const bool is_invalid = steady_error_fault(error) == STEADY_FAULT_INVALID;
    const char *format = is_invalid ? other_format(line, length) : NULL;
    const char *cause = format ? format : steady_error_message(error);
    if (is_invalid && !format && *line != '{')
        cause = "not a JSON object; a row looks like {\"url\": \"https://...\"}";
    return batch_refuse_line(batch, number, cause) && is_invalid && !format;
}

/* SQLite would quietly put the rows, with their secrets, in another folder. */
static bool check_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return !folder || !*folder || access(folder, W_OK | X_OK) == 0 ||
           complain_errno("cannot keep the rows in TMPDIR, which is %s", folder);
}

static bool keep(struct loader *loader, const struct row *row)
{
    struct batch *batch = loader->batch;
    if (batch->rows++ == 0)
        memcpy(loader->first_origin, row->origin, strlen(row->origin) + 1);
    if (!batch->second_origin_line && strcmp(loader->first_origin, row->origin) != 0)
        batch->second_origin_line = row->line;
    if (!batch->first_write_line && row->is_write)
        batch->first_write_line = row->line;
    loader->has_scopes |= *row->scope != '\0';
    return table_add(batch->table, row);
}

static bool take_line(const char *line, size_t length, int64_t number, void *user)
{
    struct loader *loader = user;
    struct batch *batch = loader->batch;
    const bool was_small = loader->bytes < SMALL_BATCH_BYTES;
    loader->bytes += length;
    if (was_small && loader->bytes >= SMALL_BATCH_BYTES && !check_temporary_folder())
        return false;
    if (!make_room(&loader->splitter.room, &loader->room_size, SPLIT_ROOM_BYTES(length)))
        return false;

    struct row row = {0};
    steady_error *error = NULL;
    steady_request *request = split_row(&loader->splitter, line, length, &row, &error);
    row.line = number;
    const bool goes_on = request ? keep(loader, &row) : refuse(batch, line, length, number, error);
    steady_error_free(error);
    steady_request_free(request);
    return goes_on;
}

/* A file that is still being written may be missing rows, or hold half of each of two versions. */
static bool check_unchanged(const char *path, const struct stat *before)
{
    struct stat after;
    if (stat(path, &after) != 0 || after.st_ino != before->st_ino)
        return true; /* It was replaced whole, and the old one was read whole. */
    return (after.st_size == before->st_size && after.st_mtim.tv_sec == before->st_mtim.tv_sec &&
            after.st_mtim.tv_nsec == before->st_mtim.tv_nsec) ||
           complain("%s changed while it was being read; nothing was sent", path);
}

/* Such a name may lead to a regular file, but has no place for a journal beside it. */
static bool names_a_descriptor(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 ||
           strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/", 6) == 0;
}

bool batch_load(struct batch *batch)
{
    batch->table = table_new();
    if (!batch->table)
        return false;
    struct loader loader = {.batch = batch};
    splitter_start(&loader.splitter, batch->session.client);

    const int fd = open_input(batch->path);
    struct stat status = {0};
    batch->is_from_pipe = fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
                          names_a_descriptor(batch->path);
    const bool is_read = read_lines(fd, batch->path, take_line, &loader);
    free(loader.splitter.room);
    return is_read && batch->bad_lines == 0 &&
           (batch->is_from_pipe || check_unchanged(batch->path, &status)) &&
           table_index(batch->table, !batch->second_origin_line && !loader.has_scopes);
}
