/* Where a transfer's state lies in memory. With a thousand calls in flight it has left the cache by
 * the time the reply comes, so it is fetched while the reply before it is being handled. */
#ifndef SY_TRANSPORT_FOOTPRINT_H
#define SY_TRANSPORT_FOOTPRINT_H

#include "base/common.h"

/* Never read through, so it does no harm if the transfer has gone. */
struct sy_footprint {
    const void *easy;
    const void *transfer;
    const void *exchange;
    const void *owner;
    const void *reply;
};

static inline void sy_prefetch(const void *start, size_t bytes)
{
    for (size_t offset = 0; start && offset < bytes; offset += 64)
        __builtin_prefetch((const char *)start + offset);
}

/* The sizes are rough: they change only the speed. */
static inline void sy_footprint_fetch(const struct sy_footprint *footprint)
{
    sy_prefetch(footprint->transfer, 256);
    sy_prefetch(footprint->exchange, 384);
    sy_prefetch(footprint->reply, 192);
    sy_prefetch(footprint->owner, 448);
    sy_prefetch(footprint->easy, 5120);
}

#endif
