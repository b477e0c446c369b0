/* What the client tells those who watch a call. */
#ifndef SY_TELEMETRY_EVENT_H
#define SY_TELEMETRY_EVENT_H

#include "base/method.h"
#include "telemetry/context.h"

#include <steady/event.h>

struct steady_event {
    steady_event_type type;
    uint64_t call_id;
    void *call_user;
    void *tag;
    enum sy_method method;
    const char *method_name;
    const char *url;     /* not redacted; NULL for an invalid request and for work */
    const char *origin;  /* "https://host:443", or the work's name; NULL for an invalid request */
    const char *service; /* the "service" option, or the origin */
    int64_t now_us;
    const steady_attempt *attempt;
    const steady_outgoing *outgoing;
    const steady_outgoing *sent; /* of an attempt that has ended, or NULL */
    int64_t wait_us;
    steady_wait_reason wait_reason;
    const steady_result *result;
};

#endif
