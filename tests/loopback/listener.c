#include "loopback/listener.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BACKLOG = 4096,
    ACCEPT_PAUSE_MS = 10
};

struct connection {
    LIST_ENTRY(connection) link;
    struct listener *listener;
    FILE *stream;
    int fd;
    size_t number;
    pthread_t thread;
};

LIST_HEAD(connections, connection);

struct listener {
    int fd;
    uint16_t port;
    pthread_t acceptor;
    listener_handler *handler;
    void *user;
    pthread_mutex_t handling; /* held while the handler runs */
    pthread_mutex_t lock;
    pthread_cond_t closed;
    struct {
        struct connections open, ended;
        size_t accepted;
    } locked;
};

/* Copies the step's text, which the handler may overwrite for the next request. */
static char *take_text(struct step *step)
{
    const char *headers = step->headers ? step->headers : "";
    const char *body = step->body ? step->body : "";
    const size_t headers_size = strlen(headers) + 1;
    const size_t length = step->length ? step->length : strlen(body);
    char *text = malloc(headers_size + length + 1);
    if (text) {
        step->headers = memcpy(text, headers, headers_size);
        step->body = memcpy(text + headers_size, body, length);
        text[headers_size + length] = '\0';
    }
    return text;
}

static bool answer(const struct connection *connection, struct http_request *request)
{
    struct listener *listener = connection->listener;
    const bool with_body = strcmp(request->method, "HEAD") != 0;
    pthread_mutex_lock(&listener->handling);
    struct step step = listener->handler(request, listener->user);
    char *text = take_text(&step);
    pthread_mutex_unlock(&listener->handling);
    const bool reusable = text && step_perform(&step, connection->fd, with_body);
    free(text);
    return reusable;
}

static void *serve(void *argument)
{
    struct connection *connection = argument;
    struct listener *listener = connection->listener;
    for (bool usable = true; usable;) {
        struct http_request request = {.connection = connection->number};
        usable = http_request_read(&request, connection->stream) && answer(connection, &request);
        http_request_clear(&request);
    }
    pthread_mutex_lock(&listener->lock);
    shutdown(connection->fd, SHUT_RDWR);
    (void)fclose(connection->stream);
    LIST_REMOVE(connection, link);
    LIST_INSERT_HEAD(&listener->locked.ended, connection, link);
    pthread_cond_broadcast(&listener->closed);
    pthread_mutex_unlock(&listener->lock);
    return NULL;
}

/* With the lock held. */
static void reap(struct listener *listener)
{
    struct connection *connection = LIST_FIRST(&listener->locked.ended);
    LIST_INIT(&listener->locked.ended);
    while (connection) {
        struct connection *next = LIST_NEXT(connection, link);
        pthread_join(connection->thread, NULL);
        free(connection);
        connection = next;
    }
}

/* With the lock held. Takes the descriptor, also on failure. */
static void adopt(struct listener *listener, int fd)
{
    FILE *stream = fdopen(fd, "r");
    if (!stream) {
        close(fd);
        return;
    }
    struct connection *connection = malloc(sizeof *connection);
    if (connection) {
        *connection = (struct connection){.listener = listener,
                                          .stream = stream,
                                          .fd = fd,
                                          .number = listener->locked.accepted++};
        if (pthread_create(&connection->thread, NULL, serve, connection) == 0) {
            LIST_INSERT_HEAD(&listener->locked.open, connection, link);
            return;
        }
    }
    free(connection);
    (void)fclose(stream);
}

static void *accept_all(void *argument)
{
    struct listener *listener = argument;
    for (;;) {
        const int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0 && errno == EINVAL) /* the socket was shut down */
            return NULL;
        if (fd < 0) {
            poll(NULL, 0, ACCEPT_PAUSE_MS);
            continue;
        }
        pthread_mutex_lock(&listener->lock);
        reap(listener);
        adopt(listener, fd);
        pthread_mutex_unlock(&listener->lock);
    }
}

static bool listen_on(struct listener *listener, uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int on = 1;
    const int fd = listener->fd;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(fd, (struct sockaddr *)&address, size) != 0 || listen(fd, BACKLOG) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        return false;
    listener->port = ntohs(address.sin_port);
    return true;
}

struct listener *listener_start(uint16_t port, listener_handler *handler, void *user)
{
    struct listener *listener = malloc(sizeof *listener);
    if (!listener)
        return NULL;
    *listener = (struct listener){
        .fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
        .handler = handler,
        .user = user,
        .handling = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .closed = PTHREAD_COND_INITIALIZER,
    };
    const int cause = listener->fd >= 0 && listen_on(listener, port)
                          ? pthread_create(&listener->acceptor, NULL, accept_all, listener)
                          : errno;
    if (cause == 0)
        return listener;
    if (listener->fd >= 0)
        close(listener->fd);
    free(listener);
    errno = cause;
    return NULL;
}

uint16_t listener_port(const struct listener *listener)
{
    return listener->port;
}

size_t listener_connections(struct listener *listener)
{
    pthread_mutex_lock(&listener->lock);
    const size_t accepted = listener->locked.accepted;
    pthread_mutex_unlock(&listener->lock);
    return accepted;
}

void listener_refuse(struct listener *listener)
{
    shutdown(listener->fd, SHUT_RDWR);
}

void listener_hang_up(struct listener *listener)
{
    pthread_mutex_lock(&listener->lock);
    while (!LIST_EMPTY(&listener->locked.open)) {
        for (const struct connection *each = LIST_FIRST(&listener->locked.open); each;
             each = LIST_NEXT(each, link))
            shutdown(each->fd, SHUT_RDWR);
        pthread_cond_wait(&listener->closed, &listener->lock);
    }
    reap(listener);
    pthread_mutex_unlock(&listener->lock);
}

void listener_stop(struct listener *listener)
{
    listener_refuse(listener);
    pthread_join(listener->acceptor, NULL);
    listener_hang_up(listener);
    close(listener->fd);
    free(listener);
}
