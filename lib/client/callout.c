#include "client/callout.h"

#include "client/call.h"
#include "transport/network.h"

void sy_client_call_out(steady_client *client, void (*function)(void *user), void *user)
{
    client->users++;
    sy_loop_call_out(client->loop, function, user);
    /* A child must not go on with the rest of its parent's turn. */
    sy_client_settle_fork(client);
    if (--client->users == 0 && client->is_closing)
        sy_task_schedule(client->loop, &client->close_task);
}

bool sy_client_settle_fork(steady_client *client)
{
    if (!client->loop->driver->is_inherited(client->loop))
        return true;
    if (sy_threads_are_torn(client->loop->threads))
        return false;
    const bool is_settled = sy_network_after_fork(client->loop);
    sy_group_after_fork(client->group);
    SY_LIST_EACH(link, &client->calls)
        sy_call_forget(SY_OWNER(link, struct sy_call, in_client));
    return is_settled;
}
