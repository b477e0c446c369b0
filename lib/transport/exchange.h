/* One transfer: what to send, and the facts of what happened. */
#ifndef SY_TRANSPORT_EXCHANGE_H
#define SY_TRANSPORT_EXCHANGE_H

#include "base/headers.h"
#include "base/method.h"
#include "transport/connection.h"
#include "transport/url.h"

#include <steady/auth.h>
#include <steady/error.h>

struct steady_outgoing {
    enum sy_method method;
    const char *method_name;
    struct sy_url *url;
    steady_headers headers;
    const char *basic_credentials; /* "user:password", or NULL */
    const char *aws_sigv4;         /* if set, the credentials sign the request and are not sent */
    bool omits_accept;             /* otherwise libcurl adds one that accepts anything */
    bool has_body;
    const char *body;    /* NULL if it comes from the exchange's read */
    int64_t body_length; /* -1 if unknown */
    steady_error *error; /* from a signer's bad header */
};

enum {
    SY_STATUS_LINE_SIZE = 64
};

struct sy_reply {
    int status; /* 0 until the final head is complete */
    char status_line[SY_STATUS_LINE_SIZE];
    steady_headers headers;
    struct sy_buffer body; /* filled by the exchange's owner */
    steady_headers sent;   /* the request's, only if a journal must look for echoes of its token */
};

enum {
    SY_PEER_SIZE = sizeof "[ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255]:65535",
    SY_READ_PAUSE = -2
};

/* The transport adds the lengths of those steps to the first three, if it makes a connection. */
struct sy_timings {
    int64_t dns_us;
    int64_t connect_us;
    int64_t tls_us;
    int64_t first_byte_us;   /* from the exchange's start; 0 until the reply begins */
    char peer[SY_PEER_SIZE]; /* the address and port last tried, or empty */
};

struct sy_exchange;

/* A callback that returns false or -1 has called sy_exchange_fail; the transfer then ends. After
 * SY_READ_PAUSE, read is not called again until the driver's resume. */
struct sy_exchange_callbacks {
    ptrdiff_t (*read)(struct sy_exchange *exchange, void *buffer, size_t size);
    bool (*on_head)(struct sy_exchange *exchange);
    bool (*on_data)(struct sy_exchange *exchange, const void *bytes, size_t length);
    void (*on_end)(struct sy_exchange *exchange); /* the last use; the owner may free it */
};

struct sy_exchange {
    /* Set by the owner. */
    steady_outgoing outgoing;
    const struct sy_exchange_callbacks *callbacks;
    const struct sy_connection *own_connection; /* NULL for the client's */
    int64_t connect_timeout_us;
    int64_t send_by_us;        /* nothing is sent after this */
    bool is_bulk;              /* streamed, so worth large buffers */
    bool wants_new_connection; /* it runs beside an exchange that has had no answer */
    bool is_paused; /* at any time: holds back on_data, but not on_end, until the driver's resume */
    struct sy_reply *reply;

    /* Set by the transport. */
    void *transfer; /* NULL unless it is running */
    bool sent;      /* some of the request may have left */
    steady_fault fault;
    int os_error;
    char *detail; /* the fault in words, or NULL; the owner frees it */
    struct sy_timings timings;
};

/* Records a fault unless there is one already, and returns false. */
bool sy_exchange_fail(struct sy_exchange *exchange, steady_fault fault, const char *format, ...)
    SY_PRINTF(3);
bool sy_exchange_fail_no_memory(struct sy_exchange *exchange);
bool sy_exchange_fail_with(struct sy_exchange *exchange, steady_error *error); /* frees it */

/* The body of a reply that may be NULL, as the public getters give it. */
const char *sy_reply_body(const struct sy_reply *reply, size_t *length);

/* Gives up an allocated reply, or NULL. */
void sy_reply_release(struct sy_reply *reply);

#endif
