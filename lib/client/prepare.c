#include "client/prepare.h"

#include "attempt/download.h"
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
    if (!asked->options && !asked->hold && !sy_plan_has_output(plan) &&
        !plan->request->body.stream && !sy_trace_is_set(&asked->trace) && !plan->settings->tracer)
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
    free(plan->extras);
    sy_request_release(plan->request);
}

static bool has_scheme(const char *url)
{
    return strncmp(url + strcspn(url, ":/?#"), "://", 3) == 0;
}

/* Appended rather than resolved, so that "/charges" keeps the base's "/v1" and "//host" stays a
 * path. A query of the base goes on every call. */
static void join_base(struct sy_buffer *joined, const char *base, const char *url)
{
    size_t stem = strcspn(base, "?#");
    const char *shared_query = base + stem + (base[stem] == '?');
    const size_t path = strcspn(url, "?#");
    const size_t slashes = strspn(url, "/");
    while (path > 0 && stem > 0 && base[stem - 1] == '/')
        stem--;
    sy_buffer_append(joined, base, stem);
    sy_buffer_append(joined, "/", path > 0);
    sy_buffer_append(joined, url + slashes, strcspn(url + slashes, "#"));
    if (*shared_query && *shared_query != '#') {
        sy_buffer_append_text(joined, url[path] == '?' ? "&" : "?");
        sy_buffer_append_text(joined, shared_query);
    }
}

static struct sy_url *parse_url(const char *base, const char *text, steady_error **error)
{
    if (!base || has_scheme(text))
        return sy_url_parse(text, NULL, error);
    struct sy_buffer joined = {0};
    join_base(&joined, base, text);
    struct sy_url *url = NULL;
    if (joined.failed)
        sy_fail_no_memory(error);
    else
        url = sy_url_parse(joined.bytes, NULL, error);
    sy_buffer_free(&joined);
    return url;
}

static struct sy_url *find_url(steady_client *client, const struct sy_plan *plan,
                               steady_error **error)
{
    const char *text = sy_buffer_text(&plan->request->url);
    const bool is_cacheable = !plan->settings->from_request.base_url;
    if (is_cacheable && client->last_url &&
        strcmp(sy_buffer_text(&client->last_url_text), text) == 0)
        return sy_url_retain(client->last_url);
    struct sy_url *url = parse_url(plan->settings->base_url, text, error);
    if (url && is_cacheable) {
        sy_url_release(client->last_url);
        sy_buffer_truncate(&client->last_url_text, 0);
        client->last_url =
            sy_buffer_append_text(&client->last_url_text, text) ? sy_url_retain(url) : NULL;
    }
    return url;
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

static void choose_identity(const steady_client *client, struct sy_plan *plan,
                            const struct sy_url *url)
{
    const struct sy_settings *settings = plan->settings;
    const struct sy_request *request = plan->request;
    if (settings->anonymous ||
        (client->base_url && strcmp(client->base_url->origin, url->origin) != 0))
        return;
    plan->clients_headers = steady_options_headers(client->options);
    if ((settings->fetch_token || settings->oauth_client) && !settings->user && !settings->bearer &&
        !steady_headers_get(&request->headers, "Authorization") &&
        !steady_headers_get(&request->extras->omitted, "Authorization") &&
        !steady_headers_get(plan->clients_headers, "Authorization"))
        plan->bearer = &client->bearer;
}

/* Through a gateway, the URL names the gateway and the Host header names the provider. */
static void heed_host_header(const steady_client *client, struct sy_plan *plan)
{
    const char *host = steady_headers_get(&plan->request->headers, "Host");
    if (!host && !steady_headers_get(&plan->request->extras->omitted, "Host"))
        host = steady_headers_get(plan->clients_headers, "Host");
    if (host && plan->settings->profile == SY_PROFILE_AUTO)
        plan->settings = sy_settings_for_host(client->options, plan->request->extras->options, host,
                                              plan->extras ? plan->extras->settings : NULL);
}

static bool begin_trace(struct sy_loop *loop, struct sy_trace *trace, steady_error **error)
{
    uint64_t random[3];
    if (!loop->driver->random_bytes(loop, random, sizeof random))
        return sy_fail_errno(error, STEADY_FAULT_LOCAL, errno, "cannot get random bytes");
    sy_trace_begin(trace, random);
    return true;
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
        if (!(*call.url = find_url(client, plan, error)) || !check_headers(request, error))
            return false;
        /* The URL's host may choose a profile. */
        plan->settings = sy_settings_at(client->options, request->extras->options, *call.url,
                                        plan->extras ? plan->extras->settings : NULL);
        choose_identity(client, plan, *call.url);
        heed_host_header(client, plan);
    }
    const struct sy_settings *settings = plan->settings;
    if (!sy_key_choose(call.result, request, settings, *call.url, client->loop, error))
        return false;
    call.facts->safety = sy_retry_safety_of(call.result, request, settings, *call.url);
    call.facts->key_expires_us = sy_replay_expires_us(request, settings, now_us);
    call.facts->is_patient = settings->guard.is_patient;
    call.facts->span_us =
        settings->deadline_us == SY_AUTO ? SY_AUTO_DEADLINE_US : settings->deadline_us;
    call.facts->limit_us = request->extras->has_deadline ? request->extras->deadline_us : SY_NEVER;
    call.facts->min_attempt_us = settings->min_attempt_us;
    sy_call_renew_deadline(call.facts, now_us);
    return !settings->tracer || begin_trace(client->loop, &plan->extras->trace, error);
}
