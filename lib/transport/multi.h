/* One libcurl multi handle. Its cost per call grows with its connections, so a client spreads them
 * over many small ones. */
#ifndef SY_TRANSPORT_MULTI_H
#define SY_TRANSPORT_MULTI_H

#include "transport/loop.h"
#include "transport/sockets.h"

#include <curl/curl.h>

struct sy_multi {
    struct sy_link link;
    struct sy_loop *loop;
    struct sy_sockets *sockets;
    CURLM *handle; /* NULL until it is opened, and after libcurl has run out of memory */
    struct sy_link connections;
    size_t slots; /* transfers that belong here, running or idle */
    struct sy_timer timer;
    struct sy_task task;
};

/* NULL without memory. */
struct sy_multi *sy_multi_new(struct sy_loop *loop, struct sy_sockets *sockets);
void sy_multi_free(struct sy_multi *multi);

/* Makes the multi handle, if there is none. False without memory or descriptors. */
bool sy_multi_open(struct sy_multi *multi);

/* Adds a slot, and with it room for one more idle connection. */
void sy_multi_add_slot(struct sy_multi *multi);

/* From outside libcurl. With the last slot, a retired connection is closed. */
void sy_multi_remove_slot(struct sy_multi *multi);

/* Lets libcurl work on a ready socket, and ends the transfers that it completes. */
void sy_multi_act(struct sy_multi *multi, int fd, unsigned events);

/* Does now what libcurl has asked to do at once. False if there was nothing. */
bool sy_multi_catch_up(struct sy_multi *multi);

bool sy_multi_has_retired_connection(const struct sy_multi *multi);

#endif
