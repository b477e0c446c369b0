#include "client/redirect.h"

#include "client/attempt.h"
#include "client/prepare.h"
#include "policy/retry_after.h"

#include <string.h>

static bool keeps_method(int status)
{
    return status == 307 || status == 308;
}

static bool is_elsewhere(const struct sy_flight *flight, const struct sy_url *target)
{
    return strcmp(flight->exchange.outgoing.url->origin, target->origin) != 0;
}

/* Why the redirect must not be followed, or NULL. */
static const char *objection(const struct sy_flight *flight, const struct sy_url *target)
{
    const struct sy_call *call = flight->call;
    const steady_outgoing *outgoing = &flight->exchange.outgoing;
    const int status = flight->exchange.reply->status;
    if (!target)
        return "its Location is not an http or https URL";
    if (flight->redirects >= call->settings->max_redirects)
        return "there were more than max-redirects";
    if (outgoing->url->is_https && !target->is_https)
        return "it leads from https to http";
    if ((!call->terms.is_read || !sy_method_is_read(outgoing->method)) &&
        (status == 301 || status == 302))
        return "a write never follows a 301 or 302";
    if (!keeps_method(status))
        return NULL;
    if ((outgoing->has_body || !sy_method_is_read(outgoing->method)) &&
        is_elsewhere(flight, target))
        return "a write or a body never leaves its origin";
    if (outgoing->has_body && !outgoing->body &&
        !sy_body_rewind(&call->request->body, &call->extras->cursor))
        return "the body cannot be read again";
    if (sy_call_rests_on_key(call) && !sy_call_dedupes_at(call, target))
        return "the call may have been applied, and that endpoint does not dedupe";
    return NULL;
}

/* The write has been made. From here on only the GET for its receipt is repeated. */
static void turn_to_receipt(struct sy_flight *flight, struct sy_url *target)
{
    struct sy_call *call = flight->call;
    call->may_be_applied = true;
    call->terms.is_fetching_receipt = true;
    call->has_left_origin = flight->has_left_origin;
    if (call->deadline_us != SY_NEVER)
        call->start_by_us = sy_max(
            call->start_by_us,
            call->deadline_us - sy_min_attempt_us(call->settings->min_attempt_us, true, SY_NEVER));
    sy_url_release(call->url);
    call->url = sy_url_retain(target);
}

static bool go_to(struct sy_flight *flight, struct sy_url *target)
{
    struct sy_call *call = flight->call;
    const int status = flight->exchange.reply->status;
    flight->redirects++;
    flight->has_left_origin = flight->has_left_origin || is_elsewhere(flight, target);
    flight->drops_body = flight->drops_body || !keeps_method(status);
    flight->saw_other = flight->saw_other || status == 303;
    if (status == 303 && !call->terms.is_read)
        turn_to_receipt(flight, target);
    else if (!call->terms.is_read && !sy_call_dedupes_at(call, target))
        call->terms.dedupes = false;
    sy_result_keep_reply(&call->result, flight->exchange.reply, SY_NO_HINT);
    flight->exchange.reply = NULL;
    sy_flight_clear_exchange(flight);
    return sy_attempt_send(flight, target, sy_loop_now_us(call->client->loop));
}

bool sy_redirect_follow(struct sy_flight *flight)
{
    struct sy_exchange *exchange = &flight->exchange;
    const int status = exchange->reply->status;
    if (!flight->call->settings->follow_redirects ||
        !(keeps_method(status) || (status >= 301 && status <= 303)))
        return false;
    const char *location = steady_headers_get(&exchange->reply->headers, "Location");
    steady_error *error = NULL;
    struct sy_url *target =
        location && *location ? sy_url_parse(location, exchange->outgoing.url, &error) : NULL;
    const char *why = steady_error_fault(error) == STEADY_FAULT_NO_MEMORY
                          ? "out of memory"
                          : objection(flight, target);
    steady_error_free(error);
    if (why) {
        struct sy_buffer detail = {0};
        sy_buffer_printf(&detail, "the redirect was not followed: %s", why);
        exchange->detail = sy_buffer_take(&detail);
    }
    const bool goes_on = !why && go_to(flight, target);
    sy_url_release(target);
    return goes_on;
}
