/* Replies kept for reuse while a client is busy. That saves three allocations a call, and keeps a
 * large body's pages from going back to the system only to be faulted in again. */
#ifndef SY_CLIENT_SPARES_H
#define SY_CLIENT_SPARES_H

#include "transport/exchange.h"

/* Zeroed, there are none. Large bodies are kept apart, so that small replies never hold them. */
struct sy_spares {
    struct sy_reply *replies;
    size_t reply_count;
    struct sy_spare *bodies;
    size_t body_bytes;
};

/* An empty reply, or NULL without memory. */
struct sy_reply *sy_spares_take(struct sy_spares *spares);

/* As sy_reply_release. */
void sy_spares_keep(struct sy_spares *spares, struct sy_reply *reply);

/* As sy_buffer_reserve, moving to a spare once the body becomes large. */
bool sy_spares_reserve(struct sy_spares *spares, struct sy_buffer *body, size_t extra);

void sy_spares_free(struct sy_spares *spares);

#endif
