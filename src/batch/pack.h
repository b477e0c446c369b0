/* Turns a line of a batch file into a row's record. */
#ifndef BATCH_PACK_H
#define BATCH_PACK_H

#include "fields.h"

/* What the command line says about every row. */
struct pack_rules {
    char key_header[128];
    char key_field[128];   /* empty unless the key goes in a JSON body */
    bool has_content_type; /* from -H, which outranks the type that a kind of body implies */
};

/* Replaces the contents of record. False if the line is no row. */
bool pack_row(struct bytes *record, struct span line, size_t line_number,
              const struct pack_rules *rules, struct problem *problem);

#endif
