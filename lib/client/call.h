/* A call's state machine. Only call.c changes a call. */
#ifndef SY_CLIENT_CALL_H
#define SY_CLIENT_CALL_H

#include "attempt/attempt.h"
#include "client/client.h"

enum sy_call_state {
    SY_QUEUED, /* for a slot, its origin or the budget */
    SY_AWAITING_BEARER,
    SY_RUNNING,
    SY_BACKING_OFF,
    SY_FINISHED, /* its result is fixed, and its completion is due */
    SY_DELIVERED
};

/* An attempt with what its call keeps for it. */
struct sy_running {
    struct sy_attempt attempt;
    struct sy_call *call;
    struct sy_running *next;
    struct sy_slot slot;
    int64_t second_at_us; /* when it asks for a second attempt beside it */
    bool is_released;     /* by its hold, if it has one */
};

struct sy_call {
    steady_result result; /* first, so that a blocking call can be freed as its result */
    steady_client *client;
    uint64_t id;
    steady_done_fn *done;
    void *user;
    struct sy_wait *wait; /* of the thread that is blocked in it, if one is */
    int64_t submitted_us;

    struct sy_plan plan;        /* read by its attempts */
    struct sy_call_facts facts; /* read by the policy */
    struct sy_waiter waiter;    /* the scheduler's */
    struct sy_endpoint_history endpoints;
    struct sy_url *url;         /* where attempts start; NULL for work */
    struct sy_running *running; /* the latest first */
    steady_error *error;        /* what ends the call, if no attempt does */

    struct sy_link in_client;
    struct sy_link in_cancel;
    struct sy_task delivery;
    struct sy_timer timer;

    enum sy_call_state state;
    enum sy_verdict delayed_by;
    uint32_t uncounted_attempts; /* by max-attempts */
    uint32_t refusals;           /* among those */

    bool has_renewed_bearer : 1;
    bool is_clients_own : 1;
    bool has_joined_fetch : 1; /* it awaits a token that was being fetched already */
    bool has_left_origin : 1;  /* for its receipt */
    bool upload_is_spent : 1;
    bool download_is_spent : 1;
    bool was_told_no : 1; /* by an attempt that ended beside another */
};

extern const struct sy_schedule_callbacks sy_call_schedule_callbacks;

/* A call that is not yet accepted, or NULL without memory. A bad request sets its error. */
struct sy_call *sy_call_new(steady_client *client, const steady_request *request);

/* From here on, the call completes exactly once. No callback runs from inside. Unless a thread
 * waits for it, it is freed after its completion. */
void sy_call_accept(struct sy_call *call, struct sy_wait *wait, steady_done_fn *done, void *user);

/* The same for a call of the client's own, which its caller neither counts nor cancels. */
void sy_call_accept_own(struct sy_call *call, steady_done_fn *done);

/* Frees all of a call that is delivered, or was not accepted, but its result. */
steady_result *sy_call_into_result(struct sy_call *call);

/* The same for a call that is not accepted, for this reason. */
steady_result *sy_call_refuse(struct sy_call *call, const char *reason);

/* Ends the call if it has been cancelled. */
void sy_call_heed_cancel(struct sy_call *call);

/* For a call that awaits the bearer token: it has come, or with a reason, it will not. */
void sy_call_meet_bearer(struct sy_call *call, steady_fault fault, const char *reason);

/* Completes a finished call now, ahead of its task. */
void sy_call_deliver(struct sy_call *call);

/* In a forked child: drops the parent's call without a trace. */
void sy_call_forget(struct sy_call *call);

#endif
