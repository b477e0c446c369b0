/* Only a call that needs the token starts a fetch, so an idle client fetches nothing. */
#include "client/oauth.h"

#include "base/error.h"
#include "client/bearer.h"
#include "client/call.h"
#include "content/json_scan.h"
#include "content/problem.h"
#include "options/options.h"
#include "os/bytes.h"
#include "secrets/secrets.h"

#include <stdlib.h>

/* How long before its expiry a token is renewed, and no longer sent. A short-lived one is renewed
 * half-way, and not sent in its last quarter. */
#define RENEWAL_LEAD_US (300 * SY_SECOND)
#define SAFETY_MARGIN_US (30 * SY_SECOND)

/* For this long, a lasting refusal also answers later calls, so that a wrong secret is not tried
 * once for each. */
#define REFUSAL_HOLDS_US SY_SECOND

struct sy_oauth {
    steady_request *request;
    struct sy_buffer login; /* as it is sent */
    struct sy_buffer refusal;
    int64_t refusal_ends_us;
    bool came_stale; /* the latest token */
};

static void on_reply(const steady_result *result, void *unused);

static void fetch(steady_client *client)
{
    struct sy_call *call = sy_call_new(client, client->oauth->request);
    if (call)
        sy_call_accept_own(call, on_reply);
    else
        sy_bearer_end_wait(client, STEADY_FAULT_NO_MEMORY, "out of memory");
}

static void on_demand(struct sy_task *task)
{
    steady_client *client = SY_OWNER(task, steady_client, bearer_task);
    struct sy_oauth *oauth = client->oauth;
    const int64_t now_us = sy_loop_now_us(client->loop);
    if (client->is_closing || client->own_pending > 0 || now_us < client->bearer.renew_at_us)
        return;
    if (now_us < oauth->refusal_ends_us)
        sy_bearer_end_wait(client, STEADY_FAULT_LOCAL, oauth->refusal.bytes);
    else
        fetch(client);
}

/* Some servers quote the number, and some write 0 for a token that never expires. */
static int64_t lifetime_us(steady_json reply)
{
    char text[32];
    const char *at = text;
    int64_t span_us = 0;
    steady_json_text(steady_json_member(reply, "expires_in"), text, sizeof text);
    if (!sy_read_decimal(&at, SY_SECOND, &span_us) || *at || span_us == 0)
        return SY_NEVER;
    return sy_max(span_us, SY_SECOND);
}

/* The server may have issued it as early as the start of the attempt. */
static int64_t issued_us(const struct sy_call *call)
{
    const steady_attempt *attempt = &call->result.attempts[call->result.attempt_count - 1];
    return call->submitted_us + (attempt - attempt->is_hedge)->started_us;
}

static struct sy_bearer read_token(const struct sy_call *call, steady_json reply,
                                   struct sy_buffer *text, const char **flaw)
{
    const steady_json token = steady_json_member(reply, "access_token");
    const steady_json type = steady_json_member(reply, "token_type");
    char type_name[16];
    steady_json_text(type, type_name, sizeof type_name);
    if (token.type != STEADY_JSON_STRING || token.length == strlen("\"\""))
        *flaw = "the reply is not JSON with an access_token";
    else if (type.type == STEADY_JSON_STRING && !sy_same_name(type_name, "bearer"))
        *flaw = "the reply's token_type is not Bearer";
    else if (sy_json_append_text(text, token) &&
             (strlen(text->bytes) < text->length || !sy_is_header_value(text->bytes)))
        *flaw = "the reply's access_token holds a line break or control character";
    if (*flaw)
        return (struct sy_bearer){0};
    const int64_t span_us = lifetime_us(reply);
    const int64_t expires_us = sy_add(issued_us(call), span_us);
    return (struct sy_bearer){.text = text->bytes,
                              .renew_at_us = expires_us - sy_min(span_us / 2, RENEWAL_LEAD_US),
                              .send_by_us = expires_us - sy_min(span_us / 4, SAFETY_MARGIN_US)};
}

/* False without memory. */
static bool explain(struct sy_oauth *oauth, const steady_result *result, const char *flaw)
{
    struct sy_buffer *line = &oauth->refusal;
    sy_buffer_truncate(line, 0);
    if (!flaw) {
        if (sy_buffer_append_text(line, steady_result_message(result)) &&
            line->bytes[line->length - 1] == '.')
            sy_buffer_truncate(line, line->length - 1);
        return !line->failed;
    }
    /* Some servers give their error with a 200. */
    const steady_outgoing sent = {.url = result->url, .basic_credentials = oauth->login.bytes};
    struct sy_buffer words = {0};
    sy_buffer_printf(line, "oauth-token-url answered HTTP %d, but %s", result->reply->status, flaw);
    if (sy_problem_describe(&words, &result->reply->body, &sent, NULL))
        sy_buffer_printf(line, " (%s)", words.bytes);
    sy_buffer_free(&words);
    return !line->failed;
}

static void take_failure(steady_client *client, const steady_result *result, const char *flaw,
                         int64_t now_us)
{
    struct sy_oauth *oauth = client->oauth;
    struct sy_bearer *old = &client->bearer;
    if (now_us < old->send_by_us)
        old->renew_at_us = now_us + (old->send_by_us - now_us) / 2;
    /* Without a flaw, a success means that the token could not be copied. */
    if (result->fault == STEADY_FAULT_NO_MEMORY || (!flaw && result->stop == STEADY_STOP_DONE) ||
        !explain(oauth, result, flaw)) {
        sy_bearer_end_wait(client, STEADY_FAULT_NO_MEMORY, "out of memory");
        return;
    }
    if (steady_result_is_final(result))
        oauth->refusal_ends_us = now_us + REFUSAL_HOLDS_US;
    sy_bearer_end_wait(client, STEADY_FAULT_LOCAL, oauth->refusal.bytes);
}

static void take_reply(const struct sy_call *call, struct sy_buffer *text)
{
    steady_client *client = call->client;
    const int64_t now_us = sy_loop_now_us(client->loop);
    const char *flaw = NULL;
    struct sy_bearer token = {0};
    if (call->result.stop == STEADY_STOP_DONE) {
        const struct sy_buffer *body = &call->result.reply->body;
        token = read_token(call, steady_json_read(body->bytes, body->length, NULL), text, &flaw);
    }
    if (!token.text) {
        take_failure(client, &call->result, flaw, now_us);
        return;
    }
    /* One that is stale already, as after a long sleep, is fetched anew. If that happens again, the
     * server takes as long as its tokens last, and will give no fresher one. */
    const bool is_stale = now_us >= token.send_by_us;
    if (is_stale && client->oauth->came_stale && client->bearer_waiters > 0)
        token.renew_at_us = token.send_by_us = now_us + SY_SECOND / 4;
    client->oauth->came_stale = now_us >= token.send_by_us;
    sy_bearer_supply(client, token.text, token.renew_at_us, token.send_by_us);
}

static void on_reply(const steady_result *result, void *unused)
{
    (void)unused;
    const struct sy_call *call = SY_OWNER(sy_unconst(result), struct sy_call, result);
    struct sy_buffer text = {0};
    sy_client_lock(call->client);
    if (!call->client->is_closing)
        take_reply(call, &text);
    sy_client_unlock(call->client);
    sy_buffer_free(&text);
}

static void set_options(steady_request *request, const steady_client *client)
{
    static const char *const fixed[][2] = {
        {"anonymous", "true"}, {"read-only", "true"},       {"profile", "none"},
        {"scope", "oauth"},    {"deadline-header", "none"}, {"max-response-size", "1M"},
        {"service", "oauth"},
    };
    steady_options *options = steady_options_new();
    sy_options_undo(options, client->options);
    for (size_t i = 0; i < SY_COUNT(fixed); i++)
        steady_options_set(options, fixed[i][0], fixed[i][1]);
    steady_options_set(options, "user", sy_buffer_text(&client->oauth->login));
    /* All of a batch's queued rows depend on this one call, so it tries for its whole deadline. */
    const bool is_patient = !client->settings.deadline_includes_queue;
    steady_options_set_integer(options, "max-attempts",
                               sy_max(client->settings.max_attempts, is_patient ? 10 : 3));
    if (is_patient && !steady_options_is_set(client->options, "base-delay") &&
        !steady_options_is_set(client->options, "max-delay")) {
        steady_options_set(options, "base-delay", "500ms");
        steady_options_set(options, "max-delay", "8s");
        steady_options_set(options, "jitter", "equal");
    }
    steady_request_set_options(request, options);
    steady_options_free(options);
}

static bool check_url(const char *text, steady_error **error)
{
    steady_error *cause = NULL;
    struct sy_url *url = sy_url_parse(text, NULL, &cause);
    if (!url)
        sy_fail(error, steady_error_fault(cause), "option oauth-token-url: %s",
                steady_error_message(cause));
    const char *authority = url ? strchr(url->text, '/') + 2 : NULL;
    const bool is_valid =
        url && (sy_login_length(authority, authority + strlen(authority)) == 0 ||
                sy_fail(error, STEADY_FAULT_INVALID,
                        "option oauth-token-url has a login: give it in oauth-client"));
    sy_url_release(url);
    steady_error_free(cause);
    return is_valid;
}

bool sy_oauth_attach(steady_client *client, steady_error **error)
{
    const struct sy_settings *settings = &client->settings;
    if (!settings->oauth_token_url)
        return true;
    if (!check_url(settings->oauth_token_url, error))
        return false;
    struct sy_oauth *oauth = client->oauth = calloc(1, sizeof *oauth);
    if (!oauth)
        return sy_fail_no_memory(error);
    client->bearer_task.run = on_demand;
    const char *id = settings->oauth_client;
    const char *secret = strchr(id, ':') + 1;
    sy_url_escape(&oauth->login, id, (size_t)(secret - 1 - id));
    sy_buffer_append_text(&oauth->login, ":");
    if (!sy_url_escape(&oauth->login, secret, strlen(secret)) || oauth->login.failed)
        return sy_fail_no_memory(error);

    oauth->request = steady_request_new("POST", settings->oauth_token_url);
    steady_request_set_header(oauth->request, "Accept", "application/json");
    steady_request_add_form(oauth->request, "grant_type", "client_credentials");
    if (settings->oauth_scope)
        steady_request_add_form(oauth->request, "scope", settings->oauth_scope);
    set_options(oauth->request, client);
    struct sy_request *contents = sy_request_share(oauth->request, error);
    sy_request_release(contents);
    return contents != NULL;
}

void sy_oauth_detach(steady_client *client)
{
    struct sy_oauth *oauth = client->oauth;
    if (!oauth)
        return;
    steady_request_free(oauth->request);
    if (oauth->login.bytes)
        sy_wipe(oauth->login.bytes, oauth->login.length);
    sy_buffer_free(&oauth->login);
    sy_buffer_free(&oauth->refusal);
    free(oauth);
}
