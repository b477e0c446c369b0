/* A payment server that goes wrong in a set way for each order, and the record of what it did. */
#ifndef TESTS_ALLOCATION_SHOP_H
#define TESTS_ALLOCATION_SHOP_H

#include "support/server.h"

#include <steady/steady.h>

enum order {
    THROTTLED,   /* no key: 429, then 201 */
    LOST,        /* no key: charged, and the reply lost */
    OWN_KEY,     /* charged and lost, 503, then 201 */
    KEY_IN_BODY, /* the same, with a generated key */
    DECLINED,    /* 402 */
    ORDERS
};

#define RECEIPT "{\"receipt\":\"a-long-number-0123456789\"}"

extern const char *const order_ids[ORDERS];

/* Zeroed, it is new. */
struct shop {
    struct account {
        size_t requests;
        size_t charges;
        bool is_confirmed; /* a 201 was sent */
        char key[64];
    } accounts[ORDERS];
    size_t bad_requests; /* a part was missing or changed */
};

/* Two ways to reach a shop, which is their user pointer. */
server_handler shop_serve;
steady_mock_handler_fn shop_mock;

/* A client of the mock, or with NULL of the server at that URL. NULL without memory. */
steady_client *shop_client(steady_mock *mock, const char *url);

steady_request *shop_request(enum order order);

/* Whether an order was charged at most once, and this is true of it. */
bool shop_confirms(const struct shop *shop, enum order order, steady_outcome outcome);

/* How each order ends when memory does not run out. */
extern const steady_outcome usual_outcomes[ORDERS];

#endif
