/* The memory of large replies, kept for the next ones. Replies arrive and are freed in bursts, and
 * malloc would give their pages back to the kernel after each, which nearly doubles their cost. */
#ifndef SY_BASE_SPARES_H
#define SY_BASE_SPARES_H

#include "base/buffer.h"

enum {
    SY_MOST_SPARES = 64,
    SY_LEAST_SPARE_BYTES = 16 * 1024,
    SY_MOST_SPARE_BYTES = 16 * 1024 * 1024 /* in all */
};

/* Zeroed, there are none. */
struct sy_spares {
    struct sy_buffer each[SY_MOST_SPARES];
    size_t count;
    size_t bytes;
};

/* Takes the buffer's memory and leaves it empty, if it is large and there is room. */
void sy_spares_keep(struct sy_spares *spares, struct sy_buffer *buffer);

/* Like sy_buffer_reserve, but moves the contents into a spare if one fits. */
bool sy_spares_reserve(struct sy_spares *spares, struct sy_buffer *buffer, size_t extra);

void sy_spares_free(struct sy_spares *spares);

#endif
