/* The descriptors that libcurl uses, under one poller. */
#ifndef SY_TRANSPORT_SOCKETS_H
#define SY_TRANSPORT_SOCKETS_H

#include "base/list.h"
#include "os/poller.h"
#include "transport/exchange.h"

struct curl_sockaddr;
struct sy_multi;

struct sy_socket {
    struct sy_link
        link; /* among its multi handle's connections; unlisted for a resolver's descriptor */
    struct sy_multi *multi;
    int fd;
    int port;         /* the local one, once looked up */
    unsigned wanted;  /* by libcurl */
    unsigned watched; /* by the poller */
    int64_t opened_us;
    int64_t answered_us; /* when it last connected, or a reply began on it */
    bool is_http1;       /* as a reply has shown */
    bool is_retired;     /* it takes no new exchange, but libcurl does not know */
    char peer[SY_PEER_SIZE];
};

struct sy_sockets {
    int poller;
    struct sy_socket **by_fd;
    size_t size;
};

static inline struct sy_socket *sy_sockets_find(const struct sy_sockets *sockets, int fd)
{
    return (size_t)fd < sockets->size ? sockets->by_fd[fd] : NULL;
}

/* Starts tracking a descriptor. NULL without memory. */
struct sy_socket *sy_sockets_add(struct sy_sockets *sockets, int fd, struct sy_multi *multi);

/* Open and close a connection's socket for libcurl. Opening gives NULL with errno set. */
struct sy_socket *sy_sockets_open(struct sy_sockets *sockets, struct sy_multi *multi,
                                  const struct curl_sockaddr *address);
int sy_sockets_close(void *sockets, int fd);

/* The one in a list that goes from this local port to the address, or NULL. */
struct sy_socket *sy_connections_find(struct sy_link *connections, const char *address, int port);

/* Whether it is idle, and the server has closed it or sent what nobody asked for. */
bool sy_socket_is_spoilt(const struct sy_socket *socket);

/* Stops tracking it, before it is closed. NULL is allowed. */
void sy_sockets_remove(struct sy_sockets *sockets, struct sy_socket *socket);

/* Sets the events that libcurl wants. False with errno set. */
bool sy_sockets_want(struct sy_sockets *sockets, struct sy_socket *socket, unsigned events);

/* Of the events that the poller reported, those to pass on. */
unsigned sy_sockets_filter(struct sy_sockets *sockets, struct sy_socket *socket, unsigned events);

/* In a forked child: cuts every connection off from the parent's. False if libcurl's state must
 * not be touched again, as a resolver thread was running or a connection could not be cut off. */
bool sy_sockets_disown(struct sy_sockets *sockets);

/* Closes the poller, and any connection that libcurl has not closed. */
void sy_sockets_free(struct sy_sockets *sockets);

#endif
