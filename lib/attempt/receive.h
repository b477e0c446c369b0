/* The client's side of an exchange: feeding its upload, and taking in its reply. */
#ifndef SY_ATTEMPT_RECEIVE_H
#define SY_ATTEMPT_RECEIVE_H

#include "attempt/attempt.h"

extern const struct sy_exchange_callbacks sy_receive_callbacks;

#endif
