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
    bool shares_output; /* standard error is the same file, so its lines go in results too */
    struct tally tally;
    bool has_trouble; /* something on this machine failed, and a complaint was made */
    struct windows windows;
};

/* Submits a row. It ends while the client runs, or at once on trouble. */
void calls_start(struct calls *calls, const struct row *row, struct window *window);

/* The client's event callback. user is the session. */
void calls_watch(const steady_event *event, void *user);

/* Ends a row without sending it, with what the journal knows of it. */
void calls_skip(struct calls *calls, const struct row *row);

#endif
