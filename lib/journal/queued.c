/* What is fixed about a call when it is left for a worker. steady.submit does the same in SQL. */
#include "base/error.h"
#include "base/method.h"
#include "journal/stored_request.h"
#include "options/profile.h"
#include "options/settings.h"

#include <steady/steady.h>
#include <string.h>

bool sy_describe_for_worker(struct sy_description *description, const struct sy_service *service,
                            const steady_request *request, steady_error **error)
{
    if (!sy_describe(description, service, request, error))
        return false;
    struct sy_request_part part;
    for (size_t at = 0; sy_description_next(description, &at, &part);)
        if (part.kind == SY_PART_WITHHELD)
            return sy_fail(error, STEADY_FAULT_INVALID,
                           "the request's %s%s%s holds a secret, and a journal stores none: give "
                           "credentials to the worker, and name a field that is no secret in "
                           "\"public-fields\"",
                           part.name, *part.value ? " " : "", part.value);
    return true;
}

const char *sy_key_for(const steady_request *request, char room[UUID_STR_LEN])
{
    const char *own = steady_request_idempotency_key(request);
    for (const char *const *name = sy_key_headers; !own && *name; name++)
        own = steady_headers_get(steady_request_headers(request), *name);
    if (own || !sy_method_takes_key(sy_method_of(steady_request_method(request))))
        return own;
    uuid_t key;
    uuid_generate_random(key);
    uuid_unparse_lower(key, room);
    return room;
}

struct sy_blob *sy_queue_of(const steady_request *request, struct sy_blob *otherwise)
{
    const steady_options *overrides = steady_request_options(request);
    if (otherwise && !steady_options_is_set(overrides, "queue"))
        return sy_blob_retain(otherwise);
    struct sy_settings settings;
    sy_settings_resolve(&settings, NULL, overrides);
    return sy_blob_new(settings.queue, strlen(settings.queue));
}
