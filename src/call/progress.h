/* A line on the terminal that shows how far a transfer has come. */
#ifndef COMMAND_PROGRESS_H
#define COMMAND_PROGRESS_H

#include <steady/steady.h>

/* Starts as all zeros. */
struct progress {
    bool is_started;
    bool uploading;
    double started_s;
    double shown_s;
    int64_t started_at; /* bytes, so that a resumed download's speed is its own */
    int64_t done;
};

/* A steady_progress_fn, whose user is a struct progress. */
void show_progress(bool uploading, int64_t done, int64_t total, void *user);

#endif
