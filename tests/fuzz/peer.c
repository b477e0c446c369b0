#include "fuzz/peer.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    CLIENT,
    LISTENER,
    FIRST_CONNECTION,
    WATCHED = FIRST_CONNECTION + 32,
    SHORT_WAIT_MS = 2
};

static char folder[] = "/tmp/steady-XXXXXX";
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static int listener = -1;

static void remove_socket(void)
{
    unlink(address.sun_path);
    rmdir(folder);
}

void peer_confine(steady_options *options)
{
    if (listener < 0) {
        require(mkdtemp(folder) && atexit(remove_socket) == 0);
        (void)snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
        listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
        require(listen(listener, WATCHED) == 0);
    }
    require(steady_options_set(options, "unix-socket", address.sun_path));
    require(steady_options_set(options, "proxy", ""));
    /* A redirect to https then fails at once, without the time that loading certificates takes. */
    require(steady_options_set(options, "cacert", "/dev/null"));
}

/* Whether it was open. */
static bool hang_up(struct pollfd *connection)
{
    const int fd = connection->fd;
    connection->fd = -1;
    return fd >= 0 && close(fd) == 0;
}

static bool hang_up_all(struct pollfd *watched, size_t count)
{
    bool was_open = false;
    for (size_t i = FIRST_CONNECTION; i < count; i++)
        was_open = hang_up(&watched[i]) || was_open;
    return was_open;
}

/* Requests are small, so each arrives whole within one step of the client. */
static bool answer_request(int fd, peer_answer_fn *answer, void *user)
{
    static char request[64 * 1024];
    const ssize_t length = recv(fd, request, sizeof request - 1, 0);
    if (length <= 0)
        return false;
    request[length] = '\0';
    const struct input reply = answer(request, user);
    return send(fd, reply.text, reply.size, MSG_NOSIGNAL) > 0;
}

void peer_serve(steady_client *client, bool keeps_alive, peer_answer_fn *answer, void *user)
{
    struct pollfd watched[WATCHED] = {
        [CLIENT] = {steady_client_fd(client), POLLIN, 0}, [LISTENER] = {listener, POLLIN, 0}};
    size_t count = FIRST_CONNECTION;
    while (steady_client_step(client)) {
        const int wait_ms = steady_client_timeout_ms(client);
        const bool is_idle = poll(watched, count, 0) == 0 && wait_ms > SHORT_WAIT_MS;
        if (is_idle && !hang_up_all(watched, count))
            break;
        for (size_t i = FIRST_CONNECTION; i < count; i++)
            if (watched[i].revents && !(answer_request(watched[i].fd, answer, user) && keeps_alive))
                hang_up(&watched[i]);
        if (watched[LISTENER].revents) {
            require(count < WATCHED);
            watched[count++] =
                (struct pollfd){accept4(listener, NULL, NULL, SOCK_CLOEXEC), POLLIN, 0};
        }
    }
    hang_up_all(watched, count);
    for (int fd = 0; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        close(fd);
}
