#include "support/server.h"

#include "loopback/listener.h"

#include <check.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

enum {
    PATIENCE_S = 30
};

struct pointers {
    void **items;
    size_t count;
};

struct server {
    struct listener *listener;
    server_handler *handler;
    void *user;
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    struct {
        struct pointers requests, urls;
    } locked;
    size_t step_count;
    struct step steps[];
};

/* Check's assertions are kept off the server's threads. */
static void *need(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static size_t keep(struct server *server, struct pointers *list, void *item)
{
    pthread_mutex_lock(&server->lock);
    const size_t index = list->count++;
    if ((index & (index - 1)) == 0) /* full at each power of two */
        list->items = need(reallocarray(list->items, 2 * index + 1, sizeof *list->items));
    list->items[index] = item;
    pthread_cond_broadcast(&server->arrived);
    pthread_mutex_unlock(&server->lock);
    return index;
}

static struct step record(struct http_request *request, void *user)
{
    struct server *server = user;
    struct http_request *kept = need(malloc(sizeof *kept));
    *kept = *request;
    *request = (struct http_request){0};
    const size_t index = keep(server, &server->locked.requests, kept);
    if (server->handler)
        return server->handler(kept, index, server->user);
    return server->steps[index < server->step_count ? index : server->step_count - 1];
}

static struct server *start(struct server *server)
{
    pthread_mutex_init(&server->lock, NULL);
    pthread_cond_init(&server->arrived, NULL);
    server->listener = listener_start(0, record, server);
    ck_assert_ptr_nonnull(server->listener);
    return server;
}

struct server *server_start(const struct step *steps, size_t count)
{
    struct server *server = need(calloc(1, sizeof *server + count * sizeof *steps));
    memcpy(server->steps, steps, count * sizeof *steps);
    server->step_count = count;
    return start(server);
}

struct server *server_start_handler(server_handler *handler, void *user)
{
    struct server *server = need(calloc(1, sizeof *server));
    server->handler = handler;
    server->user = user;
    return start(server);
}

const char *server_url(struct server *server, const char *path)
{
    char *url = NULL;
    if (asprintf(&url, "http://127.0.0.1:%d%s", listener_port(server->listener), path) < 0)
        abort();
    keep(server, &server->locked.urls, url);
    return url;
}

size_t server_request_count(struct server *server)
{
    pthread_mutex_lock(&server->lock);
    const size_t count = server->locked.requests.count;
    pthread_mutex_unlock(&server->lock);
    return count;
}

const struct http_request *server_request(struct server *server, size_t index)
{
    const struct pointers *requests = &server->locked.requests;
    const struct timespec limit = {.tv_sec = time(NULL) + PATIENCE_S};
    int status = 0;
    pthread_mutex_lock(&server->lock);
    while (requests->count <= index && status == 0)
        status = pthread_cond_timedwait(&server->arrived, &server->lock, &limit);
    const struct http_request *request = index < requests->count ? requests->items[index] : NULL;
    pthread_mutex_unlock(&server->lock);
    if (!request)
        ck_abort_msg("request %zu never arrived", index);
    return request;
}

void server_await(struct server *server, size_t count)
{
    if (count > 0)
        server_request(server, count - 1);
}

size_t server_connection_count(struct server *server)
{
    return listener_connections(server->listener);
}

void server_refuse(struct server *server)
{
    listener_refuse(server->listener);
}

void server_hang_up(struct server *server)
{
    listener_hang_up(server->listener);
}

static void free_all(const struct pointers *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

void server_stop(struct server *server)
{
    listener_stop(server->listener);
    for (size_t i = 0; i < server->locked.requests.count; i++)
        http_request_clear(server->locked.requests.items[i]);
    free_all(&server->locked.requests);
    free_all(&server->locked.urls);
    free(server);
}

int bind_loopback(char url[static LOOPBACK_URL_SIZE])
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    (void)snprintf(url, LOOPBACK_URL_SIZE, "http://127.0.0.1:%d/", ntohs(address.sin_port));
    return fd;
}

const char *refusing_url(void)
{
    static char url[LOOPBACK_URL_SIZE];
    static int fd = -1; /* bound but not listening, until the process ends */
    if (fd < 0)
        fd = bind_loopback(url);
    return url;
}
