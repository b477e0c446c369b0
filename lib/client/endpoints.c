#include "client/endpoints.h"

#include "base/error.h"
#include "options/profile.h"

#include <stdlib.h>
#include <string.h>

static bool add(struct sy_endpoints *endpoints, const char *text, size_t length,
                steady_error **error)
{
    struct sy_endpoint *endpoint = &endpoints->each[endpoints->count++];
    if ((endpoint->base_text = strndup(text, length)))
        endpoint->base = sy_url_parse(endpoint->base_text, NULL, error);
    else
        sy_fail_no_memory(error);
    if (!endpoint->base)
        return false;
    endpoints->origins[endpoints->count - 1] = endpoint->base->origin;
    return sy_buffer_printf(&endpoints->name, "%s%s", endpoints->count > 1 ? "," : "",
                            endpoint->base->origin) ||
           sy_fail_no_memory(error);
}

static int profile_of(const char *origin)
{
    return sy_profile_of_host(strchr(origin, '/') + 2);
}

/* A call's key and rules are fixed before it is known where it will go. */
static bool check_profile(const struct sy_endpoints *endpoints, steady_error **error)
{
    const char *first = endpoints->origins[0];
    const char *latest = endpoints->origins[endpoints->count - 1];
    return profile_of(latest) == profile_of(first) ||
           sy_fail(error, STEADY_FAULT_INVALID,
                   "the endpoints %s and %s have different profiles: name one for all with the "
                   "option profile",
                   first, latest);
}

bool sy_endpoints_init(struct sy_endpoints *endpoints, const struct sy_settings *settings,
                       steady_error **error)
{
    size_t count = 0;
    size_t length = 0;
    for (const char *at = settings->endpoints; sy_next_endpoint(&at, &length); at += length)
        count++;
    if (settings->endpoints && settings->base_url)
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "options endpoints and base-url exclude each other");
    if (settings->endpoints && (count == 0 || count > SY_MOST_ENDPOINTS))
        return sy_fail(error, STEADY_FAULT_INVALID, "option endpoints takes from 1 to %d URLs",
                       SY_MOST_ENDPOINTS);
    endpoints->each = calloc(count + 1, sizeof *endpoints->each);
    endpoints->origins = calloc(count + 1, sizeof *endpoints->origins);
    if (!endpoints->each || !endpoints->origins)
        return sy_fail_no_memory(error);
    if (settings->base_url)
        return add(endpoints, settings->base_url, strlen(settings->base_url), error);
    for (const char *at = settings->endpoints; sy_next_endpoint(&at, &length); at += length)
        if (!add(endpoints, at, length, error) ||
            (settings->profile == SY_PROFILE_AUTO && !check_profile(endpoints, error)))
            return false;
    endpoints->count += count == 0;
    return true;
}

void sy_endpoints_free(struct sy_endpoints *endpoints)
{
    for (struct sy_endpoint *at = endpoints->each; endpoints->count > 0; at++, endpoints->count--) {
        sy_url_release(at->base);
        free(at->base_text);
        sy_buffer_free(&at->last_text);
        sy_url_release(at->last_url);
    }
    free(endpoints->each);
    free(endpoints->origins);
    sy_buffer_free(&endpoints->name);
}

bool sy_endpoints_apply(const struct sy_endpoints *endpoints, const struct sy_plan *plan)
{
    return endpoints->count > 1 && !sy_plan_is_work(plan) &&
           !plan->settings->from_request.base_url &&
           !sy_url_is_absolute(sy_buffer_text(&plan->request->url));
}

/* Appended rather than resolved, so that "/charges" keeps the base's "/v1" and "//host" stays a
 * path. A query of the base goes on every call. */
static void join_base(struct sy_buffer *joined, const char *base, const char *url)
{
    size_t stem = strcspn(base, "?#");
    const char *shared_query = base + stem + (base[stem] == '?');
    const size_t path = strcspn(url, "?#");
    const size_t slashes = strspn(url, "/");
    while (path > 0 && stem > 0 && base[stem - 1] == '/')
        stem--;
    sy_buffer_append(joined, base, stem);
    sy_buffer_append(joined, "/", path > 0);
    sy_buffer_append(joined, url + slashes, strcspn(url + slashes, "#"));
    if (*shared_query && *shared_query != '#') {
        sy_buffer_append_text(joined, url[path] == '?' ? "&" : "?");
        sy_buffer_append_text(joined, shared_query);
    }
}

static struct sy_url *parse_url(const char *base, const char *text, steady_error **error)
{
    if (!base || sy_url_is_absolute(text))
        return sy_url_parse(text, NULL, error);
    struct sy_buffer joined = {0};
    join_base(&joined, base, text);
    struct sy_url *url = NULL;
    if (joined.failed)
        sy_fail_no_memory(error);
    else
        url = sy_url_parse(joined.bytes, NULL, error);
    sy_buffer_free(&joined);
    return url;
}

struct sy_url *sy_endpoints_url(struct sy_endpoints *endpoints, size_t index,
                                const struct sy_plan *plan, steady_error **error)
{
    struct sy_endpoint *endpoint = &endpoints->each[index];
    const char *text = sy_buffer_text(&plan->request->url);
    struct sy_url *link = plan->request->extras->link;
    if (link && strcmp(link->text, text) == 0)
        return sy_url_retain(link);
    if (plan->settings->from_request.base_url)
        return parse_url(plan->settings->base_url, text, error);
    if (endpoint->last_url && strcmp(sy_buffer_text(&endpoint->last_text), text) == 0)
        return sy_url_retain(endpoint->last_url);
    struct sy_url *url = parse_url(endpoint->base_text, text, error);
    if (url) {
        sy_url_release(endpoint->last_url);
        sy_buffer_truncate(&endpoint->last_text, 0);
        endpoint->last_url =
            sy_buffer_append_text(&endpoint->last_text, text) ? sy_url_retain(url) : NULL;
    }
    return url;
}

bool sy_endpoints_cover(const struct sy_endpoints *endpoints, const struct sy_url *url)
{
    for (size_t i = 0; i < endpoints->count; i++)
        if (!endpoints->origins[i] || strcmp(endpoints->origins[i], url->origin) == 0)
            return true;
    return false;
}
