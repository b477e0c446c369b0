/* A scripted HTTP/2 server on loopback, without TLS. It counts requests but does not decode them.
 */
#ifndef TESTS_TRANSPORT_H2_SERVER_H
#define TESTS_TRANSPORT_H2_SERVER_H

#include <stddef.h>

/* What the server does once a request has arrived whole. */
enum h2_step {
    H2_REPLY,             /* 200, "paid" */
    H2_IGNORE,            /* nothing */
    H2_REFUSE_STREAM,     /* RST_STREAM with REFUSED_STREAM */
    H2_RESET_STREAM,      /* RST_STREAM with INTERNAL_ERROR */
    H2_GOAWAY_BEFORE,     /* GOAWAY that disowns this stream */
    H2_GOAWAY_AND_CLOSE,  /* GOAWAY that covers this stream, and no reply */
    H2_GOAWAY_AND_REPLY,  /* GOAWAY that covers this stream, and then its reply */
    H2_CLOSE,             /* close without a word */
    H2_PART_AND_RESET,    /* a reply that does not end, then RST_STREAM with INTERNAL_ERROR */
    H2_PART_AND_NO_ERROR, /* the same with NO_ERROR */
    H2_PART_AND_CLOSE,    /* the same, then close */
};

struct h2_server;

/* Acts on the nth request with the nth step; the last step repeats. The steps are borrowed. */
struct h2_server *h2_start(const enum h2_step *steps, size_t count);

const char *h2_url(const struct h2_server *server);
size_t h2_request_count(const struct h2_server *server);

/* Closes everything and frees the server. Free its clients first. */
void h2_stop(struct h2_server *server);

#endif
