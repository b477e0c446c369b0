/* Events: one callback for logging and anything else that watches calls. */
#ifndef STEADY_EVENT_H
#define STEADY_EVENT_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* What an event announces. */
typedef enum {
    STEADY_EVENT_ATTEMPT_STARTED,
    STEADY_EVENT_ATTEMPT_ENDED,
    STEADY_EVENT_WAIT,
    STEADY_EVENT_CALL_ENDED
} steady_event_type;

/* Why a call waits. */
typedef enum {
    STEADY_WAIT_BACKOFF,     /* the ordinary pause before a retry */
    STEADY_WAIT_RETRY_AFTER, /* the server asked for it */
    STEADY_WAIT_THROTTLE,    /* the origin is held or paced */
    STEADY_WAIT_CIRCUIT      /* the circuit is open, under "wait-for-ready" */
} steady_wait_reason;

/* Watches calls. The event and all that it leads to are lent until the function returns. */
typedef void steady_event_fn(const steady_event *event, void *user);

/* Sets the event callback. */
void steady_options_set_event_callback(steady_options *options, steady_event_fn *watch, void *user);

/* The kind of event. */
steady_event_type steady_event_kind(const steady_event *event);

/* The call's number within its client, from 1. */
uint64_t steady_event_call_id(const steady_event *event);

/* The pointer that the call was submitted with; NULL for a blocking call. */
void *steady_event_call_user(const steady_event *event);

/* Gives a request a pointer of the caller's, by which to know the events of its calls, also when a
 * journal or a pager makes them. It is never sent or stored. */
void steady_request_set_tag(steady_request *request, void *tag);

/* That pointer, or NULL. */
void *steady_event_tag(const steady_event *event);

/* The attempt that started or ended; for other events the latest one, or NULL. */
const steady_attempt *steady_event_attempt(const steady_event *event);

/* What a starting attempt sends, secrets included. NULL if it sends nothing, and for other
 * events. */
const steady_outgoing *steady_event_outgoing(const steady_event *event);

/* How long a wait is expected to last. */
double steady_event_wait_ms(const steady_event *event);

/* Why the call waits. */
steady_wait_reason steady_event_wait_reason(const steady_event *event);

/* The result of a call that ended; NULL for other events. */
const steady_result *steady_event_result(const steady_event *event);

/* The event as one line for a log, without secrets or control characters. Writes like snprintf and
 * returns the whole length. */
size_t steady_event_format(const steady_event *event, char *text, size_t size);

/* As steady_redact_header. For the reply of an attempt that has just ended, it also hides any
 * credential of that attempt which the header echoes. */
size_t steady_event_redact_header(const steady_event *event, const char *name, const char *value,
                                  char *text, size_t size);

STEADY_END_DECLS

#endif
