#include "loopback/step.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    FOREVER = -1
};

static bool send_all(int fd, const char *bytes, size_t length, int flags)
{
    for (size_t at = 0; at < length;) {
        const ssize_t sent = send(fd, bytes + at, length - at, MSG_NOSIGNAL | flags);
        if (sent < 0)
            return false;
        at += (size_t)sent;
    }
    return true;
}

/* False as soon as the client leaves or the server stops, so that no delay holds up either. */
static bool stay_for(int fd, int delay_ms)
{
    struct pollfd watch = {.fd = fd, .events = POLLRDHUP};
    return delay_ms == 0 || poll(&watch, 1, delay_ms) == 0;
}

static bool send_reply(const struct step *step, int fd, bool with_body)
{
    char *head = NULL;
    if (asprintf(&head, "HTTP/1.1 %d Status\r\nContent-Length: %zu\r\n%s\r\n", step->status,
                 step->length, step->headers) < 0)
        return false;
    const size_t length = with_body ? step->length : 0;
    const bool sent = send_all(fd, head, strlen(head), length > 0 ? MSG_MORE : 0) &&
                      send_all(fd, step->body, length, 0);
    free(head);
    return sent;
}

static void send_endlessly(const struct step *step, int fd)
{
    bool connected = send_all(fd, step->headers, strlen(step->headers), 0);
    while (connected && step->length > 0)
        connected = send_all(fd, step->body, step->length, 0) && stay_for(fd, step->delay_ms);
}

/* Connecting to no address aborts at once, even if a forked process also holds the socket. */
static void reset(int fd)
{
    const struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    (void)connect(fd, &nowhere, sizeof nowhere);
}

static struct step with_defaults(struct step step)
{
    step.status = step.status ? step.status : 200;
    step.headers = step.headers ? step.headers : "";
    step.body = step.body ? step.body : "";
    step.length = step.length ? step.length : strlen(step.body);
    return step;
}

bool step_perform(const struct step *step, int fd, bool with_body)
{
    const struct step full = with_defaults(*step);
    if (!stay_for(fd, full.delay_ms))
        return false;
    switch (full.kind) {
    case STEP_REPLY:
        return send_reply(&full, fd, with_body) && !full.close;
    case STEP_RAW:
        return send_all(fd, full.body, full.length, 0) && !full.close;
    case STEP_RESET:
        send_all(fd, full.body, full.length, 0);
        reset(fd);
        break;
    case STEP_HANG:
        send_all(fd, full.body, full.length, 0);
        stay_for(fd, FOREVER);
        break;
    case STEP_ENDLESS:
        send_endlessly(&full, fd);
        break;
    case STEP_DROP:
        break;
    }
    return false;
}
