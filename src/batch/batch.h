/* `steady batch`: what its stages share. A batch is loaded, checked against its journal, and then
 * either shown or run. Each stage is false after a complaint. */
#ifndef BATCH_BATCH_H
#define BATCH_BATCH_H

#include "../session.h"
#include "feed.h"
#include "fields.h"
#include "shelf.h"

#include <steady/journal.h>

struct batch {
    const struct arguments *arguments;
    const char *path;
    bool is_dry_run;
    struct session session;

    struct shelf shelf;
    struct feed feed;
    size_t problems;
    size_t first_write_line; /* 0 if there are only reads */
    bool is_from_pipe;

    char *journal_path; /* NULL if no journal is kept */
    steady_journal *journal;
    unsigned char *plans; /* a steady_plan for each row; NULL without a journal */
};

/* Reads and checks every line, and fills the shelf and the feed. */
bool batch_load(struct batch *batch);

/* Opens the journal, if the batch keeps one, and checks every row against it. */
bool batch_open_journal(struct batch *batch);

/* Prints what a run would do. Returns the exit status. */
int batch_show(struct batch *batch);

/* Sends the rows and prints their results. Returns the exit status. */
int batch_run(struct batch *batch);

/* Complains about a line. Returns whether to go on looking for more bad lines. */
bool batch_refuse_line(struct batch *batch, size_t line, const char *cause);

steady_plan batch_plan(const struct batch *batch, uint32_t number);

#endif
