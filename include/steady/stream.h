/* Replies that last: server-sent events, and pausing a body. */
#ifndef STEADY_STREAM_H
#define STEADY_STREAM_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* What the application wants after a server-sent event. */
typedef enum {
    STEADY_STREAM_GO_ON,
    STEADY_STREAM_END, /* it has all that it needs: the call succeeds */
    STEADY_STREAM_FAIL /* the call fails, or is unknown if it is a write */
} steady_stream_step;

/* Takes one server-sent event, lent until it returns. type is "message" unless the server named
 * another, and id is the latest that the server gave, or "". A NUL follows the data. */
typedef steady_stream_step steady_server_event_fn(const char *type, const char *id,
                                                  const char *data, size_t length, void *user);

/* Reads the reply as server-sent events, in place of any other output. When the stream is cut or
 * ends, a GET reconnects with Last-Event-ID, until a 204 or a failure that stops the call. Any
 * other request is never sent again once an event was delivered. A 2xx that is neither a 204 nor
 * text/event-stream is malformed, and stays in the result. */
void steady_request_set_event_output(steady_request *request, steady_server_event_fn *take,
                                     void *user);

/* A new token that pauses the streamed bodies of chosen calls of one client. NULL without memory.
 */
steady_flow *steady_flow_new(steady_client *client);

/* Ties the request's calls to a flow, of the client that will send them. */
void steady_request_set_flow(steady_request *request, steady_flow *flow);

/* Gives the flow's outputs nothing more, and asks its body readers for nothing, until it is
 * resumed. Meanwhile "idle-timeout" and an auto deadline stand still. Safe from any thread, any
 * callback and a signal handler, also after the client was freed. */
void steady_flow_pause(steady_flow *flow);

/* Ends a pause, and asks again a reader that returned STEADY_READ_PAUSE. As safe as pausing. */
void steady_flow_resume(steady_flow *flow);

/* Gives up the flow, on any thread. Its calls go on, or stay paused until they are cancelled. */
void steady_flow_free(steady_flow *flow);

/* For a body reader that has no bytes yet, in a request with a flow. */
enum {
    STEADY_READ_PAUSE = -2
};

STEADY_END_DECLS

#endif
