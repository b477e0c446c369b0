#include "client/outgoing.h"

#include "client/download.h"
#include "content/key_field.h"
#include "message/key.h"
#include "message/safety.h"
#include "options/options.h"

#include <string.h>

enum {
    USUAL_ADDED_BYTES = 200
};

static bool is_settled(const struct sy_flight *flight, const char *name)
{
    return steady_headers_get(&flight->exchange.outgoing.headers, name) ||
           steady_headers_get(&flight->call->request->extras->omitted, name);
}

static void add_default(struct sy_flight *flight, const char *name, const char *value)
{
    if (!is_settled(flight, name))
        sy_headers_add(&flight->exchange.outgoing.headers, name, value);
}

static void add_bearer(struct sy_flight *flight, const char *token)
{
    steady_headers *headers = &flight->exchange.outgoing.headers;
    if (sy_headers_add(headers, "Authorization", "Bearer "))
        sy_headers_extend(headers, token, strlen(token));
}

static void add_credentials(struct sy_flight *flight)
{
    const struct sy_call *call = flight->call;
    const struct sy_settings *settings = call->settings;
    const struct sy_token *token = &call->client->token;
    if ((!settings->bearer && !settings->user && !call->uses_token) ||
        is_settled(flight, "Authorization"))
        return;
    if (settings->bearer) {
        add_bearer(flight, settings->bearer);
    } else if (settings->user) {
        flight->exchange.outgoing.basic_credentials = settings->user;
    } else {
        add_bearer(flight, token->text);
        flight->token_number = token->number;
    }
}

static void add_clients_headers(struct sy_flight *flight, bool has_own_credentials)
{
    const struct sy_request *request = flight->call->request;
    const steady_headers *defaults = steady_options_headers(flight->call->client->options);
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(defaults, &at, &name, &value);)
        if (!steady_headers_get(&request->headers, name) &&
            !steady_headers_get(&request->extras->omitted, name) &&
            (!flight->has_left_origin || sy_header_crosses_origins(name)) &&
            !(has_own_credentials && sy_same_name(name, "Authorization")))
            sy_headers_add(&flight->exchange.outgoing.headers, name, value);
}

static void add_trace(struct sy_flight *flight)
{
    const struct sy_call *call = flight->call;
    if (!call->extras || !sy_trace_is_set(&call->extras->trace))
        return;
    char traceparent[SY_TRACEPARENT_SIZE];
    sy_trace_format(&call->extras->trace, flight->index + 1, traceparent);
    add_default(flight, "traceparent", traceparent);
    if (call->request->extras->tracestate)
        add_default(flight, "tracestate", call->request->extras->tracestate);
}

/* Everything that comes from the caller, and so stays within the origin. */
static void add_private_headers(struct sy_flight *flight, int64_t now_us)
{
    const struct sy_call *call = flight->call;
    const struct sy_settings *settings = call->settings;
    steady_headers *headers = &flight->exchange.outgoing.headers;
    const bool has_own_credentials = settings->from_request.credentials;
    sy_headers_add_all(headers, &call->request->headers);
    if (call->is_clients_own)
        add_clients_headers(flight, has_own_credentials);
    if (call->is_clients_own || has_own_credentials)
        add_credentials(flight);
    sy_key_add_header(headers, &call->result, settings);
    add_trace(flight);

    const int64_t ends_us = sy_min(flight->ends_us, call->deadline_us);
    char remaining[SY_DEADLINE_VALUE_SIZE];
    const char *name =
        ends_us == SY_NEVER
            ? NULL
            : sy_deadline_format(settings->deadline_header, sy_max(ends_us - now_us, 0), remaining);
    if (name)
        add_default(flight, name, remaining);
}

static void add_public_headers(struct sy_flight *flight)
{
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(&flight->call->request->headers, &at, &name, &value);)
        if (sy_header_crosses_origins(name))
            sy_headers_add(&flight->exchange.outgoing.headers, name, value);
    if (flight->call->is_clients_own)
        add_clients_headers(flight, false);
}

static void add_headers(struct sy_flight *flight, int64_t now_us)
{
    static const char *const of_the_body[] = {"Content-Type", "Content-Encoding",
                                              "Content-Language", "Content-Digest"};
    const struct sy_call *call = flight->call;
    steady_headers *headers = &flight->exchange.outgoing.headers;
    sy_buffer_reserve(&headers->packed, call->request->headers.packed.length + USUAL_ADDED_BYTES);
    if (flight->has_left_origin)
        add_public_headers(flight);
    else
        add_private_headers(flight, now_us);
    if (call->states_length)
        sy_headers_remove(headers, "Content-Length");
    if (flight->drops_body) {
        for (size_t i = 0; i < SY_COUNT(of_the_body); i++)
            sy_headers_remove(headers, of_the_body[i]);
        sy_key_remove_headers(headers, call->settings);
    }
    const bool resumes = sy_download_ask_for_rest(flight);
    if (call->settings->compressed && !resumes)
        add_default(flight, "Accept-Encoding", "gzip, deflate");
    flight->exchange.outgoing.omits_accept =
        steady_headers_get(&call->request->extras->omitted, "Accept");
    if (call->settings->user_agent)
        add_default(flight, "User-Agent", call->settings->user_agent);
}

static bool set_body(struct sy_flight *flight)
{
    const struct sy_call *call = flight->call;
    const struct sy_body *body = &call->request->body;
    struct sy_exchange *exchange = &flight->exchange;
    steady_outgoing *outgoing = &exchange->outgoing;
    outgoing->has_body = body->kind != SY_BODY_NONE && !flight->drops_body;
    if (!outgoing->has_body)
        return true;
    if (body->stream) {
        outgoing->body_length = sy_body_length(body);
        return sy_body_rewind(body, &call->extras->cursor) ||
               sy_exchange_fail(exchange, STEADY_FAULT_LOCAL,
                                "the body cannot be read from its start again");
    }
    const struct sy_buffer *bytes = &body->bytes;
    const char *field = call->settings->contract.key_field;
    if (call->result.key && call->result.key_joins_body) {
        if (!sy_key_field_insert(&flight->keyed_body, bytes, field, call->result.key))
            return sy_exchange_fail_no_memory(exchange);
        bytes = &flight->keyed_body;
    }
    outgoing->body = sy_buffer_text(bytes);
    outgoing->body_length = (int64_t)bytes->length;
    return true;
}

static bool sign(struct sy_flight *flight)
{
    const struct sy_call *call = flight->call;
    const struct sy_settings *settings = call->settings;
    struct sy_exchange *exchange = &flight->exchange;
    const bool is_clients = !settings->from_request.signer;
    if (!settings->sign || flight->has_left_origin || (is_clients && !call->is_clients_own))
        return true;
    const bool is_signed = settings->sign(&exchange->outgoing, settings->sign_user);
    const steady_error *error = exchange->outgoing.error;
    if (error)
        return sy_exchange_fail(exchange,
                                steady_error_fault(error) == STEADY_FAULT_NO_MEMORY
                                    ? STEADY_FAULT_NO_MEMORY
                                    : STEADY_FAULT_LOCAL,
                                "the signer failed: %s", steady_error_message(error));
    return is_signed || sy_exchange_fail(exchange, STEADY_FAULT_LOCAL, "the signer refused");
}

bool sy_outgoing_build(struct sy_flight *flight, struct sy_url *url, int64_t now_us)
{
    const struct sy_call *call = flight->call;
    steady_outgoing *outgoing = &flight->exchange.outgoing;
    const bool is_get = flight->saw_other && call->request->method != SY_HEAD;
    outgoing->method = is_get ? SY_GET : call->request->method;
    outgoing->method_name = is_get ? "GET" : call->request->method_name;
    outgoing->url = sy_url_retain(url);
    add_headers(flight, now_us);
    if (outgoing->headers.packed.failed)
        return sy_exchange_fail_no_memory(&flight->exchange);
    return set_body(flight) && sign(flight);
}
