/* The opaque types that the other headers share. */
#ifndef STEADY_TYPES_H
#define STEADY_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define STEADY_BEGIN_DECLS extern "C" {
#define STEADY_END_DECLS }
#else
#define STEADY_BEGIN_DECLS
#define STEADY_END_DECLS
#endif

typedef struct steady_attempt steady_attempt;
typedef struct steady_cancel steady_cancel;
typedef struct steady_client steady_client;
typedef struct steady_error steady_error;
typedef struct steady_event steady_event;
typedef struct steady_flow steady_flow;
typedef struct steady_group steady_group;
typedef struct steady_headers steady_headers;
typedef struct steady_hold steady_hold;
typedef struct steady_mock steady_mock;
typedef struct steady_options steady_options;
typedef struct steady_outgoing steady_outgoing;
typedef struct steady_pager steady_pager;
typedef struct steady_request steady_request;
typedef struct steady_result steady_result;
typedef struct steady_tracer steady_tracer;
typedef struct steady_waker steady_waker;
typedef struct steady_work steady_work;

/* jansson's json_t. Include <jansson.h> to build or read one. */
struct json_t;

/* What went wrong, other than an HTTP status. */
typedef enum {
    STEADY_FAULT_NONE,
    STEADY_FAULT_INVALID,   /* a bad option, URL, header or input file; nothing was sent */
    STEADY_FAULT_NO_MEMORY, /* an allocation failed */
    STEADY_FAULT_LOCAL,     /* a file, descriptor, limit or callback on this machine failed */
    STEADY_FAULT_RESOLVE,   /* the host's name did not resolve */
    STEADY_FAULT_CONNECT,   /* no connection could be made */
    STEADY_FAULT_TLS,       /* a certificate, pin or TLS setting was refused */
    STEADY_FAULT_LOST,      /* the connection broke before a reply came */
    STEADY_FAULT_TIMEOUT,   /* the deadline or a time-out passed */
    STEADY_FAULT_TRUNCATED, /* the reply stopped short */
    STEADY_FAULT_MALFORMED, /* the reply was not valid HTTP, or not the one asked for */
    STEADY_FAULT_TOO_LARGE, /* the reply passed a size limit */
    STEADY_FAULT_CANCELLED, /* the caller cancelled, or another attempt won */
    STEADY_FAULT_WORK       /* a work function or an event output reported a failure */
} steady_fault;

/* A call's completion. The result is lent until the function returns; steady_result_copy keeps
 * it. The function may submit, send, cancel, and free the client. */
typedef void steady_done_fn(const steady_result *result, void *user);

#endif
