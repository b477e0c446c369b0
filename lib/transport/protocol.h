/* Finding out whether an origin multiplexes, while its other transfers wait. */
#ifndef SY_TRANSPORT_PROTOCOL_H
#define SY_TRANSPORT_PROTOCOL_H

#include "transport/pool.h"

bool sy_protocol_is_awaited(const struct sy_pool *pool);

/* Has the pool look again at the transfers that wait. */
void sy_protocol_wake_deferred(struct sy_pool *pool);

void sy_protocol_note_connected(struct sy_transfer *transfer);
void sy_protocol_note(struct sy_pool *pool, bool is_multiplexed);

#endif
