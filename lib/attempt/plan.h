/* What all of a call's attempts send, and the streams that they take turns at. */
#ifndef SY_ATTEMPT_PLAN_H
#define SY_ATTEMPT_PLAN_H

#include "message/request.h"
#include "message/result.h"
#include "options/settings.h"

/* The client's bearer token. */
struct sy_bearer {
    char *text;      /* kept after it expires, for attempts that were already admitted */
    uint64_t number; /* counts the tokens supplied */
    int64_t renew_at_us;
    int64_t send_by_us; /* 0 if there is none, or it was refused */
};

struct steady_hold {
    struct sy_attempt *attempt; /* NULL unless one is waiting for it */
    const char *key;
    const char *url; /* where that attempt will go; NULL for work */
    size_t endpoint; /* of several, from 1; otherwise 0 */
    struct sy_threads *threads;
};

/* What few calls need, apart so that a million queued ones stay small. */
struct sy_plan_extras {
    steady_hold hold;
    struct sy_body_cursor upload;
    struct sy_download *download;
    struct sy_event_output *events;
    struct sy_trace trace;
    struct sy_settings settings[]; /* one, if the call's differ from the client's */
};

struct sy_plan {
    struct sy_request *request; /* NULL if it could not be built */
    const struct sy_settings *settings;
    const steady_headers *clients_headers; /* NULL if it goes without them and the credentials */
    const struct sy_bearer *bearer;        /* NULL unless it uses the client's token */
    const steady_result *result;           /* for its key */
    struct sy_plan_extras *extras;
};

static inline bool sy_plan_is_work(const struct sy_plan *plan)
{
    return plan->request->extras->work != NULL;
}

static inline bool sy_plan_wants_events(const struct sy_plan *plan)
{
    return plan->request->extras->take_event != NULL;
}

static inline bool sy_plan_has_output(const struct sy_plan *plan)
{
    return plan->request->extras->write || plan->request->extras->output_path;
}

#endif
