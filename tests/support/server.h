/* A scripted HTTP/1.1 server on loopback that records what it is sent.
 *
 *     struct server *server = SERVER({.kind = STEP_DROP}, {.status = 201, .body = "paid"});
 *     ... call server_url(server, "/charges") ...
 *     ck_assert_uint_eq(server_request_count(server), 2);
 *     ck_assert_str_eq(http_request_header(server_request(server, 1), "Accept"), "text/csv");
 *     server_stop(server);
 *
 * loopback/step.h lists the steps and loopback/request.h a request's fields. Any thread may use a
 * server. Whatever goes wrong fails the test. */
#ifndef TESTS_SUPPORT_SERVER_H
#define TESTS_SUPPORT_SERVER_H

#include "loopback/request.h"
#include "loopback/step.h"

struct server;

/* Chooses the step for the request of that index, counted from 0. Calls never overlap, and the
 * step's text is copied before the next, so one buffer will do. */
typedef struct step server_handler(const struct http_request *request, size_t index, void *user);

/* Answers the nth request with the nth step; the last step repeats. */
#define SERVER(...)                                  \
    server_start((const struct step[]){__VA_ARGS__}, \
                 sizeof((const struct step[]){__VA_ARGS__}) / sizeof(struct step))

/* As SERVER. The steps are copied, but not the text that they point to. */
struct server *server_start(const struct step *steps, size_t count);

/* Answers as the handler says, on a thread of the server's. */
struct server *server_start_handler(server_handler *handler, void *user);

/* "http://127.0.0.1:PORT" and the path. Valid until the server stops. */
const char *server_url(struct server *server, const char *path);

/* How many whole requests have arrived. */
size_t server_request_count(struct server *server);

/* Waits until that many requests have arrived. */
void server_await(struct server *server, size_t count);

/* The request of that index, once it has arrived. Valid until the server stops. */
const struct http_request *server_request(struct server *server, size_t index);

/* How many connections were ever accepted. */
size_t server_connection_count(struct server *server);

/* Refuses new connections from now on; open ones go on. A handler may call it. */
void server_refuse(struct server *server);

/* Closes every open connection, idle or not. */
void server_hang_up(struct server *server);

/* Closes everything and frees the server. */
void server_stop(struct server *server);

enum {
    LOOPBACK_URL_SIZE = sizeof "http://127.0.0.1:65535/"
};

/* A new socket on a free port, not yet listening, and its URL. */
int bind_loopback(char url[static LOOPBACK_URL_SIZE]);

/* A URL whose port refuses connections, and is reserved so that it always will. */
const char *refusing_url(void);

#endif
