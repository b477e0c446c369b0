/* Takes one row from the shelf to its printed result. */
#ifndef BATCH_CALLS_H
#define BATCH_CALLS_H

#include "batch.h"
#include "printer.h"
#include "tally.h"

struct calls {
    struct batch *batch;
    struct printer printer;
    struct tally tally;
    bool has_trouble; /* something on this machine failed, and a complaint was made */
};

/* Submits a row that the feed gave. It ends while the client runs, or at once on trouble. */
void calls_start(struct calls *calls, uint32_t number);

/* Ends such a row without sending it, with what the journal knows of it. */
void calls_skip(struct calls *calls, uint32_t number);

#endif
