#include "client/receive.h"

#include "client/attempt.h"
#include "client/cancel.h"
#include "client/download.h"
#include "client/redirect.h"
#include "content/inflate.h"

#include <inttypes.h>

enum {
    /* A stated length is a stranger's word, so only this much is set aside for it. */
    MOST_RESERVED_BYTES = 8 * 1024 * 1024,
    /* A reply this small is taken even if it is read late: it may settle a payment. */
    PROMPT_BYTES = 64 * 1024
};

static struct sy_flight *flight_of(struct sy_exchange *exchange)
{
    return SY_OWNER(exchange, struct sy_flight, exchange);
}

static ptrdiff_t on_read(struct sy_exchange *exchange, void *buffer, size_t size)
{
    const struct sy_call *call = flight_of(exchange)->call;
    const struct sy_extras *asked = call->request->extras;
    steady_error *error = NULL;
    const ptrdiff_t count =
        sy_body_read(&call->request->body, &call->extras->cursor, buffer, size, &error);
    if (count < 0)
        sy_exchange_fail_with(exchange, error);
    else if (count > 0 && asked->progress)
        asked->progress(true, call->extras->cursor.offset, exchange->outgoing.body_length,
                        asked->progress_user);
    return count;
}

int64_t sy_stated_length(const struct sy_reply *reply)
{
    const char *value = steady_headers_get(&reply->headers, "Content-Length");
    int64_t length = -1;
    return value && sy_read_integer(&value, &length) ? length : -1;
}

static bool refuse_size(struct sy_flight *flight)
{
    return sy_exchange_fail(&flight->exchange, STEADY_FAULT_TOO_LARGE,
                            "the reply is larger than max-response-size (%" PRId64 " bytes)",
                            flight->call->settings->max_response_size);
}

static bool make_room(struct sy_flight *flight, size_t extra)
{
    return sy_spares_reserve(&flight->call->client->spares, &flight->exchange.reply->body, extra) ||
           sy_exchange_fail_no_memory(&flight->exchange);
}

static bool on_head(struct sy_exchange *exchange)
{
    struct sy_flight *flight = flight_of(exchange);
    const struct sy_settings *settings = flight->call->settings;
    struct sy_reply *reply = exchange->reply;
    const bool is_bodiless =
        exchange->outgoing.method == SY_HEAD || reply->status == 204 || reply->status == 304;
    const int64_t length = is_bodiless ? 0 : sy_stated_length(reply);
    steady_error *error = NULL;
    if (settings->compressed && length != 0 &&
        !sy_inflater_new(&reply->headers, reply->status >= 300, &flight->inflater, &error))
        return sy_exchange_fail_with(exchange, error);
    if (!sy_download_take_head(flight, flight->inflater ? -1 : length))
        return false;
    if (flight->is_streaming || flight->inflater || length <= 0)
        return true;
    if (length > settings->max_response_size)
        return refuse_size(flight);
    return make_room(flight, (size_t)sy_min(length, MOST_RESERVED_BYTES));
}

/* libcurl hands over many pieces in one go, and each may inflate a thousandfold or meet a slow
 * output. No timer fires meanwhile. */
static bool may_go_on(struct sy_flight *flight)
{
    steady_fault fault = sy_call_interruption(flight->call);
    if (!fault && sy_loop_now_us(flight->call->client->loop) >= flight->ends_us)
        fault = STEADY_FAULT_TIMEOUT;
    return !fault || sy_exchange_fail(&flight->exchange, fault, "%s within the reply's body",
                                      fault == STEADY_FAULT_TIMEOUT ? "time ran out" : "cancelled");
}

static bool take_decoded(const void *bytes, size_t length, void *user)
{
    struct sy_flight *flight = user;
    if (flight->decoded_bytes > PROMPT_BYTES && !may_go_on(flight))
        return false;
    flight->decoded_bytes += (int64_t)length;
    if (flight->is_streaming)
        return sy_download_write(flight, bytes, length);
    struct sy_buffer *body = &flight->exchange.reply->body;
    if ((int64_t)(body->length + length) > flight->call->settings->max_response_size)
        return refuse_size(flight);
    return make_room(flight, length) && sy_buffer_append(body, bytes, length);
}

static bool on_data(struct sy_exchange *exchange, const void *bytes, size_t length)
{
    struct sy_flight *flight = flight_of(exchange);
    flight->has_received = flight->has_received || length > 0;
    if (!flight->inflater)
        return take_decoded(bytes, length, flight);
    steady_error *error = NULL;
    return sy_inflater_feed(flight->inflater, bytes, length, take_decoded, flight, &error) ||
           sy_exchange_fail_with(exchange, error);
}

static bool is_whole(struct sy_flight *flight)
{
    if (flight->exchange.fault != STEADY_FAULT_NONE)
        return false;
    /* No bytes at all are an empty body only if the framing says that the body has ended. */
    struct sy_reply *reply = flight->exchange.reply;
    if (reply->status >= 300 && !sy_inflater_is_complete(flight->inflater))
        sy_buffer_truncate(&reply->body, 0); /* the status stands without its body */
    else if (reply->status < 300 && flight->inflater &&
             (!sy_inflater_is_complete(flight->inflater) ||
              (!flight->has_received && !steady_headers_get(&reply->headers, "Transfer-Encoding"))))
        return sy_exchange_fail(&flight->exchange, STEADY_FAULT_TRUNCATED,
                                "the compressed body stopped short");
    return !flight->is_streaming || sy_download_is_whole(flight);
}

static void on_end(struct sy_exchange *exchange)
{
    struct sy_flight *flight = flight_of(exchange);
    if (!is_whole(flight) || !sy_redirect_follow(flight))
        sy_attempt_land(flight);
}

const struct sy_exchange_callbacks sy_receive_callbacks = {
    .read = on_read,
    .on_head = on_head,
    .on_data = on_data,
    .on_end = on_end,
};
