#include "message/key.h"

#include "base/error.h"
#include "base/text.h"
#include "content/key_field.h"
#include "message/safety.h"
#include "options/profile.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <uuid/uuid.h>

enum {
    UUID_LENGTH = 36
};

static bool check_length(const struct sy_contract *contract, size_t length, steady_error **error)
{
    if (length == 0)
        return sy_fail(error, STEADY_FAULT_INVALID, "the idempotency key is empty");
    return (int64_t)length <= contract->key_max_length ||
           sy_fail(error, STEADY_FAULT_INVALID,
                   "the idempotency key has %zu characters, and key-max-length is %" PRId64, length,
                   contract->key_max_length);
}

/* uuid_generate_random would make several system calls for each key. */
static bool generate(steady_result *result, const struct sy_contract *contract,
                     struct sy_loop *loop, steady_error **error)
{
    uuid_t id = {0};
    if (!check_length(contract, UUID_LENGTH, error))
        return false;
    if (!loop->driver->random_bytes(loop, id, sizeof id))
        return sy_fail_errno(error, STEADY_FAULT_LOCAL, errno, "cannot get random bytes");
    id[6] = (unsigned char)((id[6] & 0x0FU) | 0x40U); /* version 4 */
    id[8] = (unsigned char)((id[8] & 0x3FU) | 0x80U); /* the RFC 9562 variant */
    const bool is_quoted = contract->key_quoted && !contract->key_field;
    char *key = result->key = result->short_key;
    uuid_unparse_lower(id, key + is_quoted);
    if (is_quoted) {
        key[0] = '"';
        memcpy(key + 1 + UUID_LENGTH, "\"", 2);
    }
    return true;
}

static bool adopt(steady_result *result, const char *key, steady_error **error)
{
    result->key_is_callers = true;
    if (result->key)
        return strcmp(result->key, key) == 0 ||
               sy_fail(error, STEADY_FAULT_INVALID,
                       "the request has two different idempotency keys");
    if (!sy_is_printable(key))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "the idempotency key holds a control character or is not UTF-8");
    return sy_result_set_key(result, key) || sy_fail_no_memory(error);
}

static bool restore(steady_result *result, const char *key, const struct sy_contract *contract,
                    steady_error **error)
{
    const char *quote = contract->key_quoted && !contract->key_field && *key != '"' ? "\"" : "";
    struct sy_buffer text = {0};
    const bool is_good = sy_buffer_printf(&text, "%s%s%s", quote, key, quote)
                             ? adopt(result, text.bytes, error)
                             : sy_fail_no_memory(error);
    result->key_is_callers = false;
    sy_buffer_free(&text);
    return is_good;
}

static bool adopt_from_body(steady_result *result, const struct sy_body *body, const char *field,
                            steady_error **error)
{
    if (body->stream || body->kind == SY_BODY_NONE)
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "the idempotency key goes in the member \"%s\", so the body must be a JSON "
                       "object held in memory",
                       field);
    char *key = NULL;
    const bool is_good =
        sy_key_field_find(&body->bytes, field, &key, error) && (!key || adopt(result, key, error));
    result->key_is_in_body = true;
    result->key_joins_body = !key;
    free(key);
    return is_good;
}

static bool is_listed(const struct sy_request *request, const struct sy_settings *settings,
                      const struct sy_url *url)
{
    return sy_endpoints_match(settings->contract.dedupe_endpoints, request->method_name,
                              url->target);
}

bool sy_key_choose(steady_result *result, const struct sy_request *request,
                   const struct sy_settings *settings, const struct sy_url *url,
                   struct sy_loop *loop, steady_error **error)
{
    const struct sy_contract *contract = &settings->contract;
    const struct sy_extras *asked = request->extras;
    const bool has_own_key = asked->key && !asked->key_is_restored;
    if (has_own_key && !adopt(result, asked->key, error))
        return false;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(&request->headers, &at, &name, &value);)
        if (sy_is_key_header(settings, name) && !adopt(result, value, error))
            return false;

    const bool is_read = sy_request_is_read(request, settings);
    bool needs_key =
        !url || (!is_read && (sy_method_takes_key(request->method) ||
                              sy_method_takes_key(sy_request_meant_method(request, settings))));
    if (url && contract->key_field) {
        /* Unlike a header, a member that an endpoint does not know may get the request refused. */
        const bool takes_member =
            !is_read && (settings->server_dedupes || !contract->dedupe_endpoints ||
                         is_listed(request, settings, url));
        needs_key = needs_key && takes_member;
        const bool is_asked =
            has_own_key && request->body.kind == SY_BODY_WHOLE && !request->body.stream && !is_read;
        if ((needs_key || is_asked || (result->key && takes_member)) &&
            !adopt_from_body(result, &request->body, contract->key_field, error))
            return false;
    } else if (steady_headers_get(&asked->omitted, contract->key_header)) {
        needs_key = !url;
    }
    if (result->key)
        return check_length(contract, strlen(result->key), error);
    if (needs_key && asked->key)
        return restore(result, asked->key, contract, error);
    /* A fresh key would not be the one that the earlier send carried. */
    return !needs_key || asked->is_replay || generate(result, contract, loop, error);
}

bool sy_key_is_honoured(const steady_result *result, const struct sy_request *request,
                        const struct sy_settings *settings, const struct sy_url *url)
{
    if (!result->key)
        return false;
    /* What a client says of its HTTP servers says nothing of a function. */
    if (settings->server_dedupes && (url || settings->from_request.server_dedupes))
        return true;
    /* Where the contract is known, a key is no promise at an endpoint that ignores it. */
    return url && settings->contract.dedupe_endpoints ? is_listed(request, settings, url)
                                                      : result->key_is_callers;
}

void sy_key_add_header(steady_headers *headers, const steady_result *result,
                       const struct sy_settings *settings)
{
    const char *name = settings->contract.key_header;
    if (result->key && !result->key_is_in_body && !steady_headers_get(headers, name))
        sy_headers_add(headers, name, result->key);
}

bool steady_name_is_key(const char *name)
{
    for (const char *const *known = sy_key_headers; name && *known; known++)
        if (sy_same_name(name, *known))
            return true;
    return false;
}

bool sy_is_key_header(const struct sy_settings *settings, const char *name)
{
    return steady_name_is_key(name) || sy_same_name(name, settings->contract.key_header);
}

void sy_key_remove_headers(steady_headers *headers, const struct sy_settings *settings)
{
    for (const char *const *known = sy_key_headers; *known; known++)
        sy_headers_remove(headers, *known);
    sy_headers_remove(headers, settings->contract.key_header);
}
