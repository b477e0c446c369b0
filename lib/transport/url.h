/* URLs, parsed and escaped by libcurl. */
#ifndef SY_TRANSPORT_URL_H
#define SY_TRANSPORT_URL_H

#include "base/buffer.h"

#include <stdatomic.h>
#include <steady/types.h>

enum {
    SY_MAX_URL_BYTES = 256 * 1024
};

/* Immutable and counted. */
struct sy_url {
    atomic_uint references;
    bool is_https;
    void *parsed;       /* a CURLU */
    const char *origin; /* "https://host:443": lower case, always with the port */
    const char *target; /* the path and query */
    char text[];        /* absolute, without a fragment */
};

/* Parses an http or https URL, or with a base, a reference as in a Location or Link header, which
 * keeps the base's login within its origin. NULL with an INVALID error that shows the URL redacted.
 */
struct sy_url *sy_url_parse(const char *text, const struct sy_url *base, steady_error **error);

/* Whether the text starts with a scheme and "//", and so takes no base URL. */
bool sy_url_is_absolute(const char *url);

struct sy_url *sy_url_retain(struct sy_url *url);
void sy_url_release(struct sy_url *url);

/* Appends text with everything but unreserved characters percent-encoded. */
bool sy_url_escape(struct sy_buffer *buffer, const char *text, size_t length);

#endif
