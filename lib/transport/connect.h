/* libcurl's callbacks up to the send: which address and connection a transfer may use. */
#ifndef SY_TRANSPORT_CONNECT_H
#define SY_TRANSPORT_CONNECT_H

#include "transport/pool.h"

void sy_connect_set_callbacks(struct sy_transfer *transfer);

/* Fills in the timings of a run that made its own connection, as far as that has got. */
void sy_connect_measure(const struct sy_transfer *transfer, int64_t now_us);

#endif
