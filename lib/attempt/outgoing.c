#include "attempt/outgoing.h"

#include "attempt/download.h"
#include "attempt/event_output.h"
#include "content/key_field.h"
#include "message/key.h"
#include "message/safety.h"
#include "transport/sigv4.h"

#include <string.h>

enum {
    USUAL_ADDED_BYTES = 200,
    MOST_HASHED_BYTES = 16 * 1024 * 1024
};

static bool is_settled(const struct sy_attempt *attempt, const char *name)
{
    return steady_headers_get(&attempt->exchange.outgoing.headers, name) ||
           steady_headers_get(&attempt->plan->request->extras->omitted, name);
}

static void add_default(struct sy_attempt *attempt, const char *name, const char *value)
{
    if (!is_settled(attempt, name))
        sy_headers_add(&attempt->exchange.outgoing.headers, name, value);
}

static void add_bearer(struct sy_attempt *attempt, const char *token)
{
    steady_headers *headers = &attempt->exchange.outgoing.headers;
    if (sy_headers_add(headers, "Authorization", "Bearer "))
        sy_headers_extend(headers, token, strlen(token));
}

static void add_credentials(struct sy_attempt *attempt)
{
    const struct sy_plan *plan = attempt->plan;
    const struct sy_settings *settings = plan->settings;

    if ((!settings->bearer && !settings->user && !plan->bearer) ||
        is_settled(attempt, "Authorization"))
        return;
    if (settings->bearer) {
        add_bearer(attempt, settings->bearer);
    } else if (settings->user) {
        attempt->exchange.outgoing.basic_credentials = settings->user;
        attempt->exchange.outgoing.aws_sigv4 = settings->aws_sigv4;
    } else {
        add_bearer(attempt, plan->bearer->text);
        attempt->bearer_number = plan->bearer->number;
    }
}

static void add_clients_headers(struct sy_attempt *attempt, bool has_own_credentials)
{
    const struct sy_request *request = attempt->plan->request;
    const steady_headers *defaults = attempt->plan->clients_headers;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(defaults, &at, &name, &value);)
        if (!steady_headers_get(&request->headers, name) &&
            !steady_headers_get(&request->extras->omitted, name) &&
            (!attempt->has_left_origin || sy_header_crosses_origins(name)) &&
            !(has_own_credentials && sy_same_name(name, "Authorization")))
            sy_headers_add(&attempt->exchange.outgoing.headers, name, value);
}

static void add_trace(struct sy_attempt *attempt)
{
    const struct sy_plan *plan = attempt->plan;
    if (!plan->extras || !sy_trace_is_set(&plan->extras->trace))
        return;
    char traceparent[SY_TRACEPARENT_SIZE];
    sy_trace_format(&plan->extras->trace, attempt->number, traceparent);
    add_default(attempt, "traceparent", traceparent);
    if (plan->request->extras->tracestate)
        add_default(attempt, "tracestate", plan->request->extras->tracestate);
}

/* Everything that comes from the caller, and so stays within the origin. */
static void add_private_headers(struct sy_attempt *attempt, int64_t now_us)
{
    const struct sy_plan *plan = attempt->plan;
    const struct sy_settings *settings = plan->settings;
    steady_headers *headers = &attempt->exchange.outgoing.headers;
    const bool has_own_credentials = settings->from_request.credentials;
    sy_headers_add_all(headers, &plan->request->headers);
    if (plan->clients_headers)
        add_clients_headers(attempt, has_own_credentials);
    if (plan->clients_headers || has_own_credentials)
        add_credentials(attempt);
    sy_key_add_header(headers, plan->result, settings);
    add_trace(attempt);

    const int64_t ends_us = sy_min(attempt->ends_us, attempt->call.deadline_us);
    char remaining[SY_DEADLINE_VALUE_SIZE];
    const char *name =
        ends_us == SY_NEVER
            ? NULL
            : sy_deadline_format(settings->deadline_header, sy_max(ends_us - now_us, 0), remaining);
    if (name)
        add_default(attempt, name, remaining);
}

static void add_public_headers(struct sy_attempt *attempt)
{
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(&attempt->plan->request->headers, &at, &name, &value);)
        if (sy_header_crosses_origins(name))
            sy_headers_add(&attempt->exchange.outgoing.headers, name, value);
    if (attempt->plan->clients_headers)
        add_clients_headers(attempt, false);
}

static void add_headers(struct sy_attempt *attempt, int64_t now_us)
{
    static const char *const of_the_body[] = {"Content-Type", "Content-Encoding",
                                              "Content-Language", "Content-Digest"};
    const struct sy_plan *plan = attempt->plan;
    steady_headers *headers = &attempt->exchange.outgoing.headers;
    sy_buffer_reserve(&headers->packed, plan->request->headers.packed.length + USUAL_ADDED_BYTES);
    if (attempt->has_left_origin)
        add_public_headers(attempt);
    else
        add_private_headers(attempt, now_us);
    /* It was checked against the body, and libcurl writes its own. */
    if (steady_headers_get(&plan->request->headers, "Content-Length"))
        sy_headers_remove(headers, "Content-Length");
    if (attempt->drops_body) {
        for (size_t i = 0; i < SY_COUNT(of_the_body); i++)
            sy_headers_remove(headers, of_the_body[i]);
        for (const char *const *name = sy_method_override_headers; *name; name++)
            sy_headers_remove(headers, *name);
        sy_key_remove_headers(headers, plan->settings);
    }
    sy_event_output_ask_for_rest(attempt);
    if (sy_plan_wants_events(plan))
        add_default(attempt, "Accept", "text/event-stream");
    const bool resumes = sy_download_ask_for_rest(attempt);
    if (plan->settings->compressed && !resumes)
        add_default(attempt, "Accept-Encoding", "gzip, deflate");
    attempt->exchange.outgoing.omits_accept =
        steady_headers_get(&plan->request->extras->omitted, "Accept");
    if (plan->settings->user_agent)
        add_default(attempt, "User-Agent", plan->settings->user_agent);
}

static bool set_body(struct sy_attempt *attempt)
{
    const struct sy_plan *plan = attempt->plan;
    const struct sy_body *body = &plan->request->body;
    struct sy_exchange *exchange = &attempt->exchange;
    steady_outgoing *outgoing = &exchange->outgoing;
    outgoing->has_body = body->kind != SY_BODY_NONE && !attempt->drops_body;
    if (!outgoing->has_body)
        return true;
    if (body->stream) {
        outgoing->body_length = sy_body_length(body);
        return sy_body_rewind(body, &plan->extras->upload) ||
               sy_exchange_fail(exchange, STEADY_FAULT_LOCAL,
                                "the body cannot be read from its start again");
    }
    const struct sy_buffer *bytes = &body->bytes;
    const char *field = plan->settings->contract.key_field;
    if (plan->result->key && plan->result->key_joins_body) {
        if (!sy_key_field_insert(&attempt->keyed_body, bytes, field, plan->result->key))
            return sy_exchange_fail_no_memory(exchange);
        bytes = &attempt->keyed_body;
    }
    outgoing->body = sy_buffer_text(bytes);
    outgoing->body_length = (int64_t)bytes->length;
    return true;
}

/* libcurl hashes only a body that is in memory, and only S3 does without the hash. */
static bool load_body(struct sy_attempt *attempt)
{
    struct sy_exchange *exchange = &attempt->exchange;
    struct sy_buffer *bytes = &attempt->keyed_body;
    char piece[16 * 1024];
    steady_error *error = NULL;
    ptrdiff_t count = 0;
    while (bytes->length <= MOST_HASHED_BYTES &&
           (count = sy_body_read(&attempt->plan->request->body, &attempt->plan->extras->upload,
                                 piece, sizeof piece, &error)) > 0)
        if (!sy_buffer_append(bytes, piece, (size_t)count))
            return sy_exchange_fail_no_memory(exchange);
    if (error)
        return sy_exchange_fail_with(exchange, error);
    if (count != 0)
        return sy_exchange_fail(exchange, STEADY_FAULT_INVALID,
                                "aws-sigv4 cannot hash a body that pauses or passes 16 MiB: give "
                                "its SHA-256 in X-Amz-Content-Sha256");
    exchange->outgoing.body = sy_buffer_text(bytes);
    exchange->outgoing.body_length = (int64_t)bytes->length;
    return true;
}

static bool prepare_for_aws(struct sy_attempt *attempt)
{
    const struct sy_settings *settings = attempt->plan->settings;
    const steady_outgoing *outgoing = &attempt->exchange.outgoing;
    /* A login in the URL would go out as it is. */
    if (settings->aws_sigv4 && !settings->user && !settings->bearer && !settings->anonymous)
        return sy_exchange_fail(&attempt->exchange, STEADY_FAULT_INVALID,
                                "aws-sigv4 needs the key in the option user, as ID:SECRET");
    return !outgoing->aws_sigv4 || !outgoing->has_body || outgoing->body ||
           !sy_sigv4_needs_body(outgoing) || load_body(attempt);
}

static bool sign(struct sy_attempt *attempt)
{
    const struct sy_plan *plan = attempt->plan;
    const struct sy_settings *settings = plan->settings;
    struct sy_exchange *exchange = &attempt->exchange;
    const bool is_clients = !settings->from_request.signer;
    if (!settings->sign || attempt->has_left_origin || (is_clients && !plan->clients_headers))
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

bool sy_outgoing_build(struct sy_attempt *attempt, int64_t now_us)
{
    const struct sy_plan *plan = attempt->plan;
    steady_outgoing *outgoing = &attempt->exchange.outgoing;
    const bool is_get = attempt->saw_other && plan->request->method != SY_HEAD;
    outgoing->method = is_get ? SY_GET : plan->request->method;
    outgoing->method_name = is_get ? "GET" : plan->request->method_name;

    add_headers(attempt, now_us);
    if (outgoing->headers.packed.failed)
        return sy_exchange_fail_no_memory(&attempt->exchange);
    return set_body(attempt) && prepare_for_aws(attempt) && sign(attempt);
}
