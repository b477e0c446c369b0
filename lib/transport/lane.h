/* A lane is one libcurl multi handle. Its cost per call grows with its connections, so a client
 * spreads them over many small lanes. */
#ifndef SY_TRANSPORT_LANE_H
#define SY_TRANSPORT_LANE_H

#include "transport/loop.h"
#include "transport/sockets.h"

#include <curl/curl.h>

struct sy_lane {
    struct sy_link link;
    struct sy_loop *loop;
    struct sy_sockets *sockets;
    CURLM *multi; /* NULL until it is opened, and after libcurl has run out of memory */
    struct sy_link connections;
    size_t seats; /* transfers that belong here, running or idle */
    struct sy_timer timer;
    struct sy_task task;
};

/* NULL without memory. */
struct sy_lane *sy_lane_new(struct sy_loop *loop, struct sy_sockets *sockets);
void sy_lane_free(struct sy_lane *lane);

/* Makes the multi handle, if there is none. False without memory or descriptors. */
bool sy_lane_open(struct sy_lane *lane);

/* Adds a seat, and with it room for one more idle connection. */
void sy_lane_add_seat(struct sy_lane *lane);

/* Lets libcurl work on a ready socket, and ends the transfers that it completes. */
void sy_lane_act(struct sy_lane *lane, int fd, unsigned events);

/* Opens and closes a connection's socket for libcurl. Opening gives -1 with errno set. */
int sy_lane_open_socket(struct sy_lane *lane, const struct curl_sockaddr *address);
int sy_lane_close_socket(void *sockets, curl_socket_t fd);

/* Whether the server has closed the idle connection with this local port. */
bool sy_lane_connection_is_stale(struct sy_lane *lane, int port);

#endif
