/* The lists that "dedupe-endpoints" takes. */
#include "options/profile.h"
#include "options/settings.h"

#include <string.h>

/* One entry, as spans of the list. */
struct endpoint {
    const char *method;
    size_t method_length;
    const char *path;
    const char *path_end;
};

static bool next_endpoint(const char **list, struct endpoint *endpoint)
{
    endpoint->method = *list + strspn(*list, ", \t");
    endpoint->method_length = strcspn(endpoint->method, ", \t");
    endpoint->path = endpoint->method + endpoint->method_length;
    endpoint->path += strspn(endpoint->path, " \t");
    endpoint->path_end = endpoint->path + strcspn(endpoint->path, ", \t");
    *list = endpoint->path_end;
    return endpoint->method_length > 0;
}

/* Braces enclose a whole segment, a star is the whole of the last one, and there is no query. */
static bool is_valid_path(const char *path, const char *end)
{
    if (*path != '/')
        return false;
    while (path < end) {
        const size_t length = strcspn(++path, "/, \t");
        const bool is_variable = length > 2 && path[0] == '{' && path[length - 1] == '}';
        const bool is_rest = path[0] == '*' && path + 1 == end;
        if (!is_variable && !is_rest && strcspn(path, "{}?#*") < length)
            return false;
        path += length;
    }
    return true;
}

bool sy_endpoints_are_valid(const char *endpoints)
{
    struct endpoint endpoint;
    while (next_endpoint(&endpoints, &endpoint))
        if (strspn(endpoint.method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != endpoint.method_length ||
            !is_valid_path(endpoint.path, endpoint.path_end))
            return false;
    return true;
}

static bool path_matches(const char *pattern, const char *end, const char *target)
{
    while (pattern < end) {
        if (*pattern == '*')
            return true;
        if (*pattern == '{') {
            const size_t length = strcspn(target, "/?");
            if (length == 0)
                return false;
            target += length;
            pattern += strcspn(pattern, "/, \t");
        } else if (*pattern++ != *target++) {
            return false;
        }
    }
    return *target == '\0' || *target == '?';
}

bool sy_endpoints_match(const char *endpoints, const char *method, const char *target)
{
    struct endpoint endpoint;
    while (endpoints && next_endpoint(&endpoints, &endpoint))
        if (strlen(method) == endpoint.method_length &&
            memcmp(method, endpoint.method, endpoint.method_length) == 0 &&
            path_matches(endpoint.path, endpoint.path_end, target))
            return true;
    return false;
}
