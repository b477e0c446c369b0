/* Where an origin's transfers run, so that connections are reused and multiplexed. */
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
    struct sy_origin origin;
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
    CURLSH *caches;        /* of names and TLS sessions; NULL until the first transfer */
    unsigned curl_version; /* of the library in use, as LIBCURL_VERSION_NUM */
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

/* If its multi handle holds one, takes the transfer and the pool's home away from it. */
void sy_pool_leave_retired_connections(struct sy_transfer *transfer);

static inline struct sy_loop *sy_loop_of(const struct sy_transfer *transfer)
{
    return transfer->pool->pools->loop;
}

static inline const struct sy_connection *sy_connection_of(const struct sy_transfer *transfer)
{
    const struct sy_connection *own = transfer->exchange->own_connection;
    return own ? own : transfer->pool->pools->connection;
}

#endif
