/* The single call's request, from its flags. */
#ifndef COMMAND_REQUEST_H
#define COMMAND_REQUEST_H

#include "../flags.h"

/* The request with its method and URL only. NULL after a complaint. */
steady_request *start_request(struct arguments *arguments);

/* Adds the query, body, headers and key, which may mean reading a pipe to its end. False after a
 * complaint. */
bool finish_request(const struct arguments *arguments, steady_request *request);

#endif
