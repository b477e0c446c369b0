/* The values behind -w's variables, under curl's names. */
#ifndef COMMAND_VARIABLES_H
#define COMMAND_VARIABLES_H

#include "heads.h"

/* What is known of a finished call besides its result. */
struct transfer {
    const steady_request *request;
    const char *path; /* of -o, or NULL */
    int64_t uploaded;
    int64_t downloaded;
    const struct heads *heads;
    int exit_status;
    bool takes_redirect; /* so it has succeeded, whatever its result says */
};

/* Whether variables_of gives one of this name. */
bool variable_exists(const char *name);

/* Each returns a new object, or NULL without memory. */
struct json_t *variables_of(const steady_result *result, const struct transfer *transfer);
struct json_t *headers_as_json(const steady_headers *headers);

#endif
