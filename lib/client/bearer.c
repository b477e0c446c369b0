#include "client/bearer.h"

#include "client/call.h"
#include "client/callout.h"

#include <stdlib.h>
#include <string.h>

static void fetch(void *argument)
{
    steady_client *client = argument;
    client->settings.fetch_token(client, client->settings.fetch_token_user);
}

static void ask(struct sy_task *task)
{
    steady_client *client = SY_OWNER(task, steady_client, bearer_task);
    if (client->bearer.send_by_us == 0 && !client->is_closing)
        sy_client_call_out(client, fetch, client);
}

void sy_bearer_attach(steady_client *client)
{
    client->bearer_task.run = ask;
}

void sy_bearer_detach(steady_client *client)
{
    sy_link_remove(&client->bearer_task.link);
    free(client->bearer.text);
}

void sy_bearer_end_wait(steady_client *client, steady_fault fault, const char *reason)
{
    SY_LIST_EACH(link, &client->calls) {
        struct sy_call *call = SY_OWNER(link, struct sy_call, in_client);
        if (client->bearer_waiters == 0)
            return;
        /* A fetch may have been dying when the call joined it, so that call asks for itself. */
        if (call->state == SY_AWAITING_BEARER)
            sy_call_meet_bearer(call, fault, call->has_joined_fetch ? NULL : reason);
    }
}

void sy_bearer_supply(steady_client *client, const char *token, int64_t renew_at_us,
                      int64_t send_by_us)
{
    char *text = strdup(token);
    if (text) {
        free(client->bearer.text);
        client->bearer =
            (struct sy_bearer){text, client->bearer.number + 1, renew_at_us, send_by_us};
    }
    sy_bearer_end_wait(client, STEADY_FAULT_NO_MEMORY, text ? NULL : "out of memory");
}

void steady_client_refuse_token(steady_client *client, const char *reason)
{
    if (!client)
        return;
    sy_client_lock(client);
    if (sy_client_settle_fork(client))
        sy_bearer_end_wait(client, STEADY_FAULT_LOCAL,
                           reason ? reason : "the token source refused");
    sy_client_unlock(client);
}

void steady_client_supply_token(steady_client *client, const char *token)
{
    if (!client || !token || !*token || !sy_is_header_value(token)) {
        steady_client_refuse_token(client,
                                   "it is empty, or holds a line break or control character");
        return;
    }
    sy_client_lock(client);
    if (sy_client_settle_fork(client))
        sy_bearer_supply(client, token, SY_NEVER, SY_NEVER);
    sy_client_unlock(client);
}
