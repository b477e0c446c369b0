#include "base/method.h"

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
