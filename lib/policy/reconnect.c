#include "policy/reconnect.h"

/* A stream that lasts this long keeps its own reconnections rare. */
#define LASTING_US SY_SECOND

enum {
    MOST_DOUBLINGS_WITH_PROGRESS = 2
};

/* Reconnections are outside the budget, so this alone spares a server that closes at once. One that
 * brings new events each time may be working through a backlog, and is slowed less. */
static int64_t next_doublings(int64_t doublings, const struct sy_stream_facts *facts)
{
    if (facts->lasted_us >= LASTING_US || (facts->has_new_id && facts->retry_us >= 0))
        return 0;
    return facts->has_new_id ? sy_min(doublings + 1, MOST_DOUBLINGS_WITH_PROGRESS) : doublings + 1;
}

int64_t sy_reconnect_wait_us(struct sy_reconnection *reconnection,
                             const struct sy_stream_facts *facts, const struct sy_backoff *backoff,
                             double random)
{
    const int64_t asked_us = facts->retry_us > 0 ? sy_hinted_wait_us(facts->retry_us, random) : 0;
    if (!facts->has_opened)
        return asked_us;
    reconnection->doublings = next_doublings(reconnection->doublings, facts);
    /* Full jitter may not wait at all. */
    struct sy_backoff floored = *backoff;
    if (floored.jitter != SY_JITTER_NONE)
        floored.jitter = SY_JITTER_EQUAL;
    return sy_max(asked_us, sy_backoff_us(&floored, reconnection->doublings, 0, random));
}
