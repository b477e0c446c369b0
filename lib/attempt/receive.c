#include "attempt/receive.h"

#include "attempt/clock.h"
#include "attempt/delivery.h"
#include "attempt/download.h"
#include "attempt/event_output.h"
#include "attempt/flow.h"
#include "attempt/head.h"
#include "attempt/redirect.h"
#include "content/inflate.h"

#include <string.h>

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

static ptrdiff_t pause_upload(struct sy_attempt *attempt)
{
    if (!attempt->plan->request->extras->flow) {
        sy_exchange_fail(&attempt->exchange, STEADY_FAULT_LOCAL,
                         "the body's reader failed, or paused a request that has no flow");
        return -1;
    }
    sy_attempt_pause_clock(attempt);
    return SY_READ_PAUSE;
}

static ptrdiff_t read_stream(struct sy_attempt *attempt, void *buffer, size_t size)
{
    const struct sy_plan *plan = attempt->plan;
    const struct sy_extras *asked = plan->request->extras;
    steady_error *error = NULL;
    const ptrdiff_t count =
        sy_flow_is_paused(attempt)
            ? STEADY_READ_PAUSE
            : sy_body_read(&plan->request->body, &plan->extras->upload, buffer, size, &error);
    if (count == STEADY_READ_PAUSE)
        return pause_upload(attempt);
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
    if (count == SY_READ_PAUSE)
        return count;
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

/* The length that a reply states for its body, or -1. */
static int64_t stated_length(const struct sy_reply *reply)
{
    const char *value = steady_headers_get(&reply->headers, "Content-Length");
    int64_t length = -1;
    return value && sy_read_integer(&value, &length) ? length : -1;
}

static bool on_head(struct sy_exchange *exchange)
{
    struct sy_attempt *attempt = attempt_of(exchange);
    const struct sy_settings *settings = attempt->plan->settings;
    struct sy_reply *reply = exchange->reply;
    if (exchange->fault || sy_download_is_taken(attempt->plan))
        return sy_exchange_fail(exchange, STEADY_FAULT_CANCELLED, "the other attempt won");
    sy_attempt_end_body(attempt);
    if (!sy_head_show(attempt))
        return false;
    const bool is_bodiless =
        exchange->outgoing.method == SY_HEAD || reply->status == 204 || reply->status == 304;
    const int64_t length = is_bodiless ? 0 : stated_length(reply);

    steady_error *error = NULL;
    if (settings->compressed && length != 0 &&
        !sy_inflater_new(&reply->headers, reply->status >= 300, &attempt->inflater, &error))
        return sy_exchange_fail_with(exchange, error);
    if (!sy_download_take_head(attempt, attempt->inflater ? -1 : length))
        return false;
    sy_event_output_take_head(attempt);
    sy_attempt_note_movement(attempt, attempt->is_streaming);
    if (attempt->is_streaming &&
        (length < 0 || length > SY_PROMPT_BYTES || sy_plan_wants_events(attempt->plan)))
        attempt->callbacks->on_long_reply(attempt, sy_attempt_is_open_ended(attempt));
    attempt->keeps_start =
        attempt->is_streaming &&
        (settings->classify || sy_rules_need_body(&settings->rules, reply->status));
    return attempt->is_streaming || attempt->inflater || length <= 0 ||
           sy_delivery_expect(attempt, length);
}

static bool on_data(struct sy_exchange *exchange, const void *bytes, size_t length)
{
    return sy_delivery_take(attempt_of(exchange), bytes, length);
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
    if (sy_attempt_streams_events(attempt))
        return sy_event_output_is_whole(attempt);
    return !attempt->is_streaming || sy_download_is_whole(attempt);
}

static void on_end(struct sy_exchange *exchange)
{
    struct sy_attempt *attempt = attempt_of(exchange);
    if (sy_delivery_defers_end(attempt))
        return;
    sy_attempt_end_body(attempt);
    if (sy_event_output_was_ended(attempt) || !is_whole(attempt) || !sy_redirect_follow(attempt))
        attempt->callbacks->on_end(attempt);
}

const struct sy_exchange_callbacks sy_receive_callbacks = {
    .read = on_read,
    .on_head = on_head,
    .on_data = on_data,
    .on_end = on_end,
};
