#include "attempt/redirect.h"

#include "message/key.h"

#include <string.h>

static bool keeps_method(int status)
{
    return status == 307 || status == 308;
}

static bool is_elsewhere(const struct sy_attempt *attempt, const struct sy_url *target)
{
    return strcmp(attempt->exchange.outgoing.url->origin, target->origin) != 0;
}

static bool dedupes_at(const struct sy_plan *plan, const struct sy_url *url)
{
    return sy_key_is_honoured(plan->result, plan->request, plan->settings, url);
}

/* Why the redirect must not be followed, or NULL. */
static const char *objection(const struct sy_attempt *attempt, const struct sy_url *target)
{
    const struct sy_plan *plan = attempt->plan;
    const steady_outgoing *outgoing = &attempt->exchange.outgoing;
    const int status = attempt->exchange.reply->status;
    if (!target)
        return "its Location is not an http or https URL";
    if (attempt->redirects >= plan->settings->max_redirects)
        return "there were more than max-redirects";
    if (outgoing->url->is_https && !target->is_https)
        return "it leads from https to http";
    const bool writes = !sy_method_is_read(sy_method_meant(outgoing->method, &outgoing->headers));
    if ((!attempt->call.safety.is_read || writes) && (status == 301 || status == 302))
        return "a write never follows a 301 or 302";
    if (!keeps_method(status))
        return NULL;
    if ((outgoing->has_body || writes) && is_elsewhere(attempt, target))
        return "a write or a body never leaves its origin";
    if (outgoing->has_body && plan->request->body.stream &&
        !sy_body_rewind(&plan->request->body, &plan->extras->upload))
        return "the body cannot be read again";
    if (sy_rests_on_key(&attempt->call) && !dedupes_at(plan, target))
        return "the call may have been applied, and that endpoint does not dedupe";
    return NULL;
}

static void turn_to_receipt(struct sy_attempt *attempt, struct sy_url *target)
{
    sy_call_turn_to_receipt(&attempt->call);
    attempt->receipt_is_elsewhere = attempt->has_left_origin;
    sy_url_release(attempt->receipt_url);
    attempt->receipt_url = sy_url_retain(target);
}

static bool go_to(struct sy_attempt *attempt, struct sy_url *target)
{
    const struct sy_plan *plan = attempt->plan;
    const int status = attempt->exchange.reply->status;
    attempt->redirects++;
    attempt->has_left_origin = attempt->has_left_origin || is_elsewhere(attempt, target);
    attempt->drops_body = attempt->drops_body || !keeps_method(status);
    attempt->saw_other = attempt->saw_other || status == 303;
    if (status == 303 && !attempt->call.safety.is_read)
        turn_to_receipt(attempt, target);
    else if (!attempt->call.safety.is_read && !dedupes_at(plan, target))
        attempt->call.safety.dedupes = false;
    sy_reply_release(attempt->redirect);
    attempt->redirect = attempt->exchange.reply;
    attempt->exchange.reply = NULL;

    return sy_attempt_send(attempt, target, sy_loop_now_us(attempt->loop));
}

bool sy_redirect_follow(struct sy_attempt *attempt)
{
    struct sy_exchange *exchange = &attempt->exchange;
    const int status = exchange->reply->status;
    if (!attempt->plan->settings->follow_redirects ||
        !(keeps_method(status) || (status >= 301 && status <= 303)))
        return false;
    const char *location = steady_headers_get(&exchange->reply->headers, "Location");
    steady_error *error = NULL;
    struct sy_url *target =
        location && *location ? sy_url_parse(location, exchange->outgoing.url, &error) : NULL;
    const char *why = steady_error_fault(error) == STEADY_FAULT_NO_MEMORY
                          ? "out of memory"
                          : objection(attempt, target);
    steady_error_free(error);
    if (why) {
        struct sy_buffer detail = {0};
        sy_buffer_printf(&detail, "the redirect was not followed: %s", why);
        exchange->detail = sy_buffer_take(&detail);
    }
    const bool goes_on = !why && go_to(attempt, target);
    sy_url_release(target);
    return goes_on;
}
