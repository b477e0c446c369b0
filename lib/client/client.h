/* A client's state, shared by the files of this folder. */
#ifndef SY_CLIENT_CLIENT_H
#define SY_CLIENT_CLIENT_H

#include "attempt/plan.h"
#include "client/endpoints.h"
#include "schedule/schedule.h"

#include <steady/cancel.h>
#include <steady/client.h>

struct steady_cancel {
    struct sy_notice notice;
    atomic_bool is_triggered;
    struct sy_link calls; /* under the client's lock */
};

struct steady_client {
    struct sy_loop *loop;
    steady_options *options;
    struct sy_settings settings;
    steady_group *group;
    struct sy_endpoints endpoints;

    struct sy_link calls;
    size_t pending;
    struct sy_schedule schedule;
    bool has_fixed_concurrency; /* a number that the caller gave */

    struct sy_bearer bearer;
    size_t bearer_waiters;
    struct sy_task bearer_task; /* asks the token source */
    struct sy_oauth *oauth;

    /* The client's own calls, for a token, neither wait for its caller's nor hold them up. */
    size_t own_pending;
    struct sy_schedule own_schedule;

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

/* Around every public function that uses more than what is constant. */
static inline void sy_client_lock(const steady_client *client)
{
    sy_threads_lock(client->loop->threads);
}

static inline void sy_client_unlock(const steady_client *client)
{
    sy_threads_unlock(client->loop->threads);
}

/* The same, around one that may run callbacks. After leaving, the client may be gone. */
void sy_client_enter(steady_client *client);
void sy_client_leave(steady_client *client);

#endif
