/* A small HTTP/1.1 server on 127.0.0.1 with a thread per connection, for demos and tests. */
#ifndef LOOPBACK_LISTENER_H
#define LOOPBACK_LISTENER_H

#include "loopback/request.h"
#include "loopback/step.h"

#include <stdint.h>

struct listener;

/* Chooses the step for a request. Calls never overlap. What the step points to is copied before
 * the next call. The handler may keep the request by moving it out and leaving it zeroed. */
typedef struct step listener_handler(struct http_request *request, void *user);

/* Starts serving on the port; 0 picks a free one. NULL with errno set on failure. */
struct listener *listener_start(uint16_t port, listener_handler *handler, void *user);

/* The port being served. */
uint16_t listener_port(const struct listener *listener);

/* How many connections were ever accepted. */
size_t listener_connections(struct listener *listener);

/* Refuses new connections from now on; open ones go on. A handler may call it. */
void listener_refuse(struct listener *listener);

/* Closes every open connection and waits until that is done. Not for a handler. */
void listener_hang_up(struct listener *listener);

/* Closes everything and frees the listener. */
void listener_stop(struct listener *listener);

#endif
