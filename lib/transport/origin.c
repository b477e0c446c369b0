#include "transport/origin.h"

#include <string.h>

/* A new connection looks the name up again, so this is how long a move can go unnoticed. */
#define CONNECTION_LIFE_US (300 * SY_SECOND)
#define AVOID_US (300 * SY_SECOND)

void sy_origin_note_failure(struct sy_origin *origin, const char *peer, int64_t sent_us,
                            int64_t now_us)
{
    origin->needs_lookup = true;
    origin->replies = 0;
    /* A connection that answered in the second half of the wait does not share the trouble. This
     * keeps one slow request from costing a busy client all of its connections. */
    if (sent_us)
        origin->failed_us = sy_max(origin->failed_us, sent_us + (now_us - sent_us) / 2);
    if (!*peer || sy_origin_avoids(origin, peer, now_us))
        return;
    memmove(origin->avoided + 1, origin->avoided, sizeof origin->avoided - sizeof *origin->avoided);
    stpcpy(origin->avoided[0].peer, peer);
    origin->avoided[0].until_us = now_us + AVOID_US;
}

bool sy_origin_avoids(const struct sy_origin *origin, const char *peer, int64_t now_us)
{
    for (size_t i = 0; i < SY_AVOIDED_PEERS; i++)
        if (now_us < origin->avoided[i].until_us && strcmp(origin->avoided[i].peer, peer) == 0)
            return true;
    return false;
}

void sy_origin_stop_avoiding(struct sy_origin *origin)
{
    memset(origin->avoided, 0, sizeof origin->avoided);
}

bool sy_origin_trusts(const struct sy_origin *origin, const struct sy_socket *socket,
                      int64_t now_us)
{
    return !socket->is_retired && socket->answered_us > origin->failed_us &&
           now_us - socket->opened_us < CONNECTION_LIFE_US;
}
