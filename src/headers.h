/* -H and the other flags that set headers. Each function is false after a complaint. */
#ifndef COMMAND_HEADERS_H
#define COMMAND_HEADERS_H

#include "flags.h"

bool apply_header(struct arguments *arguments, const struct flag *flag, char *value);
bool apply_header_from_environment(struct arguments *arguments, const struct flag *flag,
                                   char *value);
bool apply_referer(struct arguments *arguments, const struct flag *flag, char *value);
bool apply_cookie(struct arguments *arguments, const struct flag *flag, char *value);

/* Puts the headers on one request. */
void add_headers_to_request(const struct arguments *arguments, steady_request *request);

/* Makes them the defaults of a client that is yet to be made. A repeated name is an error. */
bool add_headers_to_options(const struct arguments *arguments);

#endif
