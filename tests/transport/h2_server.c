/* The frames are those of RFC 9113. */
#include "transport/h2_server.h"

#include "support/server.h"

#include <check.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 64,
    PREFACE_BYTES = 24,
    HEAD_BYTES = 9,
    MAX_PAYLOAD_BYTES = 16384,
};

enum frame_type {
    DATA = 0,
    HEADERS = 1,
    RST_STREAM = 3,
    SETTINGS = 4,
    PING = 6,
    GOAWAY = 7,
};

enum frame_flag {
    ACK = 1,
    END_STREAM = 1,
    END_HEADERS = 4,
};

enum error_code {
    NO_ERROR = 0,
    INTERNAL_ERROR = 2,
    REFUSED_STREAM = 7,
};

struct connection {
    struct h2_server *server;
    int fd;
    pthread_t thread;
};

struct h2_server {
    const enum h2_step *steps;
    size_t step_count;
    int fd;
    char url[LOOPBACK_URL_SIZE];
    pthread_t acceptor;
    atomic_size_t requests, accepted;
    struct connection connections[MAX_CONNECTIONS];
};

/* For payloads of up to 8 bytes. */
static void send_frame(int fd, enum frame_type type, uint8_t flags, uint32_t stream,
                       const void *payload, uint8_t length)
{
    uint8_t frame[HEAD_BYTES + 8] = {0, 0, length, (uint8_t)type, flags};
    const uint32_t wire_stream = htonl(stream);
    memcpy(frame + 5, &wire_stream, sizeof wire_stream);
    memcpy(frame + HEAD_BYTES, payload, length);
    send(fd, frame, (size_t)HEAD_BYTES + length, MSG_NOSIGNAL);
}

static void send_reply(int fd, uint32_t stream, bool is_whole)
{
    /* In HPACK, ":status: 200" and "content-length: 4". */
    static const uint8_t fields[] = {0x88, 0x0f, 0x0d, 1, '4'};
    send_frame(fd, HEADERS, END_HEADERS, stream, fields, sizeof fields);
    send_frame(fd, DATA, is_whole ? END_STREAM : 0, stream, "paid", is_whole ? 4 : 2);
}

static void send_reset(int fd, uint32_t stream, enum error_code code)
{
    const uint32_t payload = htonl(code);
    send_frame(fd, RST_STREAM, 0, stream, &payload, sizeof payload);
}

static void send_goaway(int fd, uint32_t last_stream)
{
    const uint32_t payload[] = {htonl(last_stream), htonl(NO_ERROR)};
    send_frame(fd, GOAWAY, 0, 0, payload, sizeof payload);
}

static void perform(enum h2_step step, int fd, uint32_t stream)
{
    if (step == H2_GOAWAY_BEFORE)
        send_goaway(fd, stream > 2 ? stream - 2 : 0);
    if (step == H2_GOAWAY_AND_CLOSE || step == H2_GOAWAY_AND_REPLY)
        send_goaway(fd, stream);
    if (step == H2_REPLY || step == H2_GOAWAY_AND_REPLY)
        send_reply(fd, stream, true);
    if (step == H2_PART_AND_RESET || step == H2_PART_AND_NO_ERROR || step == H2_PART_AND_CLOSE)
        send_reply(fd, stream, false);
    if (step == H2_REFUSE_STREAM)
        send_reset(fd, stream, REFUSED_STREAM);
    if (step == H2_RESET_STREAM || step == H2_PART_AND_RESET)
        send_reset(fd, stream, INTERNAL_ERROR);
    if (step == H2_PART_AND_NO_ERROR)
        send_reset(fd, stream, NO_ERROR);
    if (step == H2_GOAWAY_AND_CLOSE || step == H2_CLOSE || step == H2_PART_AND_CLOSE)
        shutdown(fd, SHUT_WR);
}

static bool receive(int fd, void *bytes, size_t length)
{
    return length == 0 || recv(fd, bytes, length, MSG_WAITALL) == (ssize_t)length;
}

static bool handle_frame(struct h2_server *server, int fd)
{
    uint8_t head[HEAD_BYTES];
    uint8_t payload[MAX_PAYLOAD_BYTES];
    if (!receive(fd, head, sizeof head))
        return false;
    const size_t length = (size_t)head[0] << 16U | (size_t)head[1] << 8U | head[2];
    if (length > sizeof payload || !receive(fd, payload, length))
        return false;
    const enum frame_type type = head[3];
    const uint8_t flags = head[4];
    uint32_t wire_stream = 0;
    memcpy(&wire_stream, head + 5, sizeof wire_stream);
    if ((type == SETTINGS || type == PING) && !(flags & ACK))
        send_frame(fd, type, ACK, 0, payload, type == PING ? 8 : 0);
    if ((type == HEADERS || type == DATA) && (flags & END_STREAM)) {
        const size_t index = server->requests++;
        perform(server->steps[index < server->step_count ? index : server->step_count - 1], fd,
                ntohl(wire_stream));
    }
    return true;
}

static void *serve(void *argument)
{
    const struct connection *connection = argument;
    char preface[PREFACE_BYTES];
    if (receive(connection->fd, preface, sizeof preface)) {
        send_frame(connection->fd, SETTINGS, 0, 0, "", 0);
        while (handle_frame(connection->server, connection->fd))
            continue;
    }
    return NULL;
}

static void *accept_all(void *argument)
{
    struct h2_server *server = argument;
    for (int fd = 0; server->accepted < MAX_CONNECTIONS &&
                     (fd = accept4(server->fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct connection *connection = &server->connections[server->accepted++];
        *connection = (struct connection){.server = server, .fd = fd};
        if (pthread_create(&connection->thread, NULL, serve, connection) != 0)
            abort();
    }
    return NULL;
}

struct h2_server *h2_start(const enum h2_step *steps, size_t count)
{
    struct h2_server *server = calloc(1, sizeof *server);
    if (!server)
        abort();
    server->steps = steps;
    server->step_count = count;
    server->fd = bind_loopback(server->url);
    const int on = 1;
    ck_assert_int_eq(setsockopt(server->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), 0);
    ck_assert_int_eq(listen(server->fd, MAX_CONNECTIONS), 0);
    ck_assert_int_eq(pthread_create(&server->acceptor, NULL, accept_all, server), 0);
    return server;
}

const char *h2_url(const struct h2_server *server)
{
    return server->url;
}

size_t h2_request_count(const struct h2_server *server)
{
    return server->requests;
}

void h2_stop(struct h2_server *server)
{
    shutdown(server->fd, SHUT_RDWR);
    pthread_join(server->acceptor, NULL);
    for (size_t i = 0; i < server->accepted; i++) {
        pthread_join(server->connections[i].thread, NULL);
        close(server->connections[i].fd);
    }
    close(server->fd);
    free(server);
}
