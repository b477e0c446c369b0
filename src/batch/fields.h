/* Splits a line into a row's fields, and says in a person's words why a line is no row. */
#ifndef BATCH_FIELDS_H
#define BATCH_FIELDS_H

#include "bytes.h"

#include <jansson.h>

enum field {
    FIELD_URL,
    FIELD_ID,
    FIELD_METHOD,
    FIELD_HEADERS,
    FIELD_JSON,
    FIELD_FORM,
    FIELD_BODY,
    FIELD_KEY,
    FIELDS
};

struct fields {
    json_t *object;            /* for the caller to json_decref, also after a failure */
    json_t *values[FIELDS];    /* NULL for a field that is absent or null */
    struct span typed[FIELDS]; /* the same values, in the line */
};

/* What is wrong with a line. It never quotes a value, which may be a secret. */
struct problem {
    char text[512];
    bool spoils_file; /* the file is in another format, so further lines would say the same */
};

/* Describes a problem, and returns false. */
bool problem_set(struct problem *problem, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

bool fields_split(struct fields *fields, struct span line, struct problem *problem);

/* Whether a value is a string that C can hold: one without a NUL. */
bool is_plain_text(const json_t *value);

#endif
