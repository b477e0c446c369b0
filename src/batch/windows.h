/* Which rows are submitted. Each queue of the table has a window: a bounded number of its rows that
 * the client holds, refilled as they end. So memory is bounded, and a slow or dead origin holds up
 * only its own rows. When a submitted row is sent is up to the client. */
#ifndef BATCH_WINDOWS_H
#define BATCH_WINDOWS_H

#include "table.h"

enum {
    MAX_WINDOWS = 4096
};

struct load {
    size_t rows;
    size_t bytes;
};

struct window {
    struct queue queue; /* its rows are those still to be taken */
    int64_t next_line;
    struct load pending;
    size_t retrying; /* the pending rows that have had an attempt without success */
    size_t failures; /* attempts in a row that failed for a passing reason */
    size_t probes;   /* rows that were taken out of order because of those */
    int64_t probe;   /* the line of the newest row, if it is such a one and has had no attempt */
    bool is_open;
};

/* A submitted row's place in its window. */
struct place {
    struct window *window;
    int64_t line;
    size_t bytes;
    bool is_retrying;
};

/* Is given a row, and calls window_enter if it submits it. Returns the output's backlog. */
typedef size_t take_fn(const struct row *row, struct window *window, void *user);

struct windows {
    struct table *table;
    size_t concurrency;
    size_t max_calls;
    take_fn *take;
    void *user;

    struct load pending;
    size_t backlog;
    size_t ended_rows;
    size_t reply_bytes; /* about the largest of late */
    size_t used;        /* of each */
    size_t open;
    bool is_last_open; /* no further queue waits for a window */
    struct window each[MAX_WINDOWS];
};

/* Takes rows while there is room. backlog is how many bytes of output wait for their reader. */
void windows_refill(struct windows *windows, size_t backlog);

/* Whether every row that can be read was taken, and has ended. */
bool windows_are_done(const struct windows *windows);

void window_enter(struct windows *windows, const struct place *place);
void window_note_attempt(struct place *place, const steady_attempt *attempt);

/* Also refills the window, since a whole one may end within one turn of the client. */
void window_leave(struct windows *windows, const struct place *place, size_t reply_bytes);

#endif
