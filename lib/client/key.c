#include "client/key.h"

#include "base/error.h"
#include "content/key_field.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <uuid/uuid.h>

enum {
    UUID_LENGTH = 36
};

bool sy_call_random(struct sy_call *call, void *bytes, size_t length)
{
    struct sy_loop *loop = call->client->loop;
    return loop->driver->random_bytes(loop, bytes, length) ||
           sy_fail_errno(&call->error, STEADY_FAULT_LOCAL, errno, "cannot get random bytes");
}

static bool check_length(struct sy_call *call, size_t length)
{
    const int64_t limit = call->settings->contract.key_max_length;
    if (length == 0)
        return sy_fail(&call->error, STEADY_FAULT_INVALID, "the idempotency key is empty");
    return (int64_t)length <= limit ||
           sy_fail(&call->error, STEADY_FAULT_INVALID,
                   "the idempotency key has %zu characters, and key-max-length is %" PRId64, length,
                   limit);
}

/* uuid_generate_random would make several system calls for each key. */
static bool generate(struct sy_call *call)
{
    uuid_t id = {0};
    if (!check_length(call, UUID_LENGTH) || !sy_call_random(call, id, sizeof id))
        return false;
    id[6] = (unsigned char)((id[6] & 0x0FU) | 0x40U); /* version 4 */
    id[8] = (unsigned char)((id[8] & 0x3FU) | 0x80U); /* the RFC 9562 variant */
    const struct sy_contract *contract = &call->settings->contract;
    const bool is_quoted = contract->key_quoted && !contract->key_field;
    char *key = call->result.key = call->result.short_key;
    uuid_unparse_lower(id, key + is_quoted);
    if (is_quoted) {
        key[0] = '"';
        memcpy(key + 1 + UUID_LENGTH, "\"", 2);
    }
    return true;
}

static bool adopt(struct sy_call *call, const char *key, bool is_callers)
{
    call->terms.has_callers_key = call->terms.has_callers_key || is_callers;
    if (call->result.key)
        return strcmp(call->result.key, key) == 0 ||
               sy_fail(&call->error, STEADY_FAULT_INVALID,
                       "the request has two different idempotency keys");
    if (!sy_is_printable(key))
        return sy_fail(&call->error, STEADY_FAULT_INVALID,
                       "the idempotency key holds a control character or is not UTF-8");
    return (!is_callers || check_length(call, strlen(key))) &&
           (sy_result_set_key(&call->result, key) || sy_fail_no_memory(&call->error));
}

static bool adopt_from_headers(struct sy_call *call)
{
    const char *name = call->settings->contract.key_header;
    size_t at = 0;
    for (const char *key = NULL; (key = steady_headers_find(&call->request->headers, name, &at));)
        if (!adopt(call, key, true))
            return false;
    return true;
}

static bool adopt_from_body(struct sy_call *call)
{
    const struct sy_body *body = &call->request->body;
    const char *field = call->settings->contract.key_field;
    if (body->stream || body->kind == SY_BODY_NONE)
        return sy_fail(&call->error, STEADY_FAULT_INVALID,
                       "the idempotency key goes in the member \"%s\", so the body must be a JSON "
                       "object held in memory",
                       field);
    char *key = NULL;
    const bool is_good = sy_key_field_find(&body->bytes, field, &key, &call->error) &&
                         (!key || adopt(call, key, true));
    call->body_has_key = key != NULL;
    free(key);
    return is_good;
}

static bool wants_key(const struct sy_call *call)
{
    const struct sy_request *request = call->request;
    const struct sy_contract *contract = &call->settings->contract;
    if (sy_call_is_work(call))
        return true;
    if (!sy_method_takes_key(request->method))
        return false;
    if (!contract->key_field)
        return !steady_headers_get(&request->extras->omitted, contract->key_header);
    /* Unlike a header, a member that an endpoint does not know may get the request refused. */
    return call->settings->server_dedupes || !contract->dedupe_endpoints ||
           sy_endpoints_match(contract->dedupe_endpoints, request->method_name, call->url->target);
}

bool sy_key_choose(struct sy_call *call)
{
    const struct sy_extras *asked = call->request->extras;
    if (asked->key && !adopt(call, asked->key, !asked->key_is_restored))
        return false;
    const bool is_wanted = wants_key(call);
    if (!call->settings->contract.key_field || sy_call_is_work(call)) {
        if (!adopt_from_headers(call))
            return false;
    } else if ((is_wanted || call->result.key) && !adopt_from_body(call)) {
        return false;
    }
    /* A fresh key would not be the one that the earlier send carried. */
    return call->result.key || !is_wanted || asked->is_replay || generate(call);
}
