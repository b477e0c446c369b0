/* Large reply buffers, kept for the next reply while a client is busy. Given back to malloc, their
 * pages would return to the system and be faulted in again for every call. */
#ifndef SY_CLIENT_SPARES_H
#define SY_CLIENT_SPARES_H

#include "base/buffer.h"

/* Zeroed, there are none. */
struct sy_spares {
    struct sy_spare *latest;
    size_t bytes;
};

/* Takes the buffer's memory if it is worth keeping, leaving the buffer empty. */
void sy_spares_keep(struct sy_spares *spares, struct sy_buffer *buffer);

/* As sy_buffer_reserve, moving to a spare once the buffer becomes large. */
bool sy_spares_reserve(struct sy_spares *spares, struct sy_buffer *buffer, size_t extra);

void sy_spares_free(struct sy_spares *spares);

#endif
