/* The client's bearer token: one request for it, however many calls are waiting. */
#ifndef SY_CLIENT_BEARER_H
#define SY_CLIENT_BEARER_H

#include "client/client.h"

void sy_bearer_attach(steady_client *client);
void sy_bearer_detach(steady_client *client);

#endif
