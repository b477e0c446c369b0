/* `steady batch`: what its stages share. A batch is loaded, checked against its journal, and then
 * either shown or run. Each stage is false after a complaint. */
#ifndef BATCH_BATCH_H
#define BATCH_BATCH_H

#include "../session.h"
#include "table.h"

#include <steady/journal.h>

enum {
    BAD_LINES_SHOWN = 10
};

struct batch {
    const struct arguments *arguments;
    const char *path;
    bool is_dry_run;
    struct session session;

    struct table *table;
    size_t rows;
    size_t bad_lines;
    int64_t first_write_line;   /* 0 if there are only reads */
    int64_t second_origin_line; /* 0 if all rows have one origin */
    bool is_from_pipe;

    char *journal_path; /* or a URL, which may hold a password; NULL if no journal is kept */
    steady_journal *journal;
    bool is_rerun; /* the journal was there before, so an earlier run may have sent any row */
};

/* Reads every line, checks it on its own, and fills the table. */
bool batch_load(struct batch *batch);

/* Complains about a line. Returns whether to go on looking for more bad lines. */
bool batch_refuse_line(struct batch *batch, int64_t line, const char *cause);

/* Checks the rows against each other and against the journal, which it opens if one is kept. */
bool batch_check(struct batch *batch);

/* Looks for the batch's writes in the other journals of the folder that its own would be made in.
 */
bool batch_check_copies(struct batch *batch);

/* Prints what a run would do. Returns the exit status. */
int batch_show(struct batch *batch);

/* Sends the rows and prints their results. Returns the exit status. */
int batch_run(struct batch *batch);

#endif
