#include "attempt/receive.h"

#include "attempt/clock.h"
#include "attempt/download.h"
#include "attempt/head.h"
#include "attempt/redirect.h"
#include "content/inflate.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A stated length is a stranger's word, so only this much is set aside for it. */
    MOST_RESERVED_BYTES = 8 * 1024 * 1024,
    /* A reply this small is taken even if it is read late: it may settle a payment. */
    PROMPT_BYTES = 64 * 1024,
    /* Rules and the classifier see this much of a reply that is streamed. */
    JUDGED_BYTES = 1024 * 1024
};

static struct sy_attempt *attempt_of(struct sy_exchange *exchange)
{
    return SY_OWNER(exchange, struct sy_attempt, exchange);
}

static ptrdiff_t read_memory(struct sy_attempt *attempt, void *buffer, size_t size)
{
    const size_t count = size < attempt->unread_length ? size : attempt->unread_length;
    memcpy(buffer, attempt->unread, count);
    attempt->unread += count;
    attempt->unread_length -= count;
    return (ptrdiff_t)count;
}

static ptrdiff_t read_stream(struct sy_attempt *attempt, void *buffer, size_t size)
{
    const struct sy_plan *plan = attempt->plan;
    const struct sy_extras *asked = plan->request->extras;
    steady_error *error = NULL;
    const ptrdiff_t count =
        sy_body_read(&plan->request->body, &plan->extras->upload, buffer, size, &error);
    if (count < 0)
        sy_exchange_fail_with(&attempt->exchange, error);
    else if (count > 0 && asked->progress)
        asked->progress(true, plan->extras->upload.offset, attempt->exchange.outgoing.body_length,
                        asked->progress_user);
    return count;
}

static ptrdiff_t on_read(struct sy_exchange *exchange, void *buffer, size_t size)
{
    struct sy_attempt *attempt = attempt_of(exchange);
    /* Its cursor may have gone to a second attempt. */
    if (!attempt->is_uploading)
        return 0;
    const bool is_streamed = !attempt->unread;
    if (exchange->reply->status == 0)
        sy_attempt_note_movement(attempt, is_streamed);
    const ptrdiff_t count =
        is_streamed ? read_stream(attempt, buffer, size) : read_memory(attempt, buffer, size);
    const bool is_over = count == 0 || (is_streamed ? attempt->plan->extras->upload.offset ==
                                                          exchange->outgoing.body_length
                                                    : attempt->unread_length == 0);
    attempt->is_uploading = !is_over;
    if (exchange->reply->status == 0 && is_over)
        sy_attempt_end_body(attempt);
    else if (exchange->reply->status == 0)
        sy_attempt_note_movement(attempt, is_streamed);
    return count;
}

int64_t sy_stated_length(const struct sy_reply *reply)
{
    const char *value = steady_headers_get(&reply->headers, "Content-Length");
    int64_t length = -1;
    return value && sy_read_integer(&value, &length) ? length : -1;
}

static bool refuse_size(struct sy_attempt *attempt)
{
    return sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TOO_LARGE,
                            "the reply is larger than max-response-size (%" PRId64 " bytes)",
                            attempt->plan->settings->max_response_size);
}

static bool make_room(struct sy_attempt *attempt, size_t extra)
{
    return sy_buffer_reserve(&attempt->exchange.reply->body, extra) ||
           sy_exchange_fail_no_memory(&attempt->exchange);
}

static bool on_head(struct sy_exchange *exchange)
{
    struct sy_attempt *attempt = attempt_of(exchange);
    const struct sy_settings *settings = attempt->plan->settings;
    struct sy_reply *reply = exchange->reply;
    if (sy_download_is_taken(attempt->plan))
        return sy_exchange_fail(exchange, STEADY_FAULT_CANCELLED, "the other attempt won");
    sy_attempt_end_body(attempt);
    if (!sy_head_show(attempt))
        return false;
    const bool is_bodiless =
        exchange->outgoing.method == SY_HEAD || reply->status == 204 || reply->status == 304;
    const int64_t length = is_bodiless ? 0 : sy_stated_length(reply);

    steady_error *error = NULL;
    if (settings->compressed && length != 0 &&
        !sy_inflater_new(&reply->headers, reply->status >= 300, &attempt->inflater, &error))
        return sy_exchange_fail_with(exchange, error);
    if (!sy_download_take_head(attempt, attempt->inflater ? -1 : length))
        return false;
    sy_attempt_note_movement(attempt, attempt->is_streaming);
    if (reply->status / 100 == 2 && attempt->is_streaming && (length < 0 || length > PROMPT_BYTES))
        attempt->callbacks->on_long_reply(attempt);
    attempt->keeps_start =
        attempt->is_streaming &&
        (settings->classify || sy_rules_need_body(&settings->rules, reply->status));
    if (attempt->is_streaming || attempt->inflater || length <= 0)
        return true;
    if (length > settings->max_response_size)
        return refuse_size(attempt);
    return make_room(attempt, (size_t)sy_min(length, MOST_RESERVED_BYTES));
}

/* libcurl hands over many pieces in one go, and each may inflate a thousandfold or meet a slow
 * output. No timer fires meanwhile. */
static bool may_go_on(struct sy_attempt *attempt)
{
    steady_fault fault = attempt->callbacks->interruption(attempt);
    if (!fault && sy_loop_now_us(attempt->loop) >= attempt->ends_us)
        fault = STEADY_FAULT_TIMEOUT;
    return !fault || sy_exchange_fail(&attempt->exchange, fault, "%s within the reply's body",
                                      fault == STEADY_FAULT_TIMEOUT ? "time ran out" : "cancelled");
}

static bool take_decoded(const void *bytes, size_t length, void *user)
{
    struct sy_attempt *attempt = user;
    if (attempt->decoded_bytes > PROMPT_BYTES && !may_go_on(attempt))
        return false;
    attempt->decoded_bytes += (int64_t)length;
    struct sy_buffer *body = &attempt->exchange.reply->body;
    if (attempt->is_streaming) {
        const size_t kept =
            attempt->keeps_start
                ? (size_t)sy_min((int64_t)length, JUDGED_BYTES - (int64_t)body->length)
                : 0;
        return (kept == 0 || (make_room(attempt, kept) && sy_buffer_append(body, bytes, kept))) &&
               sy_download_write(attempt, bytes, length);
    }
    if ((int64_t)(body->length + length) > attempt->plan->settings->max_response_size)
        return refuse_size(attempt);
    return make_room(attempt, length) && sy_buffer_append(body, bytes, length);
}

static bool on_data(struct sy_exchange *exchange, const void *bytes, size_t length)
{
    struct sy_attempt *attempt = attempt_of(exchange);
    attempt->has_received = attempt->has_received || length > 0;
    steady_error *error = NULL;
    const bool is_taken = attempt->inflater ? sy_inflater_feed(attempt->inflater, bytes, length,
                                                               take_decoded, attempt, &error) ||
                                                  sy_exchange_fail_with(exchange, error)
                                            : take_decoded(bytes, length, attempt);
    /* Afterwards, since a slow output is no fault of the server's. */
    sy_attempt_note_movement(attempt, attempt->is_streaming);
    return is_taken;
}

static bool is_whole(struct sy_attempt *attempt)
{
    if (attempt->exchange.fault != STEADY_FAULT_NONE)
        return false;
    struct sy_reply *reply = attempt->exchange.reply;
    /* The status of an error or a redirect stands without its body. */
    if (reply->status >= 300 && !sy_inflater_is_complete(attempt->inflater))
        sy_buffer_truncate(&reply->body, 0);
    /* No bytes at all are an empty body only if the framing says that the body has ended. */
    if (reply->status < 300 && attempt->inflater &&
        (!sy_inflater_is_complete(attempt->inflater) ||
         (!attempt->has_received && !steady_headers_get(&reply->headers, "Transfer-Encoding"))))
        return sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TRUNCATED,
                                "the compressed body stopped short");
    return !attempt->is_streaming || sy_download_is_whole(attempt);
}

static void on_end(struct sy_exchange *exchange)
{
    struct sy_attempt *attempt = attempt_of(exchange);
    sy_attempt_end_body(attempt);
    if (!is_whole(attempt) || !sy_redirect_follow(attempt))
        attempt->callbacks->on_end(attempt);
}

const struct sy_exchange_callbacks sy_receive_callbacks = {
    .read = on_read,
    .on_head = on_head,
    .on_data = on_data,
    .on_end = on_end,
};
