#include "transport/protocol.h"

enum {
    /* Two transfers either share a connection or not, which tells the protocol before any reply. */
    PROBES = 2
};

bool sy_protocol_is_awaited(const struct sy_pool *pool)
{
    return pool->protocol == SY_NOT_KNOWN && pool->placed >= PROBES;
}

void sy_protocol_wake_deferred(struct sy_pool *pool)
{
    if (!sy_list_is_empty(&pool->deferred))
        sy_task_schedule(pool->pools->loop, &pool->task);
}

void sy_protocol_note_connected(struct sy_transfer *transfer)
{
    struct sy_pool *pool = transfer->pool;
    const struct sy_transfer *probe = pool->protocol_probe;
    if (pool->protocol != SY_NOT_KNOWN)
        return;
    if (probe && probe != transfer)
        sy_protocol_note(pool, !transfer->run.opened_socket || !probe->run.opened_socket);
    else
        pool->protocol_probe = transfer;
}

void sy_protocol_note(struct sy_pool *pool, bool is_multiplexed)
{
    pool->protocol =
        is_multiplexed && !pool->origin.requires_http1 ? SY_MULTIPLEXED : SY_ONE_AT_A_TIME;
    sy_protocol_wake_deferred(pool);
}
