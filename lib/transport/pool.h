/* Which multi handle an origin's transfers go to, so that connections are reused and multiplexed.
 */
#ifndef SY_TRANSPORT_POOL_H
#define SY_TRANSPORT_POOL_H

#include "base/map.h"
#include "transport/transfer.h"

enum sy_protocol {
    SY_NOT_KNOWN,
    SY_ONE_AT_A_TIME, /* HTTP/1: spread over multi handles */
    SY_MULTIPLEXED    /* all in the home multi handle, to share its connection */
};

/* The transfers of one origin. */
struct sy_pool {
    struct sy_map_node node;
    struct sy_pools *pools;
    enum sy_protocol protocol;
    struct sy_multi *home;
    struct sy_link idle; /* the latest first */
    struct sy_link deferred;
    size_t transfers;
    size_t placed;
    int64_t replies;                    /* that the mean is taken over */
    int64_t mean_bytes;                 /* of a reply */
    struct sy_transfer *protocol_probe; /* connected, while the protocol is not known */
    struct sy_task task;
};

struct sy_pools {
    struct sy_loop *loop;
    const struct sy_connection *connection;
    struct sy_sockets sockets;
    CURLSH *caches;         /* of names and TLS sessions; NULL until the first transfer */
    bool reuses_unchecked;  /* libcurl 8 trusts a connection that was used within the last second */
    bool breaks_reused_h2c; /* libcurl 7 fails the second request on HTTP/2 without TLS */
    bool folds_into_freed;  /* see fold.h */
    struct sy_map by_origin;
    struct sy_link multis;
    struct sy_link idle; /* the oldest first */
    struct sy_link in_use;
    size_t transfers;
    size_t most_transfers; /* past this, idle ones make way */
};

/* False with errno set; it must still be freed. */
bool sy_pools_init(struct sy_pools *pools, struct sy_loop *loop,
                   const struct sy_connection *connection, size_t concurrency);

/* Frees everything, closing connections. Exchanges that are running lose their transfers. */
void sy_pools_free(struct sy_pools *pools);

/* As sy_pools_free in a forked child, without a byte to the parent's connections. */
void sy_pools_disown(struct sy_pools *pools);

/* A transfer for the exchange, or NULL without memory. */
struct sy_transfer *sy_pools_take(struct sy_pools *pools, struct sy_exchange *exchange);
void sy_pool_return(struct sy_transfer *transfer);

/* True if the transfer must wait until the protocol is known; it is then resumed. */
bool sy_pool_defers(struct sy_transfer *transfer);

/* Gives the transfer a multi handle, if it has none. False without memory or descriptors. */
bool sy_pool_place(struct sy_transfer *transfer);

/* How large the next reply is likely to be. */
int64_t sy_pool_expected_bytes(const struct sy_pool *pool);

void sy_pool_note_connected(struct sy_transfer *transfer);
void sy_pool_note_protocol(struct sy_pool *pool, bool is_multiplexed);

#endif
