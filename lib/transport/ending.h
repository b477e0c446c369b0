/* What the end of a run means: for its exchange, and for the origin's next one. */
#ifndef SY_TRANSPORT_ENDING_H
#define SY_TRANSPORT_ENDING_H

#include "transport/pool.h"

/* Gives the exchange its fault, or returns true if it should have another run instead. */
bool sy_ending_wants_another_run(struct sy_transfer *transfer, CURLcode code, int os_error);

/* The same, when the timer fires before there is a connection. */
bool sy_ending_wants_more_time(struct sy_transfer *transfer);

/* Has the origin learn from an exchange that ends, or that is still silent. */
void sy_ending_tell_origin(const struct sy_transfer *transfer);

void sy_ending_fail_locally(struct sy_exchange *exchange, int os_error, const char *action);

#endif
