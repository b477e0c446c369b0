/* Chooses the next row to submit. Rows go in the file's order, except that each origin has a lane
 * with limited room: when one is full its rows are passed over and caught up with later. So memory
 * is bounded, and a slow or dead origin holds up only its own rows. */
#ifndef BATCH_FEED_H
#define BATCH_FEED_H

#include "bytes.h"
#include "index.h"

/* Zeroed, it is empty. */
struct feed {
    struct bytes links; /* a struct link for each row */
    struct bytes lanes; /* a struct lane for each origin */
    struct index origins;
    uint32_t cursor;     /* the first row that was neither taken nor passed over */
    uint32_t woken;      /* 1 + the first lane that may have room for rows it was passed over for */
    uint32_t open_lanes; /* those with rows that have not finished */
    size_t lane_rows;    /* the most rows that one lane may have pending */
    size_t pending_rows;
    size_t pending_bytes;
};

/* Appends a row for this absolute URL. Returns its lane, or NO_NUMBER without memory. */
uint32_t feed_add(struct feed *feed, const char *url);

uint32_t feed_lane_of(const struct feed *feed, uint32_t row);

/* Makes room for enough rows to keep this many attempts in flight. */
void feed_start(struct feed *feed, size_t concurrency);

/* The next row, or NO_NUMBER if none is left or there is no room until a pending one ends. */
uint32_t feed_take(struct feed *feed);

/* Counts a row that was taken as pending, from now until feed_release. */
void feed_hold(struct feed *feed, uint32_t row, size_t size);
void feed_release(struct feed *feed, uint32_t row, size_t size);

void feed_free(struct feed *feed);

#endif
