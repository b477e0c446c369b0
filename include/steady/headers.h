/* Reading header lists, and hiding secrets. Names match in any letter case. */
#ifndef STEADY_HEADERS_H
#define STEADY_HEADERS_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* The first value of a header, or NULL. A NULL list is an empty one, here and below. */
const char *steady_headers_get(const steady_headers *headers, const char *name);

/* The next value of a repeated header, or NULL after the last. Start with *cursor at 0. */
const char *steady_headers_find(const steady_headers *headers, const char *name, size_t *cursor);

/* The next header, in order; false after the last. Start with *cursor at 0. */
bool steady_headers_next(const steady_headers *headers, size_t *cursor, const char **name,
                         const char **value);

/* Whether a header of this name carries a credential: Authorization, cookies, and names with a part
 * like api-key, token, secret, password or signature. */
bool steady_name_is_secret(const char *name);

/* Whether a header of this name is a call's idempotency key under any "key-header":
 * Idempotency-Key, and its like at the providers that have a profile. */
bool steady_name_is_key(const char *name);

/* A URL that is fit for a log: no user, password or fragment, and no query values except those that
 * choose a page, such as limit. Writes like snprintf and returns the whole length. */
size_t steady_redact_url(const char *url, char *text, size_t size);

/* A header's value that is fit for a log: secrets are hidden, and URLs redacted. Writes like
 * snprintf and returns the whole length. */
size_t steady_redact_header(const char *name, const char *value, char *text, size_t size);

/* A request's body with REDACTED for the value of each secret field, followed by a NUL, for the
 * caller to free(). defaults are the client's options, or NULL. NULL if the body is streamed, or
 * without memory. length may be NULL. */
char *steady_redact_body(const steady_request *request, const steady_options *defaults,
                         size_t *length);

STEADY_END_DECLS

#endif
