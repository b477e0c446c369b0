/* Reads HTTP/1.1 requests from a blocking socket. */
#ifndef LOOPBACK_REQUEST_H
#define LOOPBACK_REQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum {
    HTTP_MAX_LINE_BYTES = 256 * 1024,
    HTTP_MAX_HEADERS = 1024,
    HTTP_MAX_BODY_BYTES = 256 * 1024 * 1024,
};

struct http_request {
    char *method;       /* owns the whole request line */
    const char *target; /* as sent, such as "/charges?limit=3" */
    char **headers;     /* "Name: value", in the order sent */
    size_t header_count;
    char *body; /* unchunked, NUL-terminated, never NULL */
    size_t body_length;
    size_t connection; /* which of the server's connections brought it, from 0 */
};

/* Reads one request. False at the end of the stream, or if it is malformed or over a limit.
 * Either way, the caller clears it. */
bool http_request_read(struct http_request *request, FILE *stream);

/* The value of the first header of that name in any letter case, or NULL. */
const char *http_request_header(const struct http_request *request, const char *name);

/* Frees what the request holds and leaves it empty. */
void http_request_clear(struct http_request *request);

#endif
