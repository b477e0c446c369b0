#include "client/prepare.h"

#include "attempt/download.h"
#include "attempt/event_output.h"
#include "base/error.h"
#include "message/key.h"
#include "message/safety.h"
#include "options/options.h"
#include "options/profile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool add_extras(const steady_client *client, struct sy_plan *plan, steady_error **error)
{
    const struct sy_extras *asked = plan->request->extras;
    if (asked->cancel && asked->cancel->mailbox != client->loop->mailbox)
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "the request's cancel token belongs to another client");
    if (asked->flow && asked->flow->mailbox != client->loop->mailbox)
        return sy_fail(error, STEADY_FAULT_INVALID, "the request's flow belongs to another client");
    if (!asked->options && !asked->hold && !sy_plan_wants_events(plan) &&
        !sy_plan_has_output(plan) && !plan->request->body.stream &&
        !sy_trace_is_set(&asked->trace) && !plan->settings->tracer)
        return true;
    plan->extras = calloc(1, sizeof *plan->extras + (asked->options ? sizeof *plan->settings : 0));
    if (!plan->extras)
        return sy_fail_no_memory(error);
    plan->extras->trace = asked->trace;
    if (!asked->options)
        return true;
    const char *misplaced = sy_options_client_only(asked->options);
    if (misplaced)
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "option %s can only be set on a client, not on a request", misplaced);
    plan->settings = sy_settings_at(client->options, asked->options, NULL, plan->extras->settings);
    return sy_options_check(asked->options, error) &&
           sy_check_default_headers(client, plan->settings, error);
}

void sy_plan_free(struct sy_plan *plan)
{
    sy_download_free(plan);
    sy_event_output_free(plan);
    free(plan->extras);
    sy_request_release(plan->request);
}

/* These would make libcurl frame the body wrongly, or send it twice. */
static bool check_framing(const char *name, const char *value, steady_error **error)
{
    if (sy_same_name(name, "Transfer-Encoding") || (sy_same_name(name, "Expect") && *value))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "header %s cannot be set: the library frames the body itself", name);
    return true;
}

bool sy_check_default_headers(const steady_client *client, const struct sy_settings *settings,
                              steady_error **error)
{
    const steady_headers *defaults = steady_options_headers(client->options);
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(defaults, &at, &name, &value);) {
        if (sy_is_key_header(settings, name) || sy_same_name(name, "Content-Length"))
            return sy_fail(error, STEADY_FAULT_INVALID,
                           "header %s belongs to one request, and cannot be shared by all", name);
        if (!check_framing(name, value, error))
            return false;
    }
    return true;
}

static bool check_headers(const struct sy_request *request, steady_error **error)
{
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(&request->headers, &at, &name, &value);) {
        if (!check_framing(name, value, error))
            return false;
        if (!sy_same_name(name, "Content-Length"))
            continue;
        int64_t length = 0;
        if (!sy_read_integer(&value, &length) || *value || length != sy_body_length(&request->body))
            return sy_fail(error, STEADY_FAULT_INVALID,
                           "header Content-Length does not match the body: leave it out");
    }
    if (request->method == SY_HEAD && request->body.kind != SY_BODY_NONE)
        return sy_fail(error, STEADY_FAULT_INVALID, "a HEAD request cannot have a body");
    return true;
}

static void choose_identity(const steady_client *client, struct sy_plan *plan)
{
    const struct sy_settings *settings = plan->settings;
    const struct sy_request *request = plan->request;
    if (settings->anonymous)
        return;
    plan->clients_headers = steady_options_headers(client->options);
    if ((settings->fetch_token || settings->oauth_client) && !settings->user && !settings->bearer &&
        !steady_headers_get(&request->headers, "Authorization") &&
        !steady_headers_get(&request->extras->omitted, "Authorization") &&
        !steady_headers_get(plan->clients_headers, "Authorization"))
        plan->bearer = &client->bearer;
}

static bool begin_trace(struct sy_loop *loop, struct sy_trace *trace, steady_error **error)
{
    uint64_t random[3];
    if (!loop->driver->random_bytes(loop, random, sizeof random))
        return sy_fail_errno(error, STEADY_FAULT_LOCAL, errno, "cannot get random bytes");
    sy_trace_begin(trace, random);
    return true;
}

/* Its key protects the call only if it would at every endpoint, since their paths may differ. */
static bool check_endpoints(steady_client *client, struct sy_prepared call, steady_error **error)
{
    const struct sy_plan *plan = call.plan;
    struct sy_retry_safety *safety = &call.facts->safety;
    if (!sy_endpoints_apply(&client->endpoints, plan))
        return true;
    for (size_t i = 0; i < client->endpoints.count && safety->dedupes &&
                       plan->settings->contract.dedupe_endpoints;
         i++) {
        struct sy_url *url = sy_endpoints_url(&client->endpoints, i, plan, error);
        if (!url)
            return false;
        safety->dedupes = sy_key_is_honoured(call.result, plan->request, plan->settings, url);
        sy_url_release(url);
    }
    return plan->request->extras->endpoint > 0 ||
           !sy_stays_with_endpoint(call.facts, false, plan->settings->endpoints_share_keys) ||
           sy_fail(error, STEADY_FAULT_INVALID,
                   "a replay must go to the endpoint that knows its key: give it the URL from "
                   "steady_result_url, or set endpoints-share-keys");
}

bool sy_prepare(steady_client *client, struct sy_prepared call, int64_t now_us,
                steady_error **error)
{
    struct sy_plan *plan = call.plan;
    const struct sy_request *request = plan->request;
    const bool has_extras = add_extras(client, plan, error);
    plan->result = call.result;
    call.facts->safety.is_read = sy_request_is_read(request, plan->settings);
    if (!has_extras)
        return false;
    if (!sy_plan_is_work(plan)) {
        const size_t endpoint = request->extras->endpoint ? request->extras->endpoint - 1 : 0;
        if (!(*call.url = sy_endpoints_url(&client->endpoints, endpoint, plan, error)) ||
            !check_headers(request, error))
            return false;
        const bool is_elsewhere = !sy_endpoints_cover(&client->endpoints, *call.url);
        const struct sy_request_additions own = {request->extras->options, &request->headers,
                                                 &request->extras->omitted, is_elsewhere};
        plan->settings = sy_settings_of_request(client->options, own, *call.url,
                                                plan->extras ? plan->extras->settings : NULL);
        if (!is_elsewhere)
            choose_identity(client, plan);
    }
    const struct sy_settings *settings = plan->settings;
    if (!sy_key_choose(call.result, request, settings, *call.url, client->loop, error))
        return false;
    call.facts->safety = sy_retry_safety_of(call.result, request, settings, *call.url);
    /* The client's options may make a write of what is a read by itself. */
    call.facts->may_be_applied |= request->extras->is_replay && !call.facts->safety.is_read;
    call.facts->key_expires_us = sy_replay_expires_us(request, settings, now_us);
    call.facts->is_patient = settings->guard.is_patient;
    call.facts->span_us =
        settings->deadline_us == SY_AUTO ? SY_AUTO_DEADLINE_US : settings->deadline_us;
    call.facts->limit_us = request->extras->has_deadline ? request->extras->deadline_us : SY_NEVER;
    call.facts->min_attempt_us = settings->min_attempt_us;
    sy_call_renew_deadline(call.facts, now_us);
    if (sy_plan_wants_events(plan) && !sy_event_output_open(plan))
        return sy_fail_no_memory(error);
    return check_endpoints(client, call, error) &&
           (!settings->tracer || begin_trace(client->loop, &plan->extras->trace, error));
}
