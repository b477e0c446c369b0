/* Taking a request apart. What goes into a fingerprint is part of the stored format. */
#include "base/error.h"
#include "base/text.h"
#include "journal/stored_request.h"
#include "options/settings.h"

#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>

/* Lets libcurl put a relative URL in its usual form when the service is not known. */
#define NO_ENDPOINT "http://service.invalid"

static void append_ended(struct sy_buffer *text, const char *value)
{
    sy_buffer_append(text, value, strlen(value) + 1);
}

static void put_part(struct sy_buffer *parts, enum sy_part_kind kind, const char *name,
                     const char *value)
{
    sy_buffer_append(parts, &(char){(char)kind}, 1);
    append_ended(parts, name);
    append_ended(parts, value);
}

static void withhold(struct sy_description *description, const char *place, const char *name)
{
    put_part(&description->parts, SY_PART_WITHHELD, place, name);
    description->has_secrets = true;
}

static struct sy_url *parse_url(const struct sy_service *service, const steady_request *request,
                                steady_error **error)
{
    const char *given = steady_request_url(request);
    if (sy_url_is_absolute(given))
        return sy_url_parse(given, NULL, error);
    struct sy_buffer joined = {0};
    const steady_options *overrides = steady_request_options(request);
    if (steady_options_is_set(overrides, "base-url")) {
        if (sy_buffer_reserve(&joined, steady_options_get(overrides, "base-url", NULL, 0)))
            steady_options_get(overrides, "base-url", joined.bytes, joined.capacity);
        joined.length = strcspn(sy_buffer_text(&joined), "?#");
        while (joined.length > 0 && joined.bytes[joined.length - 1] == '/')
            joined.length--;
    } else {
        const char *endpoint = sy_service_next_endpoint(service, NULL);
        sy_buffer_append_text(&joined, endpoint ? endpoint : NO_ENDPOINT);
    }
    sy_buffer_append(&joined, "/", 1);
    struct sy_url *url = sy_buffer_append_text(&joined, given + strspn(given, "/"))
                             ? sy_url_parse(joined.bytes, NULL, error)
                             : NULL;
    if (joined.failed)
        sy_fail_no_memory(error);
    sy_buffer_free(&joined);
    return url;
}

static void put_query(struct sy_description *description, const struct sy_secrets *secrets,
                      const char *query)
{
    struct sy_buffer *url = &description->url;
    const size_t stem_length = url->length;
    struct sy_secret_scan scan;
    sy_secret_scan_query(&scan, secrets, query + 1, strlen(query + 1));
    for (; sy_secret_next(&scan); query = scan.value_end + (*scan.value_end == '&')) {
        sy_buffer_append(url, query, (size_t)(scan.start - query));
        withhold(description, "query parameter", scan.name);
    }
    sy_buffer_append_text(url, query);
    description->parts.failed |= scan.failed;
    while (!url->failed && url->length > stem_length &&
           (url->length == stem_length + 1 || url->bytes[url->length - 1] == '&'))
        sy_buffer_truncate(url, url->length - 1);
}

static const char *relative_url(const struct sy_description *description)
{
    return sy_buffer_text(&description->url) +
           (description->endpoint ? strlen(description->endpoint) : 0);
}

static void put_line(struct sy_description *description, const struct sy_service *service,
                     const struct sy_secrets *secrets, const steady_request *request,
                     const struct sy_url *url)
{
    const bool is_absolute = sy_url_is_absolute(steady_request_url(request));
    const char *rest = NULL;
    if (!is_absolute && sy_has_prefix(url->text, NO_ENDPOINT "/")) {
        rest = url->text + strlen(NO_ENDPOINT);
        sy_buffer_append(&description->url, rest, strcspn(rest, "?"));
        rest += strcspn(rest, "?");
    } else {
        rest = sy_append_url_stem(&description->url, url->text);
        if (description->url.length < (size_t)(rest - url->text))
            withhold(description, "header", "Authorization");
    }
    if (*rest == '?')
        put_query(description, secrets, rest);
    const char *text = sy_buffer_text(&description->url);
    description->endpoint = sy_service_endpoint_of(service, text);
    put_part(&description->parts, SY_PART_LINE, steady_request_method(request),
             is_absolute ? text : relative_url(description));
}

/* Returns a sum that neither the order of different headers nor the case of a name changes. */
static uint64_t put_headers(struct sy_description *description, const steady_request *request)
{
    const steady_headers *headers = steady_request_headers(request);
    const char *name = NULL;
    const char *value = NULL;
    uint64_t sum = 0;
    for (size_t at = 0; steady_headers_next(headers, &at, &name, &value);) {
        const bool is_significant = sy_header_is_significant(name);
        if (!is_significant && steady_name_is_secret(name))
            withhold(description, "header", name);
        else
            put_part(&description->parts, SY_PART_HEADER, name, value);
        if (!is_significant)
            continue;
        uint64_t one = 0;
        for (const char *letter = name; *letter; letter++)
            one = sy_checksum(one, &(char){sy_lower(*letter)}, 1);
        for (size_t each = 0; (value = steady_headers_find(headers, name, &each));)
            one = sy_checksum(one, value, strlen(value) + 1);
        sum += one;
    }
    headers = steady_request_omitted_headers(request);
    for (size_t at = 0; steady_headers_next(headers, &at, &name, &value);)
        put_part(&description->parts, SY_PART_OMITTED, name, "");
    return sum;
}

static void put_shared_headers(struct sy_buffer *parts, const steady_options *client)
{
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0;
         client && steady_headers_next(steady_options_headers(client), &at, &name, &value);)
        if (sy_header_is_significant(name))
            put_part(parts, SY_PART_SHARED, name, "");
}

/* The fingerprint depends on it, so whoever looks for the same request needs it. */
static void put_fields(struct sy_buffer *parts, const char *name, const struct sy_buffer *list)
{
    if (list->length > 0)
        put_part(parts, SY_PART_FIELDS, name, list->bytes);
}

static void put_option(struct sy_description *description, const steady_options *options,
                       size_t index)
{
    struct sy_buffer *parts = &description->parts;
    const char *name = steady_option_describe(index, STEADY_OPTION_NAME);
    /* The stored URL already has the base in it. */
    if (!steady_options_is_set(options, name) || strcmp(name, "base-url") == 0)
        return;
    if (strcmp(name, "user") == 0 || strcmp(name, "bearer") == 0) {
        withhold(description, "header", "Authorization");
    } else if (steady_option_is_secret(index)) {
        withhold(description, "option", name);
    } else {
        const size_t length = steady_options_get(options, name, NULL, 0);
        put_part(parts, SY_PART_OPTION, name, "");
        if (!sy_buffer_reserve(parts, length))
            return;
        steady_options_get(options, name, parts->bytes + parts->length - 1, length + 1);
        parts->length += length;
        parts->bytes[parts->length] = '\0';
    }
}

/* A body with a secret is not stored at all: it could not be put together byte for byte. */
static struct sy_digest put_body(struct sy_description *description,
                                 const struct sy_secrets *secrets, const steady_request *request)
{
    size_t length = 0;
    const char *body = steady_request_body(request, &length);
    struct sy_secret_scan scan;
    sy_secret_scan_body(&scan, secrets,
                        steady_headers_get(steady_request_headers(request), "Content-Type"), body,
                        length);
    struct sy_buffer rest = {0};
    const char *kept = body;
    for (; sy_secret_next(&scan); kept = scan.value_end)
        sy_buffer_append(&rest, kept, (size_t)(scan.value - kept));
    description->parts.failed |= scan.failed;
    if (kept == body)
        return sy_digest_of(body, length);
    withhold(description, "body", "");
    description->body_is_withheld = true;
    description->parts.failed |= !sy_buffer_append(&rest, kept, (size_t)(body + length - kept));
    const struct sy_digest digest = sy_digest_of(sy_buffer_text(&rest), rest.length);
    sy_buffer_free(&rest);
    return digest;
}

static void put_request(struct sy_description *description, const struct sy_secrets *secrets,
                        const steady_request *request)
{
    const uint64_t headers_sum = put_headers(description, request);
    const char *key = steady_request_idempotency_key(request);
    if (key)
        put_part(&description->parts, SY_PART_KEY, "", key);
    const steady_options *overrides = steady_request_options(request);
    for (size_t i = 0; overrides && i < steady_option_count(); i++)
        put_option(description, overrides, i);

    struct sy_buffer rest = {0};
    const struct sy_digest body = put_body(description, secrets, request);
    sy_buffer_append(&rest, &body, sizeof body);
    for (unsigned shift = 0; shift < 64; shift += 8)
        sy_buffer_append(&rest, &(unsigned char){(unsigned char)(headers_sum >> shift)}, 1);
    append_ended(&rest, steady_request_method(request));
    append_ended(&rest, key ? key : "");
    description->parts.failed |= rest.failed;
    description->rest = sy_digest_of(sy_buffer_text(&rest), rest.length);
    sy_buffer_free(&rest);
}

bool sy_check_storable(const steady_request *request, steady_error **error)
{
    size_t length = 0;
    if (steady_request_error(request))
        return sy_fail(error, STEADY_FAULT_INVALID, "%s", steady_request_error(request));
    if (!steady_request_body(request, &length))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "a journalled call cannot have a streamed body: it could not be sent again "
                       "after a restart");
    return length <= SY_BODY_MAX_BYTES ||
           sy_fail(error, STEADY_FAULT_INVALID,
                   "the body has %zu bytes, and a journal takes at most %d MiB", length,
                   SY_BODY_MAX_MB);
}

bool sy_describe(struct sy_description *description, const struct sy_service *service,
                 const steady_request *request, steady_error **error)
{
    struct sy_url *url =
        sy_check_storable(request, error) ? parse_url(service, request, error) : NULL;
    if (!url)
        return false;
    const steady_options *overrides = steady_request_options(request);
    const bool has_own_names = steady_options_is_set(overrides, "secret-fields") ||
                               steady_options_is_set(overrides, "public-fields");
    struct sy_secrets own = {0};
    sy_secrets_add_options(&own, has_own_names ? service->options : NULL);
    sy_secrets_add_options(&own, has_own_names ? overrides : NULL);
    const struct sy_secrets *secrets = has_own_names ? &own : &service->secrets;
    put_shared_headers(&description->parts, service->options);
    put_fields(&description->parts, "secret_fields", &secrets->secret_fields);
    put_fields(&description->parts, "public_fields", &secrets->public_fields);
    put_line(description, service, secrets, request, url);
    put_request(description, secrets, request);
    if (service->options) {
        struct sy_settings room;
        const struct sy_settings *settings = sy_service_settings(service, request, url, &room);
        description->key_scope = sy_service_key_scope(service, settings);
        description->key_retention_us = settings->contract.key_retention_us;
        description->retry_for_us = settings->retry_for_us;
        const bool counts_waits =
            settings->deadline_includes_queue &&
            (settings->deadline_us != SY_AUTO || !settings->deadline_per_attempt);
        description->deadline_us = counts_waits ? settings->deadline_us : SY_NEVER;
    }
    const bool is_whole =
        !description->parts.failed && !description->url.failed && !sy_secrets_failed(&own);
    sy_secrets_free(&own);
    sy_url_release(url);
    return is_whole || sy_fail_no_memory(error);
}

void sy_description_free(struct sy_description *description)
{
    sy_buffer_free(&description->parts);
    sy_buffer_free(&description->url);
}

struct sy_blob *sy_description_store(const struct sy_description *description,
                                     const steady_request *request)
{
    const struct sy_buffer *parts = &description->parts;
    if (description->body_is_withheld)
        return sy_blob_new(parts->bytes, parts->length);
    size_t length = 0;
    const char *body = steady_request_body(request, &length);
    struct sy_blob *stored = sy_blob_new(NULL, parts->length + 1 + length);
    if (stored) {
        memcpy(stored->bytes, parts->bytes, parts->length);
        stored->bytes[parts->length] = SY_PART_BODY;
        memcpy(stored->bytes + parts->length + 1, body, length);
    }
    return stored;
}

static struct sy_digest fingerprint_at(const struct sy_description *description, const char *url)
{
    const struct sy_digest both[] = {description->rest, sy_digest_of(url, strlen(url))};
    return sy_digest_of(both, sizeof both);
}

struct sy_blob *sy_description_fingerprint(const struct sy_description *description)
{
    const struct sy_digest digest = fingerprint_at(description, relative_url(description));
    return sy_blob_new(&digest, sizeof digest);
}

static bool matches_at(const struct sy_description *description, const char *url,
                       const struct sy_blob *fingerprint)
{
    const struct sy_digest digest = fingerprint_at(description, url);
    return fingerprint->length == sizeof digest &&
           memcmp(fingerprint->bytes, &digest, sizeof digest) == 0;
}

/* A fingerprint is of the URL relative to the service, if there was one. The same absolute URL is
 * always the same call. The same relative one is, unless it has had an effect at another service.
 */
bool sy_description_matches(const struct sy_description *description,
                            const struct sy_service *service, const struct sy_record *record)
{
    const struct sy_blob *fingerprint = record->blobs[SY_BLOB_FINGERPRINT];
    const char *url = sy_buffer_text(&description->url);
    const char *endpoint = sy_record_text(record, SY_BLOB_ENDPOINT);
    const bool may_move =
        !endpoint || *url == '/' || sy_service_endpoint_of(service, endpoint) ||
        (record->outcome == STEADY_FAILED && !record->is_final && !record->was_resolved);
    return (may_move && matches_at(description, relative_url(description), fingerprint)) ||
           matches_at(description, url, fingerprint) ||
           (endpoint && strncmp(url, endpoint, strlen(endpoint)) == 0 &&
            matches_at(description, url + strlen(endpoint), fingerprint));
}
