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
    if (!client)
        return false;
    sy_client_lock(client);
    const bool has_room = !client->is_closing && sy_client_settle_fork(client) && !is_full(client);
    struct sy_call *call = has_room ? sy_call_new(client, request) : NULL;
    if (call)
        sy_call_accept(call, NULL, done, user);
    sy_client_unlock(client);
    return call != NULL;
}

static const char *obstacle_to_blocking(steady_client *client)
{
    if (client->is_closing)
        return "the client is being freed";
    if (sy_threads_cannot_wait(client->loop->threads))
        return "a blocking call cannot be made from this callback: submit it instead";
    if (!sy_client_settle_fork(client))
        return "the client cannot be used after this fork";
    return is_full(client) ? "max-calls are already pending" : NULL;
}

steady_result *steady_client_send(steady_client *client, const steady_request *request)
{
    if (!client)
        return sy_result_unmade(false, sy_request_may_be_applied(request));
    sy_client_lock(client);
    const char *obstacle = obstacle_to_blocking(client);
    struct sy_call *call = sy_call_new(client, request);
    if (!call || obstacle) {
        steady_result *result = call ? sy_call_refuse(call, obstacle)
                                     : sy_result_unmade(true, sy_request_may_be_applied(request));
        sy_client_unlock(client);
        return result;
    }
    struct sy_wait wait = {0};
    sy_client_enter(client);
    sy_client_unlock(client);
    sy_call_accept(call, &wait, NULL, NULL);
    while (!wait.is_over) {
        sy_threads_turn(client->loop->threads, &wait, SY_NEVER);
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
    sy_client_lock(client);
    if (plan.request && sy_client_settle_fork(client) &&
        sy_prepare(client, (struct sy_prepared){&plan, &facts, &url, &result},
                   sy_loop_now_us(client->loop), error))
        text = strdup(url ? url->text : sy_buffer_text(&plan.request->url));
    sy_client_unlock(client);
    if (!text)
        sy_fail_no_memory(error);
    sy_result_clear(&result);
    sy_url_release(url);
    sy_plan_free(&plan);
    return text;
}

/* One turn, or with repeats, as many as there is work for. */
static bool turn(steady_client *client, int64_t limit_us, bool repeats)
{
    if (!client)
        return false;
    sy_client_enter(client);
    struct sy_threads *threads = client->loop->threads;
    struct sy_wait wait = {.ends_with_a_turn = !repeats};
    bool goes_on = sy_client_settle_fork(client) &&
                   (!repeats || (has_work(client) && !sy_threads_cannot_wait(threads)));
    for (bool turns = goes_on; turns; turns = repeats && goes_on) {
        sy_threads_turn(threads, &wait, limit_us);
        goes_on = sy_client_settle_fork(client) && has_work(client);
    }
    sy_client_leave(client);
    return goes_on;
}

void steady_client_run(steady_client *client)
{
    turn(client, SY_NEVER, true);
}

bool steady_client_run_once(steady_client *client, int timeout_ms)
{
    if (!client || timeout_ms <= 0)
        return turn(client, timeout_ms < 0 ? SY_NEVER : 0, false);
    return turn(client, sy_add(sy_loop_now_us(client->loop), sy_from_ms(timeout_ms)), false);
}

bool steady_client_step(steady_client *client)
{
    return turn(client, 0, false);
}

size_t steady_client_pending(const steady_client *client)
{
    if (!client)
        return 0;
    sy_client_lock(client);
    const size_t pending = sy_loop_is_inherited(client->loop) ? 0 : client->pending;
    sy_client_unlock(client);
    return pending;
}

int steady_client_fd(steady_client *client)
{
    if (!client)
        return -1;
    sy_client_lock(client);
    int fd = -1;
    if (sy_client_settle_fork(client))
        fd = client->settings.mock ? sy_mailbox_fd(client->loop->mailbox)
                                   : sy_network_fd(client->loop);
    sy_client_unlock(client);
    return fd;
}

int steady_client_timeout_ms(steady_client *client)
{
    if (!client)
        return -1;
    sy_client_lock(client);
    sy_client_settle_fork(client);
    const int64_t due_us = sy_loop_due_us(client->loop);
    sy_threads_watch(client->loop->threads, due_us);
    sy_client_unlock(client);
    return sy_loop_timeout_ms(client->loop, due_us);
}
