/* The second stage: the journal is opened, and says what is left to do about each row. */
#include "batch.h"

#include "../say.h"

#include <errno.h>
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

/* Returns whether to go on. */
static bool check_id(struct batch *batch, uint32_t number, const struct row *row)
{
    (void)number;
    if (row->is_write && !row->parts[ROW_ID])
        return batch_refuse_line(batch, row->line,
                                 "a write needs a unique \"id\", by which the journal knows it "
                                 "when the batch is run again; --no-journal does without");
    if (row->parts[ROW_ID] && strlen(row->parts[ROW_ID]) > STEADY_JOURNAL_ID_MAX) {
        struct problem problem = {0};
        problem_set(&problem, "\"id\" is longer than %d bytes", STEADY_JOURNAL_ID_MAX);
        return batch_refuse_line(batch, row->line, problem.text);
    }
    return true;
}

static bool plan_row(struct batch *batch, uint32_t number, const struct row *row)
{
    if (!row->parts[ROW_ID])
        return true;
    steady_request *request = row_request(row);
    steady_error *error = NULL;
    steady_plan plan = STEADY_PLAN_SEND;
    const bool goes_on =
        steady_journal_check(batch->journal, row->parts[ROW_ID], request, &plan, &error) ||
        (batch_refuse_line(batch, row->line, steady_error_message(error)) &&
         steady_error_fault(error) == STEADY_FAULT_INVALID);
    batch->plans[number] = (unsigned char)plan;
    steady_error_free(error);
    steady_request_free(request);
    return goes_on;
}

static bool each_row(struct batch *batch,
                     bool visit(struct batch *batch, uint32_t number, const struct row *row))
{
    struct row row;
    for (uint32_t number = 0; number < batch->shelf.count; number++)
        if (!shelf_get(&batch->shelf, number, &row) || !visit(batch, number, &row))
            return false;
    return batch->problems == 0;
}

static bool open_journal(struct batch *batch)
{
    if (batch->is_dry_run && access(batch->journal_path, F_OK) != 0 && errno == ENOENT)
        return true;
    const unsigned flags = STEADY_JOURNAL_RESEND | STEADY_JOURNAL_AUTO_ACKNOWLEDGE |
                           (batch->is_dry_run ? STEADY_JOURNAL_READ_ONLY : STEADY_JOURNAL_CREATE);
    steady_error *error = NULL;
    batch->journal = steady_journal_open(batch->journal_path, batch->session.client, flags, &error);
    if (!batch->journal)
        return complain_of(error);
    batch->plans = calloc((size_t)batch->shelf.count + 1, 1);
    return batch->plans ? each_row(batch, plan_row) : complain_no_memory();
}

bool batch_open_journal(struct batch *batch)
{
    if (!choose_journal(batch))
        return false;
    /* The ids come first, so that a bad file leaves no empty journal behind. */
    if (batch->journal_path && (!each_row(batch, check_id) || !open_journal(batch)))
        return false;
    return check_outputs(batch);
}
