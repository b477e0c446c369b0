/* A client's state, shared by the files of the engine. */
#ifndef SY_CLIENT_CLIENT_H
#define SY_CLIENT_CLIENT_H

#include "client/queue.h"
#include "client/spares.h"
#include "client/token.h"
#include "options/settings.h"

#include <steady/client.h>

struct steady_client {
    struct sy_loop *loop;
    steady_options *options;
    struct sy_settings settings;
    steady_group *group;
    struct sy_url *base_url;
    struct sy_buffer last_url_text; /* most calls ask for the same URL as the one before */
    struct sy_url *last_url;

    struct sy_link calls;
    size_t pending;
    struct sy_queue queue;
    struct sy_token token;
    struct sy_spares spares;

    /* Calls are numbered as they are accepted, so one number cancels all that came before it. */
    _Atomic uint64_t last_id;
    _Atomic uint64_t cancelled_through;
    uint64_t unstarted_cancelled_through;
    steady_waker *canceller;
    struct sy_link wakers;
    size_t expected_wakes;

    size_t users; /* functions on the stack that still need the client */
    bool is_closing;
    struct sy_task close_task;
};

/* Around anything that may run a callback which frees the client. After leaving, it may be gone. */
void sy_client_enter(steady_client *client);
void sy_client_leave(steady_client *client);

/* Makes a forked child's copy its own. False if that failed, and the client cannot send yet. */
bool sy_client_settle_fork(steady_client *client);

#endif
