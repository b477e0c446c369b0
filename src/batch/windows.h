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
    bool is_open;
};

/* Is given a row, and calls window_enter if it submits it. Returns whether it wants more. */
typedef bool take_fn(const struct row *row, struct window *window, void *user);

struct windows {
    struct table *table;
    size_t concurrency;
    size_t max_calls;
    take_fn *take;
    void *user;

    struct load pending;
    size_t used; /* of each */
    size_t open;
    bool is_last_open; /* no further queue waits for a window */
    struct window each[MAX_WINDOWS];
};

/* Takes rows while there is room. */
void windows_refill(struct windows *windows);

/* Whether every row that can be read was taken, and has ended. */
bool windows_are_done(const struct windows *windows);

void window_enter(struct windows *windows, struct window *window, size_t bytes);
void window_leave(struct windows *windows, struct window *window, size_t bytes);

#endif
