#include "base/method.h"

#include "base/text.h"

#include <string.h>

static const char *const names[SY_METHOD_COUNT] = {
    [SY_GET] = "GET",     [SY_HEAD] = "HEAD",          [SY_OPTIONS] = "OPTIONS",
    [SY_PUT] = "PUT",     [SY_DELETE] = "DELETE",      [SY_POST] = "POST",
    [SY_PATCH] = "PATCH", [SY_OTHER_METHOD] = "OTHER",
};

enum sy_method sy_method_of(const char *upper_case_name)
{
    enum sy_method method = SY_GET;
    while (method < SY_OTHER_METHOD && strcmp(names[method], upper_case_name) != 0)
        method++;
    return method;
}

const char *sy_method_name(enum sy_method method)
{
    return names[method];
}

const char *const sy_method_override_headers[] = {"X-HTTP-Method-Override", "X-HTTP-Method",
                                                  "X-Method-Override", NULL};

static enum sy_method named_by(const char *name, const char *value)
{
    const char *const *known = sy_method_override_headers;
    while (*known && !sy_same_name(name, *known))
        known++;
    enum sy_method method = SY_GET;
    while (*known && *value && method < SY_OTHER_METHOD && !sy_same_name(value, names[method]))
        method++;
    return method;
}

enum sy_method sy_method_meant(enum sy_method method, const steady_headers *headers)
{
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; method < SY_POST && steady_headers_next(headers, &at, &name, &value);) {
        const enum sy_method named = *name == 'X' || *name == 'x' ? named_by(name, value) : SY_GET;
        method = named > method ? named : method;
    }
    return method;
}
