/* One exchange in libcurl's hands: sent at most once, with the facts kept true. */
#ifndef SY_TRANSPORT_TRANSFER_H
#define SY_TRANSPORT_TRANSFER_H

#include "transport/handle.h"
#include "transport/head.h"
#include "transport/multi.h"

struct sy_pool;
struct sy_pools;

/* Between exchanges it is an idle slot, which stands for a connection in its multi handle. */
struct sy_transfer {
    struct sy_link in_pool; /* idle, or waiting for a multi handle */
    struct sy_link in_all;  /* idle by age, or in use */
    struct sy_pool *pool;
    struct sy_multi *multi;
    struct sy_exchange *exchange; /* NULL when idle */
    struct sy_timer timer;        /* until it is connected */
    struct sy_head head;
    size_t body_bytes;
    bool is_running; /* in its multi handle */
    bool opened_socket;
    bool met_stale_connection;
    bool needs_fold_guard;
    int socket_error;
    struct sy_handle handle;
};

/* As the loop driver's start and abort. */
bool sy_transfer_start(struct sy_pools *pools, struct sy_exchange *exchange);
void sy_transfer_abort(struct sy_transfer *transfer);

/* Goes on with a transfer that had to wait for a multi handle. */
void sy_transfer_resume(struct sy_transfer *transfer);

/* libcurl is done with it. */
void sy_transfer_complete(struct sy_transfer *transfer, CURLcode code);

/* From inside libcurl: has it end soon, with a local fault. NULL is allowed. */
void sy_transfer_fail_later(struct sy_transfer *transfer, int os_error);

/* From outside libcurl: fails all that run in the multi handle, and takes them out of it at once.
 */
void sy_transfer_fail_all_later(struct sy_multi *multi, int os_error);

#endif
