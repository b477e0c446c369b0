/* The three ways to drive the one engine: blocking, submit and run, and the caller's own loop. */
#include "base/error.h"
#include "client/call.h"
#include "client/callout.h"
#include "client/prepare.h"
#include "transport/network.h"

#include <stdlib.h>
#include <string.h>

static bool has_work(const steady_client *client)
{
    return !client->is_closing && (client->pending > 0 || client->expected_wakes > 0);
}

static bool is_full(const steady_client *client)
{
    return (int64_t)client->pending >= client->settings.max_calls;
}

bool steady_client_submit(steady_client *client, const steady_request *request,
                          steady_done_fn *done, void *user)
{
    if (!client || client->is_closing || !sy_client_settle_fork(client) || is_full(client))
        return false;
    struct sy_call *call = sy_call_new(client, request);
    if (call)
        sy_call_accept(call, false, done, user);
    return call != NULL;
}

static const char *obstacle_to_blocking(steady_client *client)
{
    if (client->is_closing)
        return "the client is being freed";
    if (client->loop->busy)
        return "a blocking call cannot be made from this callback: submit it instead";
    if (!sy_client_settle_fork(client))
        return "the client could not get new descriptors after a fork";
    return is_full(client) ? "max-calls are already pending" : NULL;
}

steady_result *steady_client_send(steady_client *client, const steady_request *request)
{
    const char *obstacle = client ? obstacle_to_blocking(client) : NULL;
    struct sy_call *call = client ? sy_call_new(client, request) : NULL;
    if (!call)
        return sy_result_unmade(client != NULL, sy_request_may_be_applied(request));
    if (obstacle)
        return sy_call_refuse(call, obstacle);
    sy_client_enter(client);
    sy_call_accept(call, true, NULL, NULL);
    while (call->state != SY_DELIVERED) {
        sy_loop_turn(client->loop, SY_NEVER);
        sy_client_settle_fork(client);
    }
    sy_client_leave(client);
    return sy_call_into_result(call);
}

char *steady_client_check(steady_client *client, const steady_request *request,
                          steady_error **error)
{
    sy_error_reset(error);
    if (!client) {
        sy_fail(error, STEADY_FAULT_INVALID, "the client is NULL");
        return NULL;
    }
    struct sy_plan plan = {.request = sy_request_share(request, error),
                           .settings = &client->settings};
    struct sy_call_facts facts = {0};
    struct sy_url *url = NULL;
    steady_result result = {0};
    char *text = NULL;
    if (plan.request && sy_client_settle_fork(client) &&
        sy_prepare(client, (struct sy_prepared){&plan, &facts, &url, &result},
                   sy_loop_now_us(client->loop), error))
        text = strdup(url ? url->text : sy_buffer_text(&plan.request->url));
    if (!text)
        sy_fail_no_memory(error);
    sy_result_clear(&result);
    sy_url_release(url);
    sy_plan_free(&plan);
    return text;
}

static bool turn(steady_client *client, int64_t limit_us)
{
    if (!client || !sy_client_settle_fork(client))
        return false;
    sy_client_enter(client);
    sy_loop_turn(client->loop, limit_us);
    const bool goes_on = has_work(client);
    sy_client_leave(client);
    return goes_on;
}

void steady_client_run(steady_client *client)
{
    if (!client || client->loop->busy || !sy_client_settle_fork(client))
        return;
    for (bool goes_on = has_work(client); goes_on;)
        goes_on = turn(client, SY_NEVER);
}

bool steady_client_run_once(steady_client *client, int timeout_ms)
{
    if (!client || timeout_ms <= 0)
        return turn(client, timeout_ms < 0 ? SY_NEVER : 0);
    return turn(client, sy_add(sy_loop_now_us(client->loop), sy_from_ms(timeout_ms)));
}

bool steady_client_step(steady_client *client)
{
    return turn(client, 0);
}

size_t steady_client_pending(const steady_client *client)
{
    return !client || client->loop->driver->is_inherited(client->loop) ? 0 : client->pending;
}

int steady_client_fd(steady_client *client)
{
    if (!client || !sy_client_settle_fork(client))
        return -1;
    return client->settings.mock ? sy_mailbox_fd(client->loop->mailbox)
                                 : sy_network_fd(client->loop);
}

int steady_client_timeout_ms(steady_client *client)
{
    if (!client)
        return -1;
    sy_client_settle_fork(client);
    return sy_loop_timeout_ms(client->loop, sy_loop_due_us(client->loop));
}
