/* What the library needs to know about HTTP methods. */
#ifndef SY_BASE_METHOD_H
#define SY_BASE_METHOD_H

#include <steady/headers.h>

/* From the safest to repeat, to the least safe. */
enum sy_method {
    SY_GET,
    SY_HEAD,
    SY_OPTIONS,
    SY_PUT,
    SY_DELETE,
    SY_POST,
    SY_PATCH,
    SY_OTHER_METHOD, /* also work that is not HTTP */
    SY_METHOD_COUNT
};

enum sy_method sy_method_of(const char *upper_case_name);
const char *sy_method_name(enum sy_method method); /* "OTHER" for any other */

/* The headers by which a request asks to be taken for another method, and then NULL. */
extern const char *const sy_method_override_headers[];

/* The least safe of this method and those that such headers name, since a server may obey either.
 */
enum sy_method sy_method_meant(enum sy_method method, const steady_headers *headers);

static inline bool sy_method_is_read(enum sy_method method)
{
    return method <= SY_OPTIONS;
}

static inline bool sy_method_is_idempotent(enum sy_method method)
{
    return method <= SY_DELETE;
}

static inline bool sy_method_takes_key(enum sy_method method)
{
    return method == SY_POST || method == SY_PUT || method == SY_PATCH;
}

#endif
