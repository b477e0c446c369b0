#include "transport/sockets.h"

#include "os/socket.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_connection(const struct sy_socket *socket)
{
    return sy_link_is_listed(&socket->link);
}

static bool make_room(struct sy_sockets *sockets, size_t fd)
{
    if (fd < sockets->size)
        return true;
    const size_t size = 2 * fd + 1;
    struct sy_socket **by_fd = realloc(sockets->by_fd, size * sizeof(struct sy_socket *));
    if (!by_fd)
        return false;
    memset(by_fd + sockets->size, 0, (size - sockets->size) * sizeof(struct sy_socket *));
    sockets->by_fd = by_fd;
    sockets->size = size;
    return true;
}

struct sy_socket *sy_sockets_add(struct sy_sockets *sockets, int fd, struct sy_multi *multi)
{
    /* libcurl may have closed a resolver's descriptor of this number without saying so. */
    sy_sockets_remove(sockets, sy_sockets_find(sockets, fd));
    struct sy_socket *socket = make_room(sockets, (size_t)fd) ? malloc(sizeof *socket) : NULL;
    if (socket) {
        *socket = (struct sy_socket){.multi = multi, .fd = fd};
        sockets->by_fd[fd] = socket;
    }
    return socket;
}

static bool watch(const struct sy_sockets *sockets, struct sy_socket *socket, unsigned events)
{
    if (sockets->poller >= 0 &&
        !sy_poller_change(sockets->poller, socket->fd, socket->watched, events))
        return false;
    socket->watched = events;
    return true;
}

void sy_sockets_remove(struct sy_sockets *sockets, struct sy_socket *socket)
{
    if (!socket)
        return;
    /* Closing would not be enough while a forked child still has the socket open. */
    watch(sockets, socket, 0);
    sockets->by_fd[socket->fd] = NULL;
    sy_link_remove(&socket->link);
    free(socket);
}

struct sy_socket *sy_sockets_open(struct sy_sockets *sockets, struct sy_multi *multi,
                                  const struct curl_sockaddr *address)
{
    const int fd = sy_socket_open(address->family, address->socktype, address->protocol);
    struct sy_socket *socket = fd < 0 ? NULL : sy_sockets_add(sockets, fd, multi);
    if (fd >= 0 && !socket) {
        close(fd);
        errno = ENOMEM;
    }
    return socket;
}

int sy_sockets_close(void *sockets, int fd)
{
    sy_sockets_remove(sockets, sy_sockets_find(sockets, fd));
    return close(fd);
}

bool sy_socket_is_spoilt(const struct sy_socket *socket)
{
    return !socket->wanted && (socket->is_http1 ? sy_socket_has_input(socket->fd)
                                                : sy_socket_peer_has_closed(socket->fd));
}

/* Unix sockets have no port to tell them apart. libcurl takes the oldest that is idle, but any that
 * the poller has seen stir comes first. */
struct sy_socket *sy_connections_find(struct sy_link *connections, const char *address, int port)
{
    struct sy_socket *guess = NULL;
    SY_LIST_EACH(link, connections) {
        struct sy_socket *socket = SY_OWNER(link, struct sy_socket, link);
        if (socket->port == 0)
            socket->port = sy_socket_port(socket->fd);
        if (port > 0 ? socket->port == port && strstr(socket->peer, address)
                     : socket->port < 0 && !socket->watched && sy_socket_is_spoilt(socket))
            return socket;
        if (port <= 0 && socket->port < 0 && (!guess || (guess->wanted && !socket->wanted)))
            guess = socket;
    }
    return guess;
}

bool sy_sockets_want(struct sy_sockets *sockets, struct sy_socket *socket, unsigned events)
{
    socket->wanted = events;
    if (events)
        return watch(sockets, socket, events);
    /* An idle connection stays watched, which saves two system calls on every reuse. */
    if (!is_connection(socket))
        sy_sockets_remove(sockets, socket);
    return true;
}

unsigned sy_sockets_filter(struct sy_sockets *sockets, struct sy_socket *socket, unsigned events)
{
    if (!socket->wanted)
        watch(sockets, socket, 0);
    return events & socket->wanted;
}

static void close_poller(struct sy_sockets *sockets)
{
    if (sockets->poller >= 0)
        close(sockets->poller);
    sockets->poller = -1;
}

bool sy_sockets_disown(struct sy_sockets *sockets)
{
    close_poller(sockets);
    for (size_t fd = 0; fd < sockets->size; fd++) {
        const struct sy_socket *socket = sockets->by_fd[fd];
        if (socket && !(is_connection(socket) && sy_socket_disown(socket->fd)))
            return false;
    }
    return true;
}

void sy_sockets_free(struct sy_sockets *sockets)
{
    close_poller(sockets);
    for (size_t fd = 0; fd < sockets->size; fd++) {
        struct sy_socket *socket = sockets->by_fd[fd];
        if (socket && is_connection(socket))
            close(socket->fd);
        free(socket);
    }
    free(sockets->by_fd);
    *sockets = (struct sy_sockets){.poller = -1};
}
