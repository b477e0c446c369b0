/* The second stage: the rows are checked against each other and against the journal. */
#include "batch.h"

#include "../say.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A link and the file that it names share one journal, or they would each pay. */
static char *journal_beside(const char *path)
{
    struct stat status;
    char *target =
        lstat(path, &status) == 0 && S_ISLNK(status.st_mode) ? realpath(path, NULL) : NULL;
    char *joined = NULL;
    const int length = asprintf(&joined, "%s.journal", target ? target : path);
    free(target);
    return length < 0 ? NULL : joined;
}

static bool choose_journal(struct batch *batch)
{
    const char *given = flag_value(batch->arguments, "journal");
    if (!given && (!batch->first_write_line || flag_is_on(batch->arguments, "no-journal")))
        return true;
    if (!given && batch->is_from_pipe) {
        batch_refuse_line(batch, batch->first_write_line,
                          "writes from a pipe need --journal PATH, so that running them again "
                          "cannot pay twice, or else --no-journal");
        return false;
    }
    batch->journal_path = given ? strdup(given) : journal_beside(batch->path);
    return batch->journal_path || complain_no_memory();
}

static bool check_outputs(const struct batch *batch)
{
    const char *outputs[] = {batch->session.metrics.path, batch->session.spans.path};
    for (size_t i = 0; i < COUNT(outputs); i++)
        if (is_same_file(outputs[i], batch->path) || is_same_file(outputs[i], batch->journal_path))
            return complain("writing %s would destroy the batch's rows or its journal", outputs[i]);
    return true;
}

static bool check_credentials(const struct batch *batch)
{
    const steady_options *options = batch->arguments->options;
    if (!batch->second_origin_line || steady_options_is_set(options, "base-url") ||
        steady_options_is_set(options, "endpoints"))
        return true;
    const char *credential = steady_options_credential(options);
    return !credential ||
           complain("the rows go to more than one origin (see line %" PRId64 "), and each would "
                    "get the credential \"%s\"; bind it to one with --base-url, or put it in the "
                    "headers of the rows that need it. Nothing was sent",
                    batch->second_origin_line, credential);
}

static bool check_rows(struct batch *batch)
{
    int64_t line = 0;
    const char *cause = NULL;
    while (table_next_flaw(batch->table, batch->journal_path != NULL, &line, &cause))
        batch_refuse_line(batch, line, cause);
    return batch->bad_lines == 0 && !table_has_failed(batch->table);
}

/* Returns whether to go on. */
static bool compare_with_journal(struct batch *batch, const struct row *row)
{
    steady_request *request = row_request(row);
    steady_error *error = NULL;
    const bool goes_on = steady_journal_check(batch->journal, row->id, request, NULL, &error) ||
                         (batch_refuse_line(batch, row->line, steady_error_message(error)) &&
                          steady_error_fault(error) == STEADY_FAULT_INVALID);
    steady_error_free(error);
    steady_request_free(request);
    return goes_on;
}

static bool open_journal(struct batch *batch)
{
    const char *path = batch->journal_path;
    batch->is_rerun = steady_journal_is_url(path) || access(path, F_OK) == 0 || errno != ENOENT;
    if (!batch->is_rerun && !flag_value(batch->arguments, "journal") && !batch_check_copies(batch))
        return false;
    if (batch->is_dry_run && !batch->is_rerun)
        return true;
    const unsigned flags = STEADY_JOURNAL_RESEND | STEADY_JOURNAL_AUTO_ACKNOWLEDGE |
                           (batch->is_dry_run ? STEADY_JOURNAL_READ_ONLY : STEADY_JOURNAL_CREATE);
    steady_error *error = NULL;
    batch->journal = steady_journal_open(path, batch->session.client, flags, &error);
    if (!batch->journal)
        return complain_of(error);
    table_select_all(batch->table);
    for (struct row row; batch->is_rerun && table_next(batch->table, &row);)
        if (row.id && !compare_with_journal(batch, &row))
            break;
    return batch->bad_lines == 0 && !table_has_failed(batch->table);
}

bool batch_check(struct batch *batch)
{
    /* The rows come first, so that a bad file leaves no empty journal behind. */
    return check_credentials(batch) && choose_journal(batch) && check_rows(batch) &&
           (!batch->journal_path || open_journal(batch)) && check_outputs(batch);
}
