/* The real world as a loop: libcurl, the system's clocks and its randomness. */
#ifndef SY_TRANSPORT_NETWORK_H
#define SY_TRANSPORT_NETWORK_H

#include "transport/connection.h"
#include "transport/loop.h"

/* The connection's settings must outlive the loop. NULL with errno set. */
struct sy_loop *sy_network_new(const struct sy_connection *connection, size_t concurrency);

/* One descriptor that is readable whenever a turn has I/O or mail to handle. */
int sy_network_fd(struct sy_loop *loop);

/* In a forked child: ends every transfer without a callback, leaves the parent's connections alone,
 * and takes new descriptors and new randomness. False with errno set; it may be tried again. */
bool sy_network_after_fork(struct sy_loop *loop);

#endif
