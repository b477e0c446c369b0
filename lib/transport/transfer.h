/* One exchange in libcurl's hands: processed at most once, with the facts kept true. */
#ifndef SY_TRANSPORT_TRANSFER_H
#define SY_TRANSPORT_TRANSFER_H

#include "transport/curl_log.h"
#include "transport/handle.h"
#include "transport/head.h"
#include "transport/multi.h"

struct sy_pool;
struct sy_pools;

/* What holds for a whole exchange, which may take libcurl several runs to get on its way. */
struct sy_transfer_progress {
    int64_t started_us;
    int64_t connect_by_us;
    int runs;
    bool needs_new_connection;
    bool tries_every_address;
    bool has_met_stall;
    bool has_read_body; /* any of it, through the exchange's callback */
    bool has_read_all;
};

/* One run of the easy handle. Another follows only if the server cannot have processed this one. */
struct sy_transfer_run {
    struct sy_head head;
    size_t body_bytes;
    int64_t lookup_us; /* when it began, or 0 */
    int64_t opened_us;
    int64_t sent_us;
    uint64_t received_before; /* on its connection, if stray bytes could be hidden; or 0 */
    int fd;                   /* of its connection, or -1 */
    int socket_error;
    bool opened_socket;
    bool skipped_address;
    bool refused_connection; /* that libcurl meant to reuse */
    bool refused_resend;
    bool is_paused; /* libcurl has been told so */
    struct sy_curl_log log;
};

/* Between exchanges it is an idle slot, which stands for a connection in its multi handle. */
struct sy_transfer {
    struct sy_link in_pool; /* idle, or waiting for a multi handle */
    struct sy_link in_all;  /* idle by age, or in use */
    struct sy_pool *pool;
    struct sy_multi *multi;
    struct sy_exchange *exchange; /* NULL when idle */
    struct sy_timer timer;        /* until it is connected */
    struct sy_task unpause;
    struct sy_transfer_progress progress;
    struct sy_transfer_run run;
    bool is_running; /* in its multi handle */
    struct sy_handle handle;
};

/* As the loop driver's start, abort and resume. */
bool sy_transfer_start(struct sy_pools *pools, struct sy_exchange *exchange);
void sy_transfer_abort(struct sy_transfer *transfer);
void sy_transfer_resume(struct sy_transfer *transfer);

/* Goes on with a transfer that had to wait for a multi handle. */
void sy_transfer_proceed(struct sy_transfer *transfer);

/* libcurl is done with it. */
void sy_transfer_complete(struct sy_transfer *transfer, CURLcode code);

/* From inside libcurl: has it end soon, with a local fault. NULL is allowed. */
void sy_transfer_fail_later(struct sy_transfer *transfer, int os_error);

/* From outside libcurl: the same for all in the multi handle, which they leave at once. */
void sy_transfer_fail_all_later(struct sy_multi *multi, int os_error);

#endif
