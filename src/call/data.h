/* The flags that make a body or a query: -d and its kin, --json, --url-query, -T and -F. */
#ifndef COMMAND_DATA_H
#define COMMAND_DATA_H

#include "../flags.h"

/* Each is false after a complaint. */

/* Whether -d, one of its kin or --json was given. */
bool has_data(const struct arguments *arguments);

/* Makes the body from those flags, or from -T. */
bool set_data_body(const struct arguments *arguments, steady_request *request);

/* Appends --url-query to the URL, after those flags if with_data is true. */
bool extend_query(const struct arguments *arguments, bool with_data, steady_request *request);

/* Makes the body from -F and --form-string. */
bool set_multipart_body(const struct arguments *arguments, steady_request *request);

#endif
