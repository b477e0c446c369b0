/* Checking a request against its client, and working out what its call is to send. */
#ifndef SY_CLIENT_PREPARE_H
#define SY_CLIENT_PREPARE_H

#include "client/client.h"
#include "policy/call.h"

/* What is to be filled in. The plan has its request and the client's settings. */
struct sy_prepared {
    struct sy_plan *plan;
    struct sy_call_facts *facts;
    struct sy_url **url;   /* stays NULL for work */
    steady_result *result; /* gets the key */
};

/* Sends nothing and touches no file. Free the plan whether or not it succeeds. */
bool sy_prepare(steady_client *client, struct sy_prepared call, int64_t now_us,
                steady_error **error);
void sy_plan_free(struct sy_plan *plan);

bool sy_check_default_headers(const steady_client *client, const struct sy_settings *settings,
                              steady_error **error);

#endif
