/* -n and its kin: a login from a .netrc file. */
#ifndef COMMAND_NETRC_H
#define COMMAND_NETRC_H

#include "../flags.h"

/* Gives the request the login for its host, if the flags ask for that and name no credential
 * themselves. False after a complaint. */
bool apply_netrc(struct arguments *arguments, steady_request *request);

#endif
