/* Requests. Setters remember their first error and sending reports it, so check once. */
#ifndef STEADY_REQUEST_H
#define STEADY_REQUEST_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* A new request. The URL is absolute, or relative to the client's "base-url". The method is put in
 * upper case. NULL without memory, which sending reports like any other error. One request can be
 * sent many times, changed between sends, and read by several threads at once. */
steady_request *steady_request_new(const char *method, const char *url);

/* A new request from a row, as in a file for `steady batch`: a JSON object with "url" and any of
 * "method", "headers", "idempotency_key", "scope" and one of "json", "form" and "body". Numbers are
 * sent as typed. "id", "meta" and "queue" are left to the caller. NULL with *error set, if error is
 * not NULL, for anything else; the message names the field and quotes no value. */
steady_request *steady_request_from_json(const char *text, size_t length, steady_error **error);

/* A cheap, independent copy. NULL without memory. */
steady_request *steady_request_copy(const steady_request *request);

/* Frees a request. Calls made from it go on. */
void steady_request_free(steady_request *request);

/* The first error that a setter met, or NULL. */
const char *steady_request_error(const steady_request *request);

/* Replaces the URL. */
void steady_request_set_url(steady_request *request, const char *url);

/* Appends one path segment, escaped. "", "." and ".." are errors: no escape keeps them text. */
void steady_request_add_path(steady_request *request, const char *segment);

/* Appends a query parameter, escaped. */
void steady_request_add_query(steady_request *request, const char *name, const char *value);

/* Replaces every query parameter of this name with one, escaped. A NULL value removes them. */
void steady_request_set_query(steady_request *request, const char *name, const char *value);

/* Replaces every header of this name. A NULL value sends none, not even the client's default. */
void steady_request_set_header(steady_request *request, const char *name, const char *value);

/* Appends a header, keeping others of the same name. */
void steady_request_add_header(steady_request *request, const char *name, const char *value);

/* Uses the caller's own idempotency key, untouched. This is the caller's word that the server
 * honours it, so the request becomes safe to repeat, unless a profile or "dedupe-endpoints" leaves
 * its endpoint out. */
void steady_request_set_idempotency_key(steady_request *request, const char *key);

/* Overrides one of the client's options for this request. */
void steady_request_set_option(steady_request *request, const char *name, const char *value);

/* Overrides the client with everything that is set in options, callbacks included. */
void steady_request_set_options(steady_request *request, const steady_options *options);

/* A moment on a client's monotonic clock. */
typedef struct {
    int64_t at_us;
} steady_deadline;

/* The moment that lies after_ms from now. */
steady_deadline steady_deadline_after_ms(const steady_client *client, int64_t after_ms);

/* Reads the deadline of a request being served from one of its headers: X-Request-Timeout-Ms,
 * grpc-timeout, Connect-Timeout-Ms or x-envoy-expected-rq-timeout-ms. Call it as that request
 * arrives. False, leaving *deadline alone, for any other header or a value that does not parse. */
bool steady_deadline_from_header(const steady_client *client, const char *name, const char *value,
                                 steady_deadline *deadline);

/* Ends the request's calls by this moment, or by the "deadline" option if that is sooner. */
void steady_request_set_deadline(steady_request *request, steady_deadline deadline);

/* The method, in upper case. Getters lend until the request is changed or freed. */
const char *steady_request_method(const steady_request *request);

/* Whether it may change the server: any method but GET, HEAD and OPTIONS, unless its own
 * "read-only" or "idempotent" says otherwise. */
bool steady_request_is_write(const steady_request *request);

/* The URL as built so far, without the client's base URL. */
const char *steady_request_url(const steady_request *request);

/* The request's own headers, with its body's Content-Type. */
const steady_headers *steady_request_headers(const steady_request *request);

/* The key given to steady_request_set_idempotency_key, or NULL. */
const char *steady_request_idempotency_key(const steady_request *request);

/* The request's overrides, or NULL if it has none. */
const steady_options *steady_request_options(const steady_request *request);

STEADY_END_DECLS

#endif
