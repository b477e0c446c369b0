/* A job's calls through one libsteady client. */
#ifndef BENCH_CALLS_H
#define BENCH_CALLS_H

#include "job.h"

#include <steady/journal.h>
#include <steady/steady.h>

struct calls {
    const struct job *job;
    steady_client *client;
    steady_journal *journal;
    steady_tracer *tracer;
    steady_request **kept; /* with --reuse, one for each URL */
    double start_s;

    size_t started;
    size_t ended;
    size_t succeeded;
    size_t attempts;
    size_t links;
    size_t late;             /* that took over a second */
    size_t calls_since_open; /* from the first that met an open circuit */
    size_t attempts_since_open;
    double *latencies_ms; /* with --rate, one for each call */
};

/* Makes every call. The members down to the tracer are set, and the rest are zero. */
void calls_run(struct calls *calls);

#endif
