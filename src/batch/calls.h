/* Takes a row from the table to its printed result. */
#ifndef BATCH_CALLS_H
#define BATCH_CALLS_H

#include "batch.h"
#include "printer.h"
#include "tally.h"
#include "windows.h"

struct calls {
    struct batch *batch;
    struct printer results;
    struct tally tally;
    bool has_trouble; /* something on this machine failed, and a complaint was made */
    struct windows windows;
};

/* Submits a row. It ends while the client runs, or at once on trouble. */
void calls_start(struct calls *calls, const struct row *row, struct window *window);

/* Ends a row without sending it, with what the journal knows of it. */
void calls_skip(struct calls *calls, const struct row *row);

#endif
