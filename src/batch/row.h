/* One call of a batch, packed into a flat record that is cheap to store and to read back. */
#ifndef BATCH_ROW_H
#define BATCH_ROW_H

#include "bytes.h"

#include <steady/steady.h>

enum row_part {
    ROW_ID,
    ROW_ID_JSON, /* the id as it is printed: a string, a number or null */
    ROW_METHOD,
    ROW_URL,
    ROW_HEADERS, /* a name and a value each, both NUL-terminated, and then an empty name */
    ROW_CONTENT_TYPE,
    ROW_BODY,
    ROW_KEY,
    ROW_OWN_KEY, /* the row's idempotency key, whether in that field, a header or the body */
    ROW_PARTS
};

/* The first byte of a value in ROW_HEADERS. */
enum {
    ROW_HEADER_SENT = '+',
    ROW_HEADER_OMITTED = '-'
};

/* How a record starts. Its parts follow, each with a NUL after it. */
struct row_head {
    size_t line;
    uint32_t starts[ROW_PARTS]; /* 0 for a part that is absent */
    uint32_t body_length;
    bool is_write;
};

/* A record, unpacked. It borrows from the record. */
struct row {
    size_t line;
    size_t size;
    const char *parts[ROW_PARTS]; /* NULL if absent */
    size_t body_length;
    bool is_write;
};

struct row row_unpack(struct span record);

/* Notes in a record that its row is a write. */
void row_mark_write(char *record);

/* The request that the row describes, for the caller to free. */
steady_request *row_request(const struct row *row);

#endif
