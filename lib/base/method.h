/* What the library needs to know about HTTP methods. */
#ifndef SY_BASE_METHOD_H
#define SY_BASE_METHOD_H

#include <stdbool.h>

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
