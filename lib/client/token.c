#include "client/token.h"

#include "base/error.h"
#include "client/call.h"

#include <stdlib.h>
#include <string.h>

static void fetch(void *argument)
{
    steady_client *client = argument;
    client->settings.fetch_token(client, client->settings.fetch_token_user);
}

static void ask(struct sy_task *task)
{
    steady_client *client = SY_OWNER(task, steady_client, token.task);
    if (client->token.is_fresh || client->is_closing)
        return;
    sy_client_enter(client);
    sy_loop_call_out(client->loop, fetch, client);
    sy_client_leave(client);
}

void sy_token_init(struct sy_token *token)
{
    sy_list_init(&token->waiting);
    token->task.run = ask;
}

void sy_token_free(struct sy_token *token)
{
    sy_link_remove(&token->task.link);
    free(token->text);
}

bool sy_token_detains(struct sy_call *call)
{
    struct sy_token *token = &call->client->token;
    if (!call->uses_token || token->is_fresh)
        return false;
    /* The first to wait asks. If all who waited have timed out, the next one asks again. */
    if (sy_list_is_empty(&token->waiting))
        sy_task_schedule(call->client->loop, &token->task);
    sy_link_remove(&call->task.link);
    sy_list_append(&token->waiting, &call->task.link);
    return true;
}

void sy_token_expire(struct sy_token *token, uint64_t number)
{
    if (token->number == number)
        token->is_fresh = false;
}

static void end_waiting(steady_client *client, steady_fault fault, const char *reason)
{
    const int64_t now_us = sy_loop_now_us(client->loop);
    SY_LIST_EACH(link, &client->token.waiting) {
        struct sy_call *call = SY_OWNER(link, struct sy_call, task.link);
        sy_fail(&call->error, fault, "no token: %s", reason);
        sy_call_finish(call, STEADY_STOP_PERMANENT, now_us);
    }
}

void steady_client_refuse_token(steady_client *client, const char *reason)
{
    sy_client_settle_fork(client);
    end_waiting(client, STEADY_FAULT_LOCAL, reason ? reason : "the token source refused");
}

void steady_client_supply_token(steady_client *client, const char *token)
{
    if (!token || !*token || !sy_is_header_value(token)) {
        steady_client_refuse_token(client,
                                   "it is empty, or holds a line break or control character");
        return;
    }
    sy_client_settle_fork(client);
    char *text = strdup(token);
    if (!text) {
        end_waiting(client, STEADY_FAULT_NO_MEMORY, "out of memory");
        return;
    }
    free(client->token.text);
    client->token.text = text;
    client->token.number++;
    client->token.is_fresh = true;
    const int64_t now_us = sy_loop_now_us(client->loop);
    for (struct sy_link *link = NULL; (link = sy_list_pop(&client->token.waiting));)
        sy_queue_add(SY_OWNER(link, struct sy_call, task.link), now_us);
}
