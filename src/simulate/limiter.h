/* The ways in which servers limit their callers. */
#ifndef COMMAND_SIMULATE_LIMITER_H
#define COMMAND_SIMULATE_LIMITER_H

#include <stdbool.h>
#include <stddef.h>

enum limiter_kind {
    FIXED_WINDOW,
    SLIDING_WINDOW,
    BUCKET,
    CONCURRENCY_CAP
};

struct limit {
    const char *name;
    enum limiter_kind kind;
    int calls; /* in each period, or at a time */
    int period_s;
    int burst;         /* a bucket's size */
    int latency_ms;    /* the mean */
    int rows;          /* in the batch that meets it */
    int later_calls;   /* if not 0, this replaces calls */
    int later_after_s; /* from then on */
};

extern const struct limit limits[];
extern const size_t limit_count;

struct limiter {
    const struct limit *limit;
    double phase_ms; /* how much of the first fixed window had passed at time 0 */
    double seen_ms;
    double used;
    double *ends_ms; /* when each call that is counted stops counting, in order */
    size_t first, count;
};

/* phase is from 0 to 1. False without memory. It accepts at most limit->rows calls. */
bool limiter_open(struct limiter *limiter, const struct limit *limit, double phase);
void limiter_close(struct limiter *limiter);

/* How many calls it would accept now. Time must not go back. */
int limiter_room(struct limiter *limiter, double now_ms);

/* Counts a call for which limiter_room has just found room. */
void limiter_take(struct limiter *limiter, double work_ms);

/* From the latest limiter_room until there is more. */
double limiter_reset_ms(const struct limiter *limiter);

/* The time that the rows would take a caller who knew the limiter's state, and kept up to this many
 * in flight. Negative without memory. */
double limiter_ideal_ms(const struct limit *limit, double phase, int concurrency);

#endif
