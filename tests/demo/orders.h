/* The orders that the demo pays, the ways of paying them, and the ledger's verdict on each way. */
#ifndef DEMO_ORDERS_H
#define DEMO_ORDERS_H

#include "loopback/payments.h"

#include <steady/steady.h>

/* Every way of paying gets the same settings. */
enum {
    ORDER_COUNT = 200,
    ORDERS_AT_ONCE = 16,
    MAX_ATTEMPTS = 3,
    BASE_DELAY_MS = 100,
    ATTEMPT_TIMEOUT_MS = 500,
};

struct order {
    char name[24];
    char body[64];          /* JSON, for POST /charges */
    steady_outcome outcome; /* what the client says happened */
};

/* The order of that number, from 1, with an unknown outcome. */
struct order order_numbered(int number);

/* Pays ORDER_COUNT orders and sets their outcomes. False, with a message, if it could not run. */
typedef bool pay_fn(const char *url, struct order *orders);

/* The usual loop around libcurl: no key, and any error is worth another try. */
pay_fn pay_naively;

/* libsteady, told that the server honours idempotency keys. */
pay_fn pay_steadily;

/* libsteady, told nothing about the server. */
pay_fn pay_steadily_untold;

/* Prints the headings of the rows that follow. */
void print_headings(void);

/* Pays the orders at a new server, and prints a row from its ledger. False if it could not. */
bool print_run(const char *title, pay_fn *pay, const struct payments_settings *settings);

#endif
