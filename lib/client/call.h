/* A call's state machine: queued, flying, backing off, finished, delivered. */
#ifndef SY_CLIENT_CALL_H
#define SY_CLIENT_CALL_H

#include "client/client.h"
#include "message/request.h"
#include "message/result.h"
#include "policy/decide.h"
#include "telemetry/event.h"

enum sy_call_state {
    SY_QUEUED, /* for a slot, its origin, the budget or a token */
    SY_FLYING,
    SY_BACKING_OFF,
    SY_FINISHED, /* its result is fixed, and its completion is due */
    SY_DELIVERED
};

struct steady_hold {
    struct sy_flight *flight; /* NULL unless an attempt is waiting for it */
    const char *key;
};

/* What few calls need, apart so that a million queued ones stay small. */
struct sy_call_extras {
    struct sy_call *call;
    struct sy_link in_token;
    steady_hold hold;
    struct sy_body_cursor cursor;
    struct sy_download *download;
    struct sy_trace trace;
    struct sy_settings settings[]; /* one, if the request has options of its own */
};

struct sy_call {
    steady_result result; /* first, so that a blocking call can be freed as its result */
    steady_client *client;
    struct sy_request *request; /* NULL if it could not be built */
    const struct sy_settings *settings;
    struct sy_call_extras *extras;
    struct sy_url *url; /* where attempts start; read it with sy_call_url */
    struct sy_route *route;
    struct sy_flight *flights; /* two while a hedge runs */
    steady_done_fn *done;
    void *user;
    uint64_t id;
    steady_error *error; /* what ends the call, if no attempt does */

    struct sy_link in_client;
    struct sy_task task; /* its link also serves for whichever queue the call is in */
    struct sy_timer timer;

    int64_t submitted_us;
    int64_t deadline_us;
    int64_t start_by_us;
    int64_t key_expires_us;
    int64_t not_before_us; /* the end of the backoff, or of a wait that was asked for */
    int64_t backoff_us;

    struct sy_retry_safety terms;
    enum sy_call_state state;
    enum sy_purpose purpose; /* of its next attempt */
    enum sy_verdict delayed_by;
    bool may_be_applied : 1;
    bool is_blocking : 1;
    bool holds_token : 1; /* from the budget, to give back if the retry never starts */
    bool is_earner : 1;   /* counted among its route's calls with a first attempt to make */
    bool awaits_budget : 1;
    bool awaits_first_send : 1; /* to start its deadline */
    bool is_clients_own : 1;    /* it carries the client's headers and credentials */
    bool uses_token : 1;
    bool has_renewed_token : 1;
    bool has_left_origin : 1;
    bool upload_is_spent : 1;
    bool download_is_spent : 1;
    bool states_length : 1;
};

/* A call that is not yet accepted, or NULL without memory. A bad request sets its error. */
struct sy_call *sy_call_new(steady_client *client, const steady_request *request);
void sy_call_free(struct sy_call *call);

/* From here on, the call completes exactly once. No callback runs from inside. */
void sy_call_accept(struct sy_call *call);

/* Frees all of the call but its result. */
steady_result *sy_call_into_result(struct sy_call *call);

/* Turns a call that was not accepted into the result for its error. */
steady_result *sy_call_refuse(struct sy_call *call);

/* Whether an attempt may start now. If not, the call has finished or waits for a token. */
bool sy_call_is_ready(struct sy_call *call, int64_t now_us);

/* Sets the deadline, counted from this moment, and with it the latest start of an attempt. */
void sy_call_set_deadline(struct sy_call *call, int64_t from_us);

/* Makes sure that the timer fires when the call's state runs out. */
void sy_call_arm(struct sy_call *call);

/* Waits for the retry that was decided. */
void sy_call_back_off(struct sy_call *call, const struct sy_decision *decision, int64_t now_us);

/* Fixes the result of a call that has no attempt running. No callback runs from inside. */
void sy_call_finish(struct sy_call *call, steady_stop stop, int64_t now_us);

/* Completes a finished call, and frees it unless it is a blocking one. */
void sy_call_deliver(struct sy_call *call);

/* In a forked child: drops the parent's call without a trace. */
void sy_call_forget(struct sy_call *call);

/* Fills in the call's part of an event, and passes it to metrics and the callback. */
void sy_call_announce(struct sy_call *call, steady_event *event);

/* Whether only its key makes the call safe to send: it would not be once the key had expired. */
static inline bool sy_call_rests_on_key(const struct sy_call *call)
{
    return call->may_be_applied && !sy_is_repeatable(&call->terms, 0, 0);
}

static inline bool sy_call_is_work(const struct sy_call *call)
{
    return call->request->extras->work != NULL;
}

#endif
