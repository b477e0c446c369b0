/* Running the application's code, which may turn the loop, free the client or fork. */
#ifndef SY_CLIENT_CALLOUT_H
#define SY_CLIENT_CALLOUT_H

#include "client/client.h"

/* Only from a task, a timer or a notice. The client outlasts it. */
void sy_client_call_out(steady_client *client, void (*function)(void *user), void *user);

/* Makes a forked child's copy its own. False if that failed, and the client cannot send yet. */
bool sy_client_settle_fork(steady_client *client);

#endif
