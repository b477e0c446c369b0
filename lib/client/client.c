/* A client's life: making it and freeing it. */
#include "client/client.h"

#include "base/error.h"
#include "client/bearer.h"
#include "client/call.h"
#include "client/callout.h"
#include "client/cancel.h"
#include "client/oauth.h"
#include "client/prepare.h"
#include "mock/mock.h"
#include "options/options.h"
#include "transport/network.h"

#include <errno.h>
#include <stdlib.h>
#include <steady/version.h>

static void destroy(steady_client *client)
{
    if (client->loop) {
        sy_link_remove(&client->close_task.link);
        sy_schedule_free(&client->schedule);
        sy_schedule_free(&client->own_schedule);
        sy_oauth_detach(client);
        sy_bearer_detach(client);
        sy_cancel_detach(client);
        client->loop->driver->release(client->loop);
    }

    sy_endpoints_free(&client->endpoints);
    steady_group_free(client->group);
    steady_options_free(client->options);
    free(client);
}

void sy_client_enter(steady_client *client)
{
    sy_client_lock(client);
    client->users++;
}

void sy_client_leave(steady_client *client)
{
    struct sy_threads *threads = client->loop->threads;
    sy_threads_hand_over(threads);
    if (client->users > 1 || !client->is_closing) {
        client->users--;
        sy_threads_unlock(threads);
        return;
    }
    sy_cancel_sweep(client);
    while (!sy_list_is_empty(&client->calls))
        sy_call_deliver(SY_OWNER(client->calls.next, struct sy_call, in_client));
    sy_threads_retain(threads);
    destroy(client);
    sy_threads_unlock(threads);
    sy_threads_release(threads);
}

static void on_close(struct sy_task *task)
{
    steady_client *client = SY_OWNER(task, steady_client, close_task);
    sy_client_enter(client);
    sy_cancel_sweep(client);
    sy_client_leave(client);
}

void steady_client_free(steady_client *client)
{
    if (!client)
        return;
    sy_client_lock(client);
    const bool is_new = !client->is_closing && !sy_threads_are_torn(client->loop->threads);
    const bool is_in_turn = client->loop->depth > 0;
    if (is_new)
        sy_client_settle_fork(client);
    client->is_closing = true;
    if (is_new && is_in_turn)
        sy_task_schedule(client->loop, &client->close_task);
    sy_client_unlock(client);
    if (is_new && !is_in_turn)
        on_close(&client->close_task);
}

static bool join_group(steady_client *client, steady_error **error)
{
    const struct sy_settings *settings = &client->settings;
    if (settings->group)
        client->group = sy_group_retain(settings->group);
    else if (settings->group_path)
        client->group = steady_group_open(settings->group_path, true, error);
    else
        client->group = steady_group_new();
    if (client->group && settings->mock)
        sy_group_leave_real_time(client->group);
    return client->group || sy_fail_no_memory(error);
}

static bool join_loop(steady_client *client, steady_error **error)
{
    const struct sy_settings *settings = &client->settings;
    client->loop = settings->mock ? sy_mock_loop(settings->mock)
                                  : sy_network_new(&settings->connection,
                                                   sy_schedule_width(settings->concurrency));
    if (!client->loop)
        return sy_fail_errno(error, errno == ENOMEM ? STEADY_FAULT_NO_MEMORY : STEADY_FAULT_LOCAL,
                             errno, "cannot set up the client");
    client->close_task.run = on_close;
    sy_list_init(&client->calls);
    client->schedule = (struct sy_schedule){.callbacks = &sy_call_schedule_callbacks,
                                            .loop = client->loop,
                                            .group = client->group,
                                            .max_streams = settings->max_streams,
                                            .concurrency = settings->concurrency};
    client->own_schedule = client->schedule;
    client->own_schedule.concurrency = 2; /* an attempt, and a second beside it */
    sy_schedule_init(&client->own_schedule);
    sy_schedule_init(&client->schedule);
    client->has_fixed_concurrency =
        settings->concurrency != SY_AUTO && steady_options_is_set(client->options, "concurrency");
    sy_bearer_attach(client);
    return sy_cancel_attach(client) || sy_fail_no_memory(error);
}

static bool set_up(steady_client *client, const steady_options *options, steady_error **error)
{
    if (options && !sy_options_check(options, error))
        return false;
    client->options = sy_options_for_client(options);
    if (!client->options)
        return sy_fail_no_memory(error);
    sy_settings_resolve(&client->settings, client->options, NULL);
    return sy_endpoints_init(&client->endpoints, &client->settings, error) &&
           sy_check_default_headers(client, &client->settings, error) &&
           join_group(client, error) && join_loop(client, error) && sy_oauth_attach(client, error);
}

steady_client *steady_client_new(const steady_options *options, steady_error **error)
{
    sy_error_reset(error);
    steady_client *client = calloc(1, sizeof *client);
    if (!client) {
        sy_fail_no_memory(error);
        return NULL;
    }
    if (set_up(client, options, error))
        return client;
    destroy(client);
    return NULL;
}

const steady_options *steady_client_options(const steady_client *client)
{
    return client ? client->options : NULL;
}

steady_group *steady_client_group(const steady_client *client)
{
    return client ? client->group : NULL;
}

steady_deadline steady_deadline_after_ms(const steady_client *client, int64_t after_ms)
{
    return (steady_deadline){client ? sy_add(sy_loop_now_us(client->loop), sy_from_ms(after_ms))
                                    : 0};
}

bool steady_deadline_from_header(const steady_client *client, const char *name, const char *value,
                                 steady_deadline *deadline)
{
    int64_t remaining_us = 0;
    if (!client || !name || !value || !sy_deadline_parse(name, value, &remaining_us))
        return false;
    deadline->at_us = sy_add(sy_loop_now_us(client->loop), remaining_us);
    return true;
}

const char *steady_version(void)
{
    return STEADY_VERSION;
}

unsigned steady_version_number(void)
{
    return STEADY_VERSION_NUMBER;
}
