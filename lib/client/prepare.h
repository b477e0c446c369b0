/* Checking a request against its client, and working out the terms of its call. */
#ifndef SY_CLIENT_PREPARE_H
#define SY_CLIENT_PREPARE_H

#include "client/call.h"

/* Sends nothing and touches no file. False with the call's error set. */
bool sy_call_prepare(struct sy_call *call);

bool sy_check_default_headers(const steady_client *client, const struct sy_settings *settings,
                              steady_error **error);

/* Deep in a queue, a call does without its parsed URL, which is as large as the call itself. */
void sy_call_shed_url(struct sy_call *call);

/* The URL of a prepared call, parsed again if it was shed. NULL for work, or without memory. */
struct sy_url *sy_call_url(struct sy_call *call);

/* Whether the server is known to honour the call's key at this URL, which is NULL for work. */
bool sy_call_dedupes_at(const struct sy_call *call, const struct sy_url *url);

#endif
