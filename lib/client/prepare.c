#include "client/prepare.h"

#include "base/error.h"
#include "message/key.h"
#include "message/safety.h"
#include "options/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEP_QUEUE = 16384
};

static bool refuse(struct sy_call *call, const char *why)
{
    return sy_fail(&call->error, STEADY_FAULT_INVALID, "%s", why);
}

/* Asked again once the URL is known, since its host may choose a profile. */
static void choose_settings(struct sy_call *call)
{
    call->settings = sy_settings_at(call->client->options, call->request->extras->options,
                                    call->url, call->extras ? call->extras->settings : NULL);
}

static bool add_extras(struct sy_call *call)
{
    const struct sy_extras *asked = call->request->extras;
    if (!asked->options && !asked->cancel && !asked->hold && !asked->write && !asked->output_path &&
        !call->request->body.stream && !sy_trace_is_set(&asked->trace) && !call->settings->tracer)
        return true;
    call->extras = calloc(1, sizeof *call->extras + (asked->options ? sizeof *call->settings : 0));
    if (!call->extras)
        return sy_fail_no_memory(&call->error);
    call->extras->call = call;
    call->extras->trace = asked->trace;
    if (asked->cancel && asked->cancel->mailbox != call->client->loop->mailbox)
        return refuse(call, "the request's cancel token belongs to another client");
    if (!asked->options)
        return true;
    const char *misplaced = sy_options_client_only(asked->options);
    if (misplaced)
        return sy_fail(&call->error, STEADY_FAULT_INVALID,
                       "option %s can only be set on a client, not on a request", misplaced);
    choose_settings(call);
    return sy_options_check(asked->options, &call->error) &&
           sy_check_default_headers(call->client, call->settings, &call->error);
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

static struct sy_url *parse_url(const struct sy_call *call, steady_error **error)
{
    const char *text = sy_buffer_text(&call->request->url);
    if (!call->settings->base_url || has_scheme(text))
        return sy_url_parse(text, NULL, error);
    struct sy_buffer joined = {0};
    join_base(&joined, call->settings->base_url, text);
    struct sy_url *url = NULL;
    if (joined.failed)
        sy_fail_no_memory(error);
    else
        url = sy_url_parse(joined.bytes, NULL, error);
    sy_buffer_free(&joined);
    return url;
}

static bool find_url(struct sy_call *call, steady_error **error)
{
    steady_client *client = call->client;
    const char *text = sy_buffer_text(&call->request->url);
    const bool is_cacheable = !call->settings->from_request.base_url;
    if (is_cacheable && client->last_url &&
        strcmp(sy_buffer_text(&client->last_url_text), text) == 0) {
        call->url = sy_url_retain(client->last_url);
        return true;
    }
    call->url = parse_url(call, error);
    if (call->url && is_cacheable) {
        sy_url_release(client->last_url);
        sy_buffer_truncate(&client->last_url_text, 0);
        client->last_url =
            sy_buffer_append_text(&client->last_url_text, text) ? sy_url_retain(call->url) : NULL;
    }
    return call->url != NULL;
}

void sy_call_shed_url(struct sy_call *call)
{
    if (call->client->pending > DEEP_QUEUE && !call->terms.is_fetching_receipt &&
        (!call->result.url || call->result.url == call->url)) {
        sy_url_release(call->url);
        sy_url_release(call->result.url);
        call->url = NULL;
        call->result.url = NULL;
    }
}

struct sy_url *sy_call_url(struct sy_call *call)
{
    if (!call->url && !sy_call_is_work(call))
        find_url(call, NULL);
    return call->url;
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

static bool check_headers(struct sy_call *call)
{
    const struct sy_request *request = call->request;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(&request->headers, &at, &name, &value);) {
        if (!check_framing(name, value, &call->error))
            return false;
        if (!sy_same_name(name, "Content-Length"))
            continue;
        int64_t length = 0;
        if (!sy_read_integer(&value, &length) || *value || length != sy_body_length(&request->body))
            return refuse(call, "header Content-Length does not match the body: leave it out");
        call->states_length = true;
    }
    if (request->method == SY_HEAD && request->body.kind != SY_BODY_NONE)
        return refuse(call, "a HEAD request cannot have a body");
    return true;
}

static void choose_identity(struct sy_call *call)
{
    const steady_client *client = call->client;
    const struct sy_settings *settings = call->settings;
    const struct sy_request *request = call->request;
    call->is_clients_own =
        !settings->anonymous &&
        (!client->base_url || !strcmp(client->base_url->origin, call->url->origin));
    call->uses_token =
        settings->fetch_token && call->is_clients_own && !settings->user && !settings->bearer &&
        !steady_headers_get(&request->headers, "Authorization") &&
        !steady_headers_get(&request->extras->omitted, "Authorization") &&
        !steady_headers_get(steady_options_headers(client->options), "Authorization");
}

bool sy_call_dedupes_at(const struct sy_call *call, const struct sy_url *url)
{
    return sy_key_is_honoured(&call->result, call->request, call->settings, url);
}

static void set_terms(struct sy_call *call)
{
    const struct sy_settings *settings = call->settings;
    call->terms = sy_retry_safety_of(&call->result, call->request, settings, call->url);
    call->key_expires_us = sy_replay_expires_us(call->request, settings, call->submitted_us);
    call->awaits_first_send = !settings->deadline_includes_queue;
    sy_call_set_deadline(call, call->submitted_us);
}

static bool begin_trace(struct sy_call *call)
{
    uint64_t random[3];
    struct sy_loop *loop = call->client->loop;
    if (!loop->driver->random_bytes(loop, random, sizeof random))
        return sy_fail_errno(&call->error, STEADY_FAULT_LOCAL, errno, "cannot get random bytes");
    sy_trace_begin(&call->extras->trace, random);
    return true;
}

bool sy_call_prepare(struct sy_call *call)
{
    const bool has_extras = add_extras(call);
    call->terms.is_read = sy_request_is_read(call->request, call->settings);
    if (!has_extras)
        return false;
    if (!sy_call_is_work(call)) {
        if (!find_url(call, &call->error) || !check_headers(call))
            return false;
        choose_settings(call);
        choose_identity(call);
    }
    if (!sy_key_choose(&call->result, call->request, call->settings, call->url, call->client->loop,
                       &call->error))
        return false;
    set_terms(call);
    return !call->settings->tracer || begin_trace(call);
}
