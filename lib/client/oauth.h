/* A token source for OAuth 2 client credentials (RFC 6749, section 4.4). */
#ifndef SY_CLIENT_OAUTH_H
#define SY_CLIENT_OAUTH_H

#include "client/client.h"

/* Becomes the client's token source, if its options ask for that. */
bool sy_oauth_attach(steady_client *client, steady_error **error);
void sy_oauth_detach(steady_client *client);

#endif
