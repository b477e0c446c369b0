/* Reading a stored request. */
#include "base/error.h"
#include "base/text.h"
#include "journal/stored_request.h"
#include "options/table.h"

#include <steady/steady.h>
#include <string.h>

static bool is_row(const struct sy_blob *stored)
{
    return stored->bytes[0] == '{';
}

static bool next_part(const char *bytes, size_t length, size_t *at, struct sy_request_part *part)
{
    if (*at >= length || bytes[*at] == SY_PART_BODY)
        return false;
    part->kind = (enum sy_part_kind)(unsigned char)bytes[*at];
    part->name = bytes + *at + 1;
    part->value = part->name + strlen(part->name) + 1;
    if (part->value >= bytes + length)
        return false;
    *at = (size_t)(part->value - bytes) + strlen(part->value) + 1;
    return true;
}

bool sy_stored_request_next(const struct sy_blob *stored, size_t *at, struct sy_request_part *part)
{
    return stored && !is_row(stored) && next_part(stored->bytes, stored->length, at, part);
}

bool sy_description_next(const struct sy_description *description, size_t *at,
                         struct sy_request_part *part)
{
    return next_part(description->parts.bytes, description->parts.length, at, part);
}

static steady_request *request_of_parts(const struct sy_blob *stored)
{
    size_t at = 0;
    struct sy_request_part part = {.name = "", .value = ""};
    while (part.kind != SY_PART_LINE && sy_stored_request_next(stored, &at, &part))
        continue;
    steady_request *request = steady_request_new(part.name, part.value);
    while (sy_stored_request_next(stored, &at, &part)) {
        if (part.kind == SY_PART_HEADER)
            steady_request_add_header(request, part.name, part.value);
        else if (part.kind == SY_PART_OMITTED)
            steady_request_set_header(request, part.name, NULL);
        else if (part.kind == SY_PART_KEY)
            steady_request_set_idempotency_key(request, part.value);
        else if (part.kind == SY_PART_OPTION)
            steady_request_set_option(request, part.name, part.value);
    }
    if (at + 1 < stored->length)
        steady_request_set_body(request, NULL, stored->bytes + at + 1, stored->length - at - 1);
    return request;
}

/* A client without a base URL sends a call where it went before. */
static bool make_absolute(steady_request *request, const char *endpoint)
{
    const char *relative = steady_request_url(request);
    struct sy_buffer url = {0};
    const bool is_made =
        sy_buffer_printf(&url, "%s/%s", endpoint, relative + strspn(relative, "/"));
    if (is_made)
        steady_request_set_url(request, url.bytes);
    sy_buffer_free(&url);
    return is_made;
}

steady_request *sy_rebuild(const struct sy_record *record, const struct sy_service *service,
                           steady_error **error)
{
    const struct sy_blob *stored = record->blobs[SY_BLOB_REQUEST];
    if (!stored) {
        sy_fail(error, STEADY_FAULT_INVALID, "the request of id \"%s\" was pruned from the journal",
                sy_record_text(record, SY_BLOB_ID));
        return NULL;
    }
    steady_request *request = is_row(stored)
                                  ? steady_request_from_json(stored->bytes, stored->length, error)
                                  : request_of_parts(stored);
    const char *endpoint = sy_record_text(record, SY_BLOB_ENDPOINT);
    if (request &&
        (!endpoint || sy_service_next_endpoint(service, NULL) ||
         sy_url_is_absolute(steady_request_url(request)) || make_absolute(request, endpoint)))
        return request;
    steady_request_free(request);
    sy_fail_no_memory(error);
    return NULL;
}

static bool withholds(const struct sy_description *description,
                      const struct sy_request_part *wanted)
{
    struct sy_request_part part;
    for (size_t at = 0; sy_description_next(description, &at, &part);)
        if (part.kind == SY_PART_WITHHELD && strcmp(part.name, wanted->name) == 0 &&
            sy_same_name(part.value, wanted->value))
            return true;
    return false;
}

/* A field that was secret when it was stored need not be now. */
static bool has_openly(const steady_request *request, const struct sy_request_part *wanted)
{
    size_t length = 0;
    if (strcmp(wanted->name, "body") == 0)
        return steady_request_body(request, &length) && length > 0;
    const char *query = strchr(steady_request_url(request), '?');
    for (length = strlen(wanted->value); query; query = strchr(query + 1, '&'))
        if (strncmp(query + 1, wanted->value, length) == 0 && query[1 + length] == '=')
            return strcmp(wanted->name, "query parameter") == 0;
    return false;
}

/* The client's own credentials are no substitute: they may be another account's. */
bool sy_check_is_whole(const struct sy_blob *stored, const steady_request *request,
                       const struct sy_description *description, steady_error **error)
{
    struct sy_request_part part;
    for (size_t at = 0; sy_stored_request_next(stored, &at, &part);)
        if (part.kind == SY_PART_WITHHELD && !withholds(description, &part) &&
            !has_openly(request, &part))
            return sy_fail(error, STEADY_FAULT_INVALID,
                           "not sent: its %s%s%s holds a credential, so it was not stored, and it "
                           "was not supplied again",
                           part.name, *part.value ? " " : "", part.value);
    return true;
}

bool sy_check_shared_headers(const struct sy_blob *stored, const struct sy_service *service,
                             steady_error **error)
{
    struct sy_request_part part;
    for (size_t at = 0; sy_stored_request_next(stored, &at, &part);)
        if (part.kind == SY_PART_SHARED &&
            !steady_headers_get(steady_options_headers(service->options), part.name))
            return sy_fail(error, STEADY_FAULT_INVALID,
                           "not sent: it was made with the shared header %s, which was not "
                           "supplied again",
                           part.name);
    return true;
}

bool sy_record_fingerprint(struct sy_record *record, const struct sy_service *service)
{
    /* Secret headers and options never counted, so a request is whole without them. */
    struct sy_request_part part;
    for (size_t at = 0; sy_stored_request_next(record->blobs[SY_BLOB_REQUEST], &at, &part);)
        if (part.kind == SY_PART_WITHHELD && strcmp(part.name, "header") != 0 &&
            strcmp(part.name, "option") != 0)
            return true;
    if (!record->blobs[SY_BLOB_REQUEST])
        return true;
    static const struct sy_service none;
    const struct sy_service *known = service ? service : &none;
    steady_error *error = NULL;
    struct sy_description description = {0};
    steady_request *request = sy_rebuild(record, known, &error);
    const bool is_described = request && sy_describe(&description, known, request, &error) &&
                              (service || !description.has_secrets);
    if (is_described)
        sy_blob_replace(&record->blobs[SY_BLOB_FINGERPRINT],
                        sy_description_fingerprint(&description));
    const bool had_memory = is_described ? record->blobs[SY_BLOB_FINGERPRINT] != NULL
                                         : steady_error_fault(error) != STEADY_FAULT_NO_MEMORY;
    steady_error_free(error);
    sy_description_free(&description);
    steady_request_free(request);
    return had_memory;
}

bool sy_check_route(const struct sy_blob *stored, const steady_request *request,
                    steady_error **error)
{
    if (steady_headers_get(steady_request_headers(request), "Host"))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "not sent: the header Host is the worker's to set");
    struct sy_request_part part;
    for (size_t at = 0; sy_stored_request_next(stored, &at, &part);) {
        const struct sy_option *option =
            part.kind == SY_PART_OPTION ? sy_option_find(part.name) : NULL;
        if (option &&
            ((option->traits & SY_IS_SECRET) || strcmp(option->topic, "Connections") == 0))
            return sy_fail(error, STEADY_FAULT_INVALID,
                           "not sent: the option %s is the worker's to set", part.name);
    }
    return true;
}
