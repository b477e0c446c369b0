/* Cancellation and wake-ups, which reach the client's thread as letters. */
#ifndef SY_CLIENT_CANCEL_H
#define SY_CLIENT_CANCEL_H

#include "client/call.h"

#include <steady/cancel.h>

struct steady_cancel {
    struct sy_letter letter;
    atomic_bool is_triggered;
    struct sy_link calls; /* touched on the client's thread only */
};

/* Sets up and takes down the client's end. Attaching gives false without memory. */
bool sy_cancel_attach(steady_client *client);
void sy_cancel_detach(steady_client *client);

/* Whether the call should end. Asked before every send, as a letter may still be on its way. */
bool sy_call_is_cancelled(const struct sy_call *call);

/* For work that keeps the loop from its timers and mail: CANCELLED, TIMEOUT or NONE. */
steady_fault sy_call_interruption(const struct sy_call *call);

/* Ends every call that is cancelled. */
void sy_cancel_sweep(steady_client *client);

#endif
