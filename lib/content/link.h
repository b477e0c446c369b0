/* The Link header of RFC 8288. */
#ifndef SY_CONTENT_LINK_H
#define SY_CONTENT_LINK_H

#include <steady/headers.h>

/* The target of the first link with this relation, as written, and its length; or NULL. A link
 * with results="false" does not count. */
const char *sy_web_link_find(const steady_headers *headers, const char *relation, size_t *length);

/* Whether a Link header that mentions this relation breaks the syntax. */
bool sy_web_link_may_be_lost(const steady_headers *headers, const char *relation);

#endif
