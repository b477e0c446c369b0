/* Choosing the one idempotency key that every attempt of a call carries. */
#ifndef SY_CLIENT_KEY_H
#define SY_CLIENT_KEY_H

#include "client/call.h"

/* Puts the key, if the call gets one, in its result. False with the call's error set. */
bool sy_key_choose(struct sy_call *call);

/* Bytes that are fit for keys. False with the call's error set. */
bool sy_call_random(struct sy_call *call, void *bytes, size_t length);

#endif
