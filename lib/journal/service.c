#include "journal/service.h"

#include "attempt/attempt.h"
#include "base/text.h"
#include "message/safety.h"
#include "options/options.h"
#include "options/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <steady/steady.h>
#include <string.h>
#include <zlib.h>

/* Headers that differ each time that the same request is built. */
static const char *const incidental_headers[] = {
    "baggage",    "content-length", "date",       "traceparent",
    "tracestate", "user-agent",     "x-amz-date", "x-request-id",
};

bool sy_header_is_significant(const char *name)
{
    for (size_t i = 0; i < SY_COUNT(incidental_headers); i++)
        if (sy_same_name(name, incidental_headers[i]))
            return false;
    return !steady_name_is_secret(name);
}

const char *sy_append_url_stem(struct sy_buffer *text, const char *url)
{
    const char *authority = url + strcspn(url, "/") + strlen("//");
    const char *host = authority + sy_login_length(authority, authority + strlen(authority));
    const size_t length = strcspn(host, "?#");
    sy_buffer_append(text, url, (size_t)(authority - url));
    sy_buffer_append(text, host, length);
    return host + length;
}

static void add_endpoint(struct sy_service *service, const char *base, size_t length)
{
    struct sy_buffer *endpoints = &service->endpoints;
    struct sy_buffer text = {0};
    struct sy_url *url =
        sy_buffer_append(&text, base, length) ? sy_url_parse(text.bytes, NULL, NULL) : NULL;
    if (url)
        sy_append_url_stem(endpoints, url->text);
    endpoints->failed |=
        !url || !sy_buffer_append(&service->origins, url->origin, strlen(url->origin) + 1);
    while (!endpoints->failed && endpoints->bytes[endpoints->length - 1] == '/')
        endpoints->length--;
    sy_buffer_append(endpoints, "", 1);
    sy_url_release(url);
    sy_buffer_free(&text);
}

static uLong add_to_sum(uLong sum, const char *text)
{
    return crc32_z(sum, (const Bytef *)text, strlen(text) + 1);
}

bool sy_service_init(struct sy_service *service, const steady_options *options)
{
    /* A copy, since the client may be freed before the journal. */
    service->options = sy_options_for_client(options);
    sy_secrets_add_options(&service->secrets, options);
    struct sy_settings settings;
    sy_settings_resolve(&settings, options, NULL);
    if (settings.base_url)
        add_endpoint(service, settings.base_url, strlen(settings.base_url));
    size_t length = 0;
    for (const char *at = settings.endpoints; sy_next_endpoint(&at, &length); at += length)
        add_endpoint(service, at, length);
    /* Added up, so that their order does not count. */
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_options_headers(options), &at, &name, &value);)
        service->headers_sum += sy_header_is_significant(name) ? (int64_t)add_to_sum(0, value) : 0;
    return service->options && !sy_secrets_failed(&service->secrets) && !service->endpoints.failed;
}

void sy_service_free(struct sy_service *service)
{
    steady_options_free(service->options);
    sy_secrets_free(&service->secrets);
    sy_buffer_free(&service->endpoints);
    sy_buffer_free(&service->origins);
}

bool sy_service_has_origin(const struct sy_service *service, const char *origin)
{
    for (const char *at = sy_buffer_text(&service->origins); *at; at += strlen(at) + 1)
        if (strcmp(at, origin) == 0)
            return true;
    return false;
}

const char *sy_service_next_endpoint(const struct sy_service *service, const char *endpoint)
{
    const char *next = endpoint ? endpoint + strlen(endpoint) + 1 : service->endpoints.bytes;
    return next && *next ? next : NULL;
}

const char *sy_service_endpoint_at(const struct sy_service *service, size_t number)
{
    const char *endpoint = sy_service_next_endpoint(service, NULL);
    while (endpoint && --number > 0)
        endpoint = sy_service_next_endpoint(service, endpoint);
    return endpoint;
}

uint32_t sy_service_endpoint_number(const struct sy_service *service, const char *endpoint)
{
    uint32_t number = 1;
    for (const char *at = NULL; (at = sy_service_next_endpoint(service, at)); number++)
        if (endpoint && strcmp(at, endpoint) == 0)
            return number;
    return 0;
}

const char *sy_service_endpoint_of(const struct sy_service *service, const char *url)
{
    const char *endpoint = sy_service_next_endpoint(service, NULL);
    while (endpoint &&
           (strncmp(url, endpoint, strlen(endpoint)) != 0 || !strchr("/?", url[strlen(endpoint)])))
        endpoint = sy_service_next_endpoint(service, endpoint);
    return endpoint;
}

/* A key scope is a checksum in its low bits. Above it is what the run knew against a repeat, which
 * binds a later run that is merely not told the same. */
enum {
    CHECKSUM_BITS = 40,
    MOST_MINUTES = (1 << 20) - 2 /* of key-retention, kept plus one, since 0 says nothing */
};

#define KEY_IS_IGNORED (INT64_C(1) << 60)
#define METHOD_IS_UNSAFE (INT64_C(1) << 61)
#define MINUTE_US (60 * SY_SECOND)

static int64_t checksum_of(int64_t scope)
{
    return scope & ((INT64_C(1) << CHECKSUM_BITS) - 1);
}

static int64_t minutes_of(int64_t scope)
{
    return (scope >> CHECKSUM_BITS & (MOST_MINUTES + 1)) - 1;
}

const struct sy_settings *sy_service_settings(const struct sy_service *service,
                                              const steady_request *request,
                                              const struct sy_url *url, struct sy_settings *room)
{
    struct sy_request_additions own = {.is_elsewhere =
                                           url && service->origins.length > 0 &&
                                           !sy_service_has_origin(service, url->origin)};
    if (request) {
        own.options = steady_request_options(request);
        own.headers = steady_request_headers(request);
        own.omitted = steady_request_omitted_headers(request);
    }
    return sy_settings_of_request(service->options, own, url, room);
}

int64_t sy_service_key_scope(const struct sy_service *service, const struct sy_settings *settings)
{
    const struct sy_contract *contract = &settings->contract;
    const uLong sum = add_to_sum(add_to_sum(0, contract->key_header),
                                 contract->key_field ? contract->key_field : "");
    const int64_t minutes = sy_min(contract->key_retention_us / MINUTE_US, MOST_MINUTES);
    return checksum_of((int64_t)add_to_sum(sum, contract->key_quoted ? "true" : "false") +
                       service->headers_sum) |
           (minutes + 1) << CHECKSUM_BITS;
}

int64_t sy_key_scope_of_attempt(int64_t scope, const struct sy_attempt *attempt)
{
    const struct sy_retry_safety *safety = &attempt->call.safety;
    const struct sy_plan *plan = attempt->plan;
    if (safety->is_idempotent)
        return scope;
    if (!safety->dedupes && plan->settings->contract.dedupe_endpoints)
        scope |= KEY_IS_IGNORED;
    return sy_method_is_idempotent(sy_request_meant_method(plan->request, plan->settings))
               ? scope | METHOD_IS_UNSAFE
               : scope;
}

bool sy_key_scopes_match(int64_t one, int64_t other)
{
    return checksum_of(one) == checksum_of(other);
}

static bool is_set(const struct sy_service *service, const steady_request *request,
                   const char *name)
{
    return steady_options_is_set(service->options, name) ||
           steady_options_is_set(steady_request_options(request), name);
}

void sy_inherit_caution(const struct sy_service *service, steady_request *replay, int64_t earlier,
                        int64_t now)
{
    struct sy_settings said; /* and not found from the host */
    sy_settings_resolve(&said, service->options, steady_request_options(replay));
    if ((earlier & KEY_IS_IGNORED) && !said.contract.dedupe_endpoints)
        steady_request_set_option(replay, "dedupe-endpoints", "");
    if ((earlier & METHOD_IS_UNSAFE) && said.idempotent == SY_SWITCH_AUTO && !said.read_only)
        steady_request_set_option(replay, "idempotent", "false");
    const int64_t minutes = minutes_of(earlier);
    if (minutes >= 0 && minutes < minutes_of(now) && !is_set(service, replay, "key-retention")) {
        char retention[SY_INTEGER_SIZE + 1];
        (void)snprintf(retention, sizeof retention, "%" PRId64 "m", minutes);
        steady_request_set_option(replay, "key-retention", retention);
    }
}

bool sy_service_takes_for_write(const struct sy_service *service, const steady_request *request)
{
    const struct sy_settings *shared = sy_settings_at(service->options, NULL, NULL, NULL);
    return steady_request_is_write(request) || shared->idempotent == SY_SWITCH_OFF ||
           !sy_method_is_read(shared->method_of_shared_headers);
}
