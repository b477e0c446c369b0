/* A client with what the shared sending flags ask for: -s, -v, --metrics and tracing. */
#ifndef COMMAND_SESSION_H
#define COMMAND_SESSION_H

#include "flags.h"
#include "output.h"

struct session {
    steady_client *client;
    bool is_silent;    /* -s: no progress, waits or summary */
    bool shows_errors; /* no -s, or -S */
    bool is_verbose;

    steady_tracer *tracer;
    const char *traceparent;
    const char *tracestate;
    struct output metrics;
    struct output spans;
};

/* Checks the output files and makes the client from the arguments' options. watch, which may be
 * NULL, gets the events instead of -v's log_event, and may pass them on to it. False after a
 * complaint. Close the session either way. */
bool session_open(struct session *session, const struct arguments *arguments,
                  steady_event_fn *watch, void *user);

/* Makes a request part of the trace that the flags name, if any. */
void session_trace(const struct session *session, steady_request *request);

/* Writes out the spans so far. A long run calls this now and then, so that none is dropped. */
void session_flush_spans(struct session *session);

/* Frees the client, and writes the metrics and spans. Trouble with those two is reported, but is
 * no reason to change the exit status. */
void session_close(struct session *session);

/* Shows an event as -v does. user is not used. */
void log_event(const steady_event *event, void *user);

/* The same, with a label in front of each line. */
void log_labelled_event(const char *label, const steady_event *event);

#endif
