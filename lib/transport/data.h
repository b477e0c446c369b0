/* libcurl's callbacks from the send on: the request's body, and the reply. */
#ifndef SY_TRANSPORT_DATA_H
#define SY_TRANSPORT_DATA_H

#include "transport/pool.h"

void sy_data_set_callbacks(struct sy_transfer *transfer);

#endif
