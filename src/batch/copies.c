/* A file that is downloaded again, or copied, has no journal by its own name, so all of its rows
 * would be paid again. The journal of the first copy is usually in the same folder. */
#include "batch.h"

#include "../say.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct search {
    struct batch *batch;
    steady_journal *journal;
    int64_t found_line;
    steady_error *error;
};

/* Whatever its name, since --journal may have chosen that. */
static bool is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_match =
        read(fd, start, sizeof start) == sizeof start && memcmp(start, magic, sizeof magic) == 0;
    close(fd);
    return is_match;
}

static bool is_named_as_a_journal(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && strcmp(suffix, ".journal") == 0;
}

/* Secrets do not tell requests apart, so the row is judged by what the other run called secret. */
static bool take_lists(struct search *search, const char *id, steady_request *request)
{
    static const char *const lists[][2] = {{"secret_fields", "secret-fields"},
                                           {"public_fields", "public-fields"}};
    json_t *description = steady_journal_describe(search->journal, id, &search->error);
    for (size_t i = 0; description && i < COUNT(lists); i++) {
        const char *list = json_string_value(json_object_get(description, lists[i][0]));
        steady_request_set_option(request, lists[i][1], list ? list : "");
    }
    json_decref(description);
    return !search->error;
}

static bool is_known(struct search *search, const char *id, const steady_request *request)
{
    if (steady_journal_check(search->journal, id, request, NULL, &search->error))
        return true;
    /* The row is valid, so that is another request under the same id. */
    if (steady_error_fault(search->error) == STEADY_FAULT_INVALID) {
        steady_error_free(search->error);
        search->error = NULL;
    }
    return false;
}

static bool compare(const steady_entry *entry, void *user)
{
    struct search *search = user;
    struct row row;
    table_select_id(search->batch->table, steady_entry_id(entry));
    if (!table_next(search->batch->table, &row) || !row.is_write)
        return !table_has_failed(search->batch->table);
    steady_request *request = row_request(&row);
    /* A pruned call has lost its lists, so this run's are tried too. */
    if (is_known(search, row.id, request) ||
        (!search->error && take_lists(search, row.id, request) &&
         is_known(search, row.id, request)))
        search->found_line = row.line;
    steady_request_free(request);
    return !search->found_line && !search->error;
}

static bool check_other_journal(struct batch *batch, const char *path)
{
    struct search search = {.batch = batch};
    steady_error *error = NULL;
    search.journal =
        steady_journal_open(path, batch->session.client, STEADY_JOURNAL_READ_ONLY, &error);
    const bool is_foreign =
        steady_error_fault(error) == STEADY_FAULT_INVALID && !is_named_as_a_journal(path);
    if (search.journal)
        steady_journal_list(search.journal, compare, &search, &error);
    steady_journal_close(search.journal);

    const steady_error *trouble = error ? error : search.error;
    const bool is_clear = is_foreign || (!search.found_line && !trouble);
    if (search.found_line)
        complain("line %" PRId64 " of %s is already in the journal %s, with the same id and "
                 "request, so this looks like a second copy of that batch. Nothing was sent. To go "
                 "on from that journal, add --journal '%s'",
                 search.found_line, batch->path, path, path);
    else if (!is_clear)
        complain("cannot tell whether these rows were sent before: %s. Nothing was sent. If they "
                 "are new, add --journal '%s'",
                 steady_error_message(trouble), batch->journal_path);
    steady_error_free(search.error);
    steady_error_free(error);
    return is_clear && !table_has_failed(batch->table);
}

static bool check_file(struct batch *batch, const char *folder, const char *name)
{
    char *path = NULL;
    if (asprintf(&path, "%s%s", folder, name) < 0)
        return complain_no_memory();
    const bool may_be_journal =
        is_database(path) || (is_named_as_a_journal(path) && access(path, R_OK) != 0);
    const bool is_clear = !may_be_journal || check_other_journal(batch, path);
    free(path);
    return is_clear;
}

bool batch_check_copies(struct batch *batch)
{
    const char *slash = strrchr(batch->journal_path, '/');
    char *folder =
        strndup(batch->journal_path, slash ? (size_t)(slash + 1 - batch->journal_path) : 0);
    if (!folder)
        return complain_no_memory();
    struct dirent **files = NULL;
    const int count = scandir(*folder ? folder : ".", &files, NULL, alphasort);
    bool is_clear = count >= 0 || complain_errno("cannot look for other journals beside %s; name "
                                                 "its own with --journal",
                                                 batch->path);
    for (int i = 0; i < count; i++) {
        is_clear = is_clear && check_file(batch, folder, files[i]->d_name);
        free(files[i]);
    }
    free(files);
    free(folder);
    return is_clear;
}
