/* The checked rows, set aside until they are sent: in memory while they are few, and otherwise in a
 * private, nameless temporary file. What is sent is therefore what was checked, even from a pipe or
 * from a file that changes meanwhile. */
#ifndef BATCH_SPOOL_H
#define BATCH_SPOOL_H

#include "row.h"

#include <stdio.h>

/* Zeroed, it is empty. */
struct spool {
    uint32_t count;
    struct bytes ends; /* a uint64_t for each record */
    FILE *file;
    uint64_t file_size;
    struct bytes tail;   /* the records that follow those in the file */
    struct bytes window; /* the part of the file that was read last */
    uint64_t window_start;
};

/* The folder that holds the temporary file. */
const char *spool_folder(void);

/* Appends a record. False with errno set on failure, here and below. */
bool spool_add(struct spool *spool, struct span record);

/* The row of this number, from 0. It is lent until the spool is used again. */
bool spool_get(struct spool *spool, uint32_t number, struct row *row);

void spool_free(struct spool *spool);

#endif
