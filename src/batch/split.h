/* Takes a line apart into the columns of the table. */
#ifndef BATCH_SPLIT_H
#define BATCH_SPLIT_H

#include "table.h"

/* The room that the parts of a line may need, since an id or a scope is kept twice. */
#define SPLIT_ROOM_BYTES(line_length) (2 * (size_t)(line_length) + 1024)

enum {
    ORIGIN_SIZE = 320
};

struct splitter {
    steady_client *client;
    bool has_content_type; /* from -H, which outranks the type that a kind of body implies */
    char key_header[128];
    char key_field[128]; /* empty unless the key goes in a JSON body, at this origin: */
    char key_field_origin[ORIGIN_SIZE];
    char *room; /* the caller's, where the parts are written over those of the line before */
};

void splitter_start(struct splitter *splitter, steady_client *client);

/* Checks a line as sending it would, and fills all of the row but its line number. The row borrows
 * from the request, which is for the caller to free. NULL with *error set. */
steady_request *split_row(struct splitter *splitter, const char *line, size_t length,
                          struct row *row, steady_error **error);

#endif
