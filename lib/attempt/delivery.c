#include "attempt/delivery.h"

#include "attempt/clock.h"
#include "attempt/download.h"
#include "attempt/event_output.h"
#include "attempt/flow.h"
#include "content/inflate.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* A stated length is a stranger's word, so only this much is set aside for it. */
    MOST_RESERVED_BYTES = 8 * 1024 * 1024,
    /* Rules and the classifier see this much of a reply that is streamed. */
    JUDGED_BYTES = 1024 * 1024
};

static size_t length_of(struct sy_bytes bytes)
{
    return bytes.at == bytes.end ? 0 : (size_t)(bytes.end - bytes.at);
}

static bool is_waiting(const struct sy_delivery *delivery)
{
    return length_of(delivery->decoded) > 0;
}

static bool refuse_size(struct sy_attempt *attempt)
{
    return sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TOO_LARGE,
                            "the reply is larger than max-response-size (%" PRId64 " bytes)",
                            attempt->plan->settings->max_response_size);
}

static bool make_room(struct sy_attempt *attempt, int64_t extra)
{
    return sy_spares_reserve(&attempt->loop->spares, &attempt->exchange.reply->body,
                             (size_t)extra) ||
           sy_exchange_fail_no_memory(&attempt->exchange);
}

bool sy_delivery_expect(struct sy_attempt *attempt, int64_t length)
{
    if (length > attempt->plan->settings->max_response_size)
        return refuse_size(attempt);
    return make_room(attempt, sy_min(length, MOST_RESERVED_BYTES));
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

/* Counts a decoded piece, and keeps what of it belongs in memory. */
static bool store(struct sy_attempt *attempt, struct sy_bytes piece)
{
    if (attempt->decoded_bytes > SY_PROMPT_BYTES && !may_go_on(attempt))
        return false;
    struct sy_buffer *body = &attempt->exchange.reply->body;
    int64_t kept = (int64_t)length_of(piece);
    attempt->decoded_bytes += kept;
    if (attempt->is_streaming)
        kept = attempt->keeps_start ? sy_min(kept, JUDGED_BYTES - (int64_t)body->length) : 0;
    else if (attempt->decoded_bytes > attempt->plan->settings->max_response_size)
        return refuse_size(attempt);
    return kept == 0 ||
           (make_room(attempt, kept) && sy_buffer_append(body, piece.at, (size_t)kept));
}

/* Leaves decoded empty once all that was received is used up. */
static bool decode(struct sy_attempt *attempt)
{
    struct sy_delivery *delivery = &attempt->delivery;
    steady_error *error = NULL;
    if (!attempt->inflater) {
        delivery->decoded = delivery->received;
        delivery->received.at = delivery->received.end;
    } else if (!sy_inflater_next(attempt->inflater, &delivery->received, &delivery->decoded,
                                 &error)) {
        return sy_exchange_fail_with(&attempt->exchange, error);
    }
    return !is_waiting(delivery) || store(attempt, delivery->decoded);
}

/* Makes at most one call of the application's. */
static bool hand_on(struct sy_attempt *attempt)
{
    struct sy_bytes *decoded = &attempt->delivery.decoded;
    if (sy_attempt_streams_events(attempt))
        return sy_event_output_take(attempt, decoded);
    const struct sy_bytes piece = *decoded;
    decoded->at = decoded->end;
    return !attempt->is_streaming || sy_download_write(attempt, piece.at, length_of(piece));
}

/* Goes on until nothing is left, or the flow is paused. */
static bool drain(struct sy_attempt *attempt)
{
    struct sy_delivery *delivery = &attempt->delivery;
    while (is_waiting(delivery) || decode(attempt)) {
        if (!is_waiting(delivery))
            return true;
        if (attempt->is_streaming && sy_flow_is_paused(attempt)) {
            attempt->exchange.is_paused = true;
            sy_attempt_pause_clock(attempt);
            return true;
        }
        if (!hand_on(attempt) || sy_loop_is_inherited(attempt->loop))
            break;
    }
    delivery->decoded.at = delivery->decoded.end;
    return false;
}

/* The transport only lends its bytes. An inflater's piece stays where it is. */
static bool copy_rest(struct sy_attempt *attempt)
{
    struct sy_delivery *delivery = &attempt->delivery;
    struct sy_bytes *rest = attempt->inflater ? &delivery->received : &delivery->decoded;
    sy_buffer_truncate(&delivery->copy, 0);
    if (!sy_buffer_append(&delivery->copy, rest->at, length_of(*rest))) {
        delivery->decoded.at = delivery->decoded.end;
        return sy_exchange_fail_no_memory(&attempt->exchange);
    }
    rest->at = sy_buffer_text(&delivery->copy);
    rest->end = rest->at + delivery->copy.length;
    return true;
}

bool sy_delivery_take(struct sy_attempt *attempt, const void *bytes, size_t length)
{
    if (length == 0)
        return true;
    attempt->has_received = true;
    attempt->delivery.received = (struct sy_bytes){bytes, (const char *)bytes + length};
    const bool is_taken = drain(attempt) && (!is_waiting(&attempt->delivery) || copy_rest(attempt));
    /* Afterwards, since a slow output is no fault of the server's. */
    sy_attempt_note_movement(attempt, attempt->is_streaming);
    return is_taken;
}

/* The exchange's fault is put aside, since one within the bytes that wait comes before it. */
bool sy_delivery_defers_end(struct sy_attempt *attempt)
{
    struct sy_delivery *delivery = &attempt->delivery;
    if (!is_waiting(delivery))
        return false;
    delivery->has_ended = true;
    delivery->fault = attempt->exchange.fault;
    delivery->detail = attempt->exchange.detail;
    attempt->exchange.fault = STEADY_FAULT_NONE;
    attempt->exchange.detail = NULL;
    return true;
}

static void resume(struct sy_attempt *attempt)
{
    struct sy_exchange *exchange = &attempt->exchange;
    struct sy_delivery *delivery = &attempt->delivery;
    attempt->is_paused = false;
    const bool is_taken = drain(attempt);
    if (is_waiting(delivery) || sy_loop_is_inherited(attempt->loop))
        return;
    if (is_taken && !delivery->has_ended) {
        sy_attempt_note_movement(attempt, attempt->is_streaming || exchange->reply->status == 0);
        attempt->loop->driver->resume(attempt->loop, exchange);
        return;
    }
    if (is_taken && delivery->fault)
        sy_exchange_fail(exchange, delivery->fault, "%s",
                         delivery->detail ? delivery->detail : steady_fault_name(delivery->fault));
    exchange->callbacks->on_end(exchange);
}

void sy_delivery_on_flow_change(struct sy_task *task)
{
    struct sy_attempt *attempt = SY_OWNER(task, struct sy_attempt, flow_change);
    const bool is_paused = sy_flow_is_paused(attempt);
    if (is_paused && attempt->is_streaming)
        sy_attempt_pause_clock(attempt);
    else if (!is_paused && attempt->is_paused)
        resume(attempt);
}

void sy_delivery_clear(struct sy_delivery *delivery)
{
    sy_buffer_free(&delivery->copy);
    free(delivery->detail);
}
