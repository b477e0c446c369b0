/* The first stage: every line is checked on its own and against the lines before it. */
#include "batch.h"

#include "../command.h"
#include "../input.h"
#include "../say.h"
#include "lines.h"
#include "pack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define ROW_LIMIT 1000000000

struct loader {
    struct batch *batch;
    struct pack_rules rules;
    struct bytes record;
    struct index ids;
    struct index keys;
};

/* A search among the earlier rows for one with the same part. */
struct search {
    struct batch *batch;
    enum row_part part;
    uint32_t lane; /* the only one to look in, or NO_NUMBER */
    size_t found_line;
    bool failed;
};

static bool is_same_part(uint32_t number, const char *text, void *user)
{
    struct search *search = user;
    struct row earlier;
    if (search->lane != NO_NUMBER && search->lane != feed_lane_of(&search->batch->feed, number))
        return false;
    if (!shelf_get(&search->batch->shelf, number, &earlier))
        search->failed = true;
    else if (strcmp(earlier.parts[search->part], text) == 0)
        search->found_line = earlier.line;
    return search->found_line != 0;
}

/* Returns whether to go on. The row is the shelf's last. */
static bool check_unique(struct search search, struct index *index, const struct row *row,
                         const char *what)
{
    const char *text = row->parts[search.part];
    if (text &&
        index_add(index, text, search.batch->shelf.count - 1, is_same_part, &search) == NO_NUMBER)
        return complain_no_memory();
    if (!search.found_line)
        return !search.failed;
    struct problem problem = {0};
    problem_set(&problem, "duplicate %s: line %zu has the same", what, search.found_line);
    return batch_refuse_line(search.batch, row->line, problem.text);
}

static bool keep(struct loader *loader, const struct row *row, const char *url)
{
    struct batch *batch = loader->batch;
    if (batch->shelf.count == ROW_LIMIT)
        return complain("a batch holds at most %d rows", ROW_LIMIT);
    if (!shelf_add(&batch->shelf, (struct span){loader->record.data, row->size}))
        return false;
    const uint32_t lane = feed_add(&batch->feed, url);
    if (lane == NO_NUMBER)
        return complain_no_memory();

    /* A server would answer the second row under one key with the first row's success. */
    const struct search for_id = {.batch = batch, .part = ROW_ID, .lane = NO_NUMBER};
    const struct search for_key = {.batch = batch, .part = ROW_OWN_KEY, .lane = lane};
    return check_unique(for_id, &loader->ids, row, "id") &&
           check_unique(for_key, &loader->keys, row, "idempotency key");
}

static bool take_line(struct span line, size_t number, void *user)
{
    struct loader *loader = user;
    struct problem problem = {0};
    if (!pack_row(&loader->record, line, number, &loader->rules, &problem))
        return batch_refuse_line(loader->batch, number, problem.text) && !problem.spoils_file;

    const struct row row = row_unpack((struct span){loader->record.data, loader->record.length});
    steady_request *request = row_request(&row);
    if (steady_request_is_write(request)) {
        row_mark_write(loader->record.data);
        if (!loader->batch->first_write_line)
            loader->batch->first_write_line = number;
    }
    steady_error *error = NULL;
    char *url = steady_client_check(loader->batch->session.client, request, &error);
    const bool goes_on =
        url ? keep(loader, &row, url)
            : batch_refuse_line(loader->batch, number, steady_error_message(error));
    free(url);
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

static struct batch *loading;
static json_malloc_t plain_malloc;

static void *allocate_or_exit(size_t size)
{
    void *block = plain_malloc(size);
    if (block)
        return block;
    complain("out of memory; nothing was sent");
    output_close(&loading->session.metrics);
    exit(EXIT_USAGE);
}

/* jansson's parser reads on after a failed allocation, and drops characters or overruns its buffer.
 * An id that has lost a character would be paid again, so the parser must never see one fail. */
static bool read_rows(int fd, struct loader *loader)
{
    json_free_t release = NULL;
    json_get_alloc_funcs(&plain_malloc, &release);
    loading = loader->batch;
    json_set_alloc_funcs(allocate_or_exit, release);
    const bool is_read = read_lines(fd, loader->batch->path, take_line, loader);
    json_set_alloc_funcs(plain_malloc, release);
    return is_read;
}

bool batch_load(struct batch *batch)
{
    const int fd = open_input(batch->path);
    struct stat status = {0};
    batch->is_from_pipe = fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
                          names_a_descriptor(batch->path);

    struct loader loader = {.batch = batch};
    struct pack_rules *rules = &loader.rules;
    const steady_options *options = batch->arguments->options;
    steady_options_get(options, "key-header", rules->key_header, sizeof rules->key_header);
    steady_options_get(options, "key-field", rules->key_field, sizeof rules->key_field);
    for (size_t i = 0; i < batch->arguments->header_count; i++)
        rules->has_content_type |=
            strcasecmp(batch->arguments->headers[i].name, "Content-Type") == 0;

    const bool is_read = read_rows(fd, &loader);
    bytes_free(&loader.record);
    index_free(&loader.ids);
    index_free(&loader.keys);
    return is_read && batch->problems == 0 &&
           (batch->is_from_pipe || check_unchanged(batch->path, &status));
}
