/* A payment server on loopback that keeps a ledger and goes wrong on purpose.
 *
 *     POST /charges   {"order": "order-7", ...} charges that order, and answers 201
 *     GET /ledger     {"requests": 3, "charges": {"order-7": 1}}, never with a fault
 *
 * A request's fault depends only on the seed, its order and how often that order was asked for, so
 * every client meets the same faults. Any thread may use a server. */
#ifndef DEMO_PAYMENTS_H
#define DEMO_PAYMENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct payments;

/* All zero is a healthy server on a free port that ignores keys. */
struct payments_settings {
    uint16_t port;
    bool dedupes; /* whether a repeated Idempotency-Key gets the first reply, and no charge */
    bool is_down; /* whether every charge is answered 503 */
    unsigned fault_percent; /* of requests: a reply dropped after the charge, a reset, 429 or 503 */
    bool stalls;            /* whether a fault may also be a charge that is never answered */
    unsigned seed;
    int delay_ms; /* between a charge and its reply */
};

/* Starts a server with an empty ledger. NULL with errno set on failure. */
struct payments *payments_start(const struct payments_settings *settings);

/* The URL to post a charge to. */
const char *payments_url(const struct payments *payments);

/* How many times the order was charged. */
size_t payments_charges(struct payments *payments, const char *order);

/* How many requests for a charge have arrived. */
size_t payments_requests(struct payments *payments);

/* Closes everything and frees the server. */
void payments_stop(struct payments *payments);

#endif
