/* What an origin's exchanges have shown, so that the next one does not fail in the same way. */
#ifndef SY_TRANSPORT_ORIGIN_H
#define SY_TRANSPORT_ORIGIN_H

#include "transport/exchange.h"
#include "transport/sockets.h"

enum {
    SY_AVOIDED_PEERS = 4
};

/* Zeroed, nothing has gone wrong. */
struct sy_origin {
    int64_t failed_us; /* a connection that has not answered since is left */
    struct sy_avoided_peer {
        char peer[SY_PEER_SIZE];
        int64_t until_us;
    } avoided[SY_AVOIDED_PEERS]; /* the latest first */
    int64_t connect_us;          /* of the latest connection: about one round trip */
    uint64_t replies;            /* since the latest failure */
    bool needs_lookup;
    bool requires_http1;
    bool refuses_expect;
};

/* Takes note of an exchange that failed or is silent. sent_us is 0 if it never connected. */
void sy_origin_note_failure(struct sy_origin *origin, const char *peer, int64_t sent_us,
                            int64_t now_us);

/* Whether new connections should go to another of its addresses, if one can be reached. */
bool sy_origin_avoids(const struct sy_origin *origin, const char *peer, int64_t now_us);
void sy_origin_stop_avoiding(struct sy_origin *origin);

/* Whether another exchange may go on the connection. */
bool sy_origin_trusts(const struct sy_origin *origin, const struct sy_socket *socket,
                      int64_t now_us);

#endif
