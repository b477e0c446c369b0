#include "transport/exchange.h"

#include <stdlib.h>

bool sy_exchange_fail(struct sy_exchange *exchange, steady_fault fault, const char *format, ...)
{
    enum {
        DETAIL_LIMIT = 500
    };
    if (exchange->fault != STEADY_FAULT_NONE)
        return false;
    struct sy_buffer raw = {0};
    struct sy_buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    sy_buffer_vprintf(&raw, format, arguments);
    va_end(arguments);
    sy_buffer_append_printable(&line, sy_buffer_text(&raw), DETAIL_LIMIT);
    sy_buffer_free(&raw);
    exchange->fault = fault;
    exchange->detail = sy_buffer_take(&line);
    return false;
}

bool sy_exchange_fail_no_memory(struct sy_exchange *exchange)
{
    return sy_exchange_fail(exchange, STEADY_FAULT_NO_MEMORY, "out of memory");
}

bool sy_exchange_fail_with(struct sy_exchange *exchange, steady_error *error)
{
    sy_exchange_fail(exchange, steady_error_fault(error), "%s", steady_error_message(error));
    steady_error_free(error);
    return false;
}

const char *sy_reply_body(const struct sy_reply *reply, size_t *length)
{
    if (length)
        *length = reply ? reply->body.length : 0;
    return reply ? sy_buffer_text(&reply->body) : "";
}

void sy_reply_release(struct sy_reply *reply)
{
    if (!reply)
        return;
    sy_headers_free(&reply->headers);
    sy_headers_free(&reply->sent);
    sy_buffer_free(&reply->body);
    free(reply);
}

const char *steady_outgoing_method(const steady_outgoing *outgoing)
{
    return outgoing->method_name;
}

const char *steady_outgoing_url(const steady_outgoing *outgoing)
{
    return outgoing->url->text;
}

const char *steady_outgoing_target(const steady_outgoing *outgoing)
{
    return outgoing->url->target;
}

const steady_headers *steady_outgoing_headers(const steady_outgoing *outgoing)
{
    return &outgoing->headers;
}

const char *steady_outgoing_body(const steady_outgoing *outgoing, size_t *length)
{
    const char *body = outgoing->has_body ? outgoing->body : "";
    if (length)
        *length = outgoing->has_body && body ? (size_t)outgoing->body_length : 0;
    return body;
}

void steady_outgoing_set_header(steady_outgoing *outgoing, const char *name, const char *value)
{
    sy_headers_put(&outgoing->headers, name, value, true, &outgoing->error);
}
