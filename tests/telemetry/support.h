/* A client on a mock, for the tests of telemetry. */
#ifndef TESTS_TELEMETRY_SUPPORT_H
#define TESTS_TELEMETRY_SUPPORT_H

#include "support/test.h"

#include <steady/steady.h>

#define URL "https://api.example/orders"

struct rig {
    steady_mock *mock;
    steady_options *options; /* no jitter, so waits are 100 ms, 200 ms and so on */
    steady_client *client;   /* made by the first call */
};

struct rig rig_new(void);
void rig_free(struct rig *rig);

/* Appends a step that takes 20 ms. */
steady_mock_step *rig_reply(struct rig *rig, int status);

/* Sends the request, and frees it and its result. */
void rig_send(struct rig *rig, steady_request *request);

void rig_get(struct rig *rig);

#endif
