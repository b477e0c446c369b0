#include "transport/pool.h"

#include "os/socket.h"
#include "transport/protocol.h"

#include <stdlib.h>

enum {
    PLAIN_MULTI_SLOTS = 16,
    /* Each multi handle reads the CA bundle for itself, so TLS gets fewer and larger ones. */
    TLS_MULTI_SLOTS = 64,
    MOST_IDLE_CONNECTIONS = 1024,
    REMEMBERED_REPLIES = 256,
    /* Before any reply, a lone transfer expects this much, and each of a crowd less. */
    FIRST_GUESS_BYTES = 64 * 1024
};

bool sy_pools_init(struct sy_pools *pools, struct sy_loop *loop,
                   const struct sy_connection *connection, size_t concurrency)
{
    const size_t spare = sy_descriptor_limit() / 2;
    const size_t most_idle = spare < MOST_IDLE_CONNECTIONS ? spare : MOST_IDLE_CONNECTIONS;
    *pools = (struct sy_pools){
        .loop = loop,
        .connection = connection,
        .sockets.poller = sy_poller_new(),
        .most_transfers = concurrency > most_idle ? concurrency : most_idle,
    };
    sy_list_init(&pools->multis);
    sy_list_init(&pools->idle);
    sy_list_init(&pools->in_use);
    return pools->sockets.poller >= 0;
}

/* libcurl starts only when a transfer needs it: its TLS library is slow to set up. */
static bool start_libcurl(struct sy_pools *pools)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return false;
    CURLSH *caches = curl_share_init();
    if (!caches || curl_share_setopt(caches, CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS) ||
        curl_share_setopt(caches, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION)) {
        curl_share_cleanup(caches);
        return false;
    }
    pools->caches = caches;
    pools->curl_version = curl_version_info(CURLVERSION_NOW)->version_num;
    return true;
}

static void drop_if_empty(struct sy_pool *pool)
{
    if (pool->transfers > 0)
        return;
    sy_link_remove(&pool->task.link);
    sy_map_delete(&pool->pools->by_origin, &pool->node);
}

static void unplace(struct sy_transfer *transfer)
{
    if (!transfer->multi)
        return;
    sy_multi_remove_slot(transfer->multi);
    transfer->multi = NULL;
    transfer->pool->placed--;
}

/* Its connection stays in the multi handle until a newer one needs the room. */
static void destroy(struct sy_transfer *transfer)
{
    struct sy_pool *pool = transfer->pool;
    sy_link_remove(&transfer->in_pool);
    sy_link_remove(&transfer->in_all);
    sy_handle_close(&transfer->handle);
    unplace(transfer);
    free(transfer);
    pool->pools->transfers--;
    pool->transfers--;
    drop_if_empty(pool);
}

/* One at a time, since a transfer that fails may take the pool with it. */
static void resume_deferred(struct sy_task *task)
{
    struct sy_pool *pool = SY_OWNER(task, struct sy_pool, task);
    if (sy_protocol_is_awaited(pool) || sy_list_is_empty(&pool->deferred))
        return;
    sy_task_schedule(pool->pools->loop, task);
    sy_transfer_proceed(SY_OWNER(sy_list_pop(&pool->deferred), struct sy_transfer, in_pool));
}

static struct sy_pool *pool_for(struct sy_pools *pools, const struct sy_exchange *exchange)
{
    const struct sy_url *url = exchange->outgoing.url;
    const char *kind = exchange->own_connection ? "own" : "";
    struct sy_pool *pool = (void *)sy_map_find(&pools->by_origin, url->origin, kind);
    if (pool)
        return pool;
    pool = sy_map_add(&pools->by_origin, sizeof *pool, url->origin, kind);
    if (!pool)
        return NULL;
    const enum sy_http_version version =
        (exchange->own_connection ? exchange->own_connection : pools->connection)->http_version;
    if (version == SY_HTTP_2_PRIOR_KNOWLEDGE)
        pool->protocol = SY_MULTIPLEXED;
    else if (version == SY_HTTP_1_1 || !url->is_https)
        pool->protocol = SY_ONE_AT_A_TIME;
    pool->pools = pools;
    pool->task.run = resume_deferred;
    sy_list_init(&pool->idle);
    sy_list_init(&pool->deferred);
    return pool;
}

static struct sy_transfer *new_transfer(struct sy_pool *pool)
{
    struct sy_pools *pools = pool->pools;
    struct sy_transfer *transfer = calloc(1, sizeof *transfer);
    if (!transfer) {
        drop_if_empty(pool);
        return NULL;
    }
    transfer->pool = pool;
    pool->transfers++;
    if (++pools->transfers > pools->most_transfers && !sy_list_is_empty(&pools->idle))
        destroy(SY_OWNER(pools->idle.next, struct sy_transfer, in_all));
    return transfer;
}

struct sy_transfer *sy_pools_take(struct sy_pools *pools, struct sy_exchange *exchange)
{
    struct sy_pool *pool = pools->caches || start_libcurl(pools) ? pool_for(pools, exchange) : NULL;
    if (!pool)
        return NULL;
    struct sy_link *idle = sy_list_pop(&pool->idle);
    struct sy_transfer *transfer =
        idle ? SY_OWNER(idle, struct sy_transfer, in_pool) : new_transfer(pool);
    if (transfer) {
        transfer->exchange = exchange;
        sy_link_remove(&transfer->in_all);
        sy_list_append(&pools->in_use, &transfer->in_all);
    }
    return transfer;
}

int64_t sy_pool_expected_bytes(const struct sy_pool *pool)
{
    return pool->replies > 0 ? pool->mean_bytes : FIRST_GUESS_BYTES / (int64_t)pool->transfers;
}

static void note_size(const struct sy_transfer *transfer)
{
    struct sy_pool *pool = transfer->pool;
    if (transfer->run.head.bytes == 0 || transfer->exchange->is_bulk)
        return;
    const int64_t bytes = (int64_t)(transfer->run.head.bytes + transfer->run.body_bytes);
    pool->replies = sy_min(pool->replies + 1, REMEMBERED_REPLIES);
    pool->mean_bytes += (bytes - pool->mean_bytes) / pool->replies;
}

void sy_pool_return(struct sy_transfer *transfer)
{
    struct sy_pool *pool = transfer->pool;
    note_size(transfer);
    transfer->exchange = NULL;
    if (pool->protocol_probe == transfer)
        pool->protocol_probe = NULL;
    if (pool->protocol == SY_NOT_KNOWN ||
        (pool->protocol == SY_MULTIPLEXED && transfer->multi != pool->home))
        unplace(transfer);
    sy_link_remove(&transfer->in_pool);
    sy_protocol_wake_deferred(pool);
    /* The last one stays, so that what is known of the origin does. */
    if (!transfer->multi && pool->transfers > 1) {
        destroy(transfer);
        return;
    }
    sy_link_remove(&transfer->in_all);
    sy_list_append(&pool->pools->idle, &transfer->in_all);
    sy_list_prepend(&pool->idle, &transfer->in_pool);
}

bool sy_pool_defers(struct sy_transfer *transfer)
{
    if (!sy_protocol_is_awaited(transfer->pool))
        return false;
    sy_list_append(&transfer->pool->deferred, &transfer->in_pool);
    return true;
}

static struct sy_multi *multi_with_room(struct sy_pools *pools, size_t most_slots)
{
    SY_LIST_EACH(link, &pools->multis) {
        struct sy_multi *multi = SY_OWNER(link, struct sy_multi, link);
        if (multi->slots < most_slots && !sy_multi_has_retired_connection(multi))
            return multi;
    }
    struct sy_multi *multi = sy_multi_new(pools->loop, &pools->sockets);
    if (multi)
        sy_list_prepend(&pools->multis, &multi->link);
    return multi;
}

bool sy_pool_place(struct sy_transfer *transfer)
{
    if (transfer->multi)
        return true;
    struct sy_pool *pool = transfer->pool;
    const bool is_https = transfer->exchange->outgoing.url->is_https;
    transfer->multi =
        pool->home && pool->protocol != SY_ONE_AT_A_TIME
            ? pool->home
            : multi_with_room(pool->pools, is_https ? TLS_MULTI_SLOTS : PLAIN_MULTI_SLOTS);
    if (!transfer->multi)
        return false;
    if (!pool->home)
        pool->home = transfer->multi;
    pool->placed++;
    sy_multi_add_slot(transfer->multi);
    return true;
}

void sy_pool_leave_retired_connections(struct sy_transfer *transfer)
{
    struct sy_pool *pool = transfer->pool;
    const struct sy_multi *multi = transfer->multi;
    if (!sy_multi_has_retired_connection(multi))
        return;
    if (pool->home == multi)
        pool->home = NULL;
    SY_LIST_EACH(link, &pool->idle) {
        struct sy_transfer *idle = SY_OWNER(link, struct sy_transfer, in_pool);
        if (idle->multi == multi)
            unplace(idle);
    }
    unplace(transfer);
}

void sy_pools_free(struct sy_pools *pools)
{
    while (!sy_list_is_empty(&pools->in_use))
        sy_transfer_abort(SY_OWNER(pools->in_use.next, struct sy_transfer, in_all));
    SY_LIST_EACH(link, &pools->idle)
        destroy(SY_OWNER(link, struct sy_transfer, in_all));
    for (struct sy_link *link = NULL; (link = sy_list_pop(&pools->multis));)
        sy_multi_free(SY_OWNER(link, struct sy_multi, link));
    /* curl_global_cleanup is left out: a resolver thread that we gave up on may still be running.
     */
    curl_share_cleanup(pools->caches);
    pools->caches = NULL;
    sy_map_free(&pools->by_origin);
    sy_sockets_free(&pools->sockets);
}

void sy_pools_disown(struct sy_pools *pools)
{
    if (!sy_sockets_disown(&pools->sockets)) {
        /* libcurl's handles are given up unfreed, once, rather than risk a lock held at the fork.
         */
        SY_LIST_EACH(link, &pools->in_use) {
            struct sy_transfer *transfer = SY_OWNER(link, struct sy_transfer, in_all);
            transfer->handle.easy = NULL;
            transfer->is_running = false;
        }
        SY_LIST_EACH(link, &pools->multis)
            SY_OWNER(link, struct sy_multi, link)->handle = NULL;
        pools->caches = NULL;
    }
    sy_pools_free(pools);
}
