#include "monitor.h"

#include "../say.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    CHECK_EVERY_MS = 250,
    PATIENCE_S = 1, /* with one who asks, for each piece of the request */
    MOST_PIECES = 8
};

static int bind_to(const struct addrinfo *address)
{
    const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, 16) == 0))
        return fd;
    const int reason = errno;
    close(fd);
    errno = reason;
    return -1;
}

/* -1 after a complaint. */
static int listen_on(const char *address)
{
    const char *colon = strrchr(address, ':');
    const int brackets = colon && *address == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    char port[NI_MAXSERV] = "";
    const size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (digits == 0 || colon == address || colon[1 + digits] ||
        strtol(colon + 1, NULL, 10) > 65535) {
        complain("--listen takes HOST:PORT, such as 127.0.0.1:9464, not \"%s\"", address);
        return -1;
    }
    (void)snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets,
                   address + brackets);
    struct addrinfo *found = NULL;
    const int code =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code != 0) {
        complain("cannot listen on %s: %s", address, gai_strerror(code));
        return -1;
    }
    const int fd = bind_to(found);
    if (fd < 0)
        complain_errno("cannot listen on %s", address);
    else if (getsockname(fd, found->ai_addr, &found->ai_addrlen) == 0 &&
             getnameinfo(found->ai_addr, found->ai_addrlen, NULL, 0, port, sizeof port,
                         NI_NUMERICSERV) == 0)
        say("Listening on %.*s:%s", (int)(colon - address), address, port);
    freeaddrinfo(found);
    return fd;
}

static void reply(int fd, const char *status, const char *body)
{
    dprintf(fd,
            "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
            "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
            status, strlen(body), body);
}

static bool asks_for(const char *request, const char *line)
{
    return strncmp(request, line, strlen(line)) == 0 && strchr(" ?", request[strlen(line)]);
}

static void serve(steady_worker *worker, int fd)
{
    const struct timeval patience = {.tv_sec = PATIENCE_S};
    (void)setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    (void)setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    char request[8192] = "";
    size_t length = 0;
    for (int pieces = 0; !strstr(request, "\r\n\r\n"); pieces++) {
        const ssize_t count = read(fd, request + length, sizeof request - 1 - length);
        if (count <= 0 || pieces == MOST_PIECES)
            return;
        length += (size_t)count;
    }
    if (asks_for(request, "GET /health")) {
        const bool is_well = steady_worker_check(worker, NULL);
        reply(fd, is_well ? "200 OK" : "503 Service Unavailable",
              is_well ? "ok\n" : "the journal cannot be written\n");
    } else if (asks_for(request, "GET /metrics")) {
        char *metrics = steady_worker_metrics(worker);
        reply(fd, metrics ? "200 OK" : "503 Service Unavailable", metrics ? metrics : "");
        free(metrics);
    } else {
        reply(fd, "404 Not Found", "there are /metrics and /health\n");
    }
}

static void *watch(void *user)
{
    const struct monitor *monitor = user;
    struct pollfd watched[] = {{.fd = monitor->stop[0], .events = POLLIN},
                               {.fd = monitor->listener, .events = POLLIN}};
    for (bool was_well = true; poll(watched, 2, CHECK_EVERY_MS) >= 0 && !watched[0].revents;) {
        steady_error *error = NULL;
        const bool is_well = steady_worker_check(monitor->worker, &error);
        if (is_well && !was_well)
            say("The journal is back.");
        else if (!is_well && was_well)
            complain("%s; nothing new is sent meanwhile", steady_error_message(error));
        steady_error_free(error);
        was_well = is_well;
        const int fd = watched[1].revents ? accept(monitor->listener, NULL, NULL) : -1;
        if (fd >= 0) {
            serve(monitor->worker, fd);
            close(fd);
        }
    }
    return NULL;
}

bool monitor_start(struct monitor *monitor, steady_worker *worker, const char *address)
{
    *monitor = (struct monitor){worker, address ? listen_on(address) : -1, {-1, -1}, 0};
    if (address && monitor->listener < 0)
        return false;
    /* Signals are for the worker's thread. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pipe2(monitor->stop, O_CLOEXEC) == 0
                         ? pthread_create(&monitor->thread, NULL, watch, monitor)
                         : errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code == 0)
        return true;
    close(monitor->listener);
    close(monitor->stop[0]);
    close(monitor->stop[1]);
    errno = code;
    return complain_errno("cannot start a thread");
}

void monitor_stop(struct monitor *monitor)
{
    close(monitor->stop[1]);
    pthread_join(monitor->thread, NULL);
    close(monitor->stop[0]);
    if (monitor->listener >= 0)
        close(monitor->listener);
}
