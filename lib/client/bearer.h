/* The client's bearer token: one request for it, however many calls are waiting. */
#ifndef SY_CLIENT_BEARER_H
#define SY_CLIENT_BEARER_H

#include "client/client.h"

void sy_bearer_attach(steady_client *client);
void sy_bearer_detach(steady_client *client);

/* Lets the calls that await a token go on, or with a reason, ends them. */
void sy_bearer_end_wait(steady_client *client, steady_fault fault, const char *reason);

/* Copies a token, and ends the wait. */
void sy_bearer_supply(steady_client *client, const char *token, int64_t renew_at_us,
                      int64_t send_by_us);

/* Whether the token may be sent now. Has it renewed if that is due: the first call to wait asks,
 * and if all who waited have timed out, the next one asks again. */
static inline bool sy_bearer_demand(steady_client *client, int64_t now_us)
{
    if (now_us >= client->bearer.renew_at_us && client->bearer_waiters == 0)
        sy_task_schedule(client->loop, &client->bearer_task);
    return now_us < client->bearer.send_by_us;
}

#endif
