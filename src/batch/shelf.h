/* The checked rows, set aside in a spool until they are sent. What is sent is therefore what was
 * checked, even from a pipe or from a file that changes meanwhile. */
#ifndef BATCH_SHELF_H
#define BATCH_SHELF_H

#include "../spool.h"
#include "row.h"

/* Zeroed, it is empty. */
struct shelf {
    uint32_t count;
    struct bytes ends; /* a uint64_t for each record */
    struct spool spool;
    struct bytes tail;   /* the records that follow the spool's, gathered to save system calls */
    struct bytes window; /* the part of the spool's file that was read last */
    uint64_t window_start;
    bool has_complained;
};

/* Appends a record. False after a complaint, here and below. */
bool shelf_add(struct shelf *shelf, struct span record);

/* The row of this number, from 0. It is lent until the shelf is used again. */
bool shelf_get(struct shelf *shelf, uint32_t number, struct row *row);

void shelf_free(struct shelf *shelf);

#endif
