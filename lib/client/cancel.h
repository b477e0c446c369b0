/* Cancellation and wake-ups, which reach the client's thread as notices. */
#ifndef SY_CLIENT_CANCEL_H
#define SY_CLIENT_CANCEL_H

#include "client/client.h"

/* Sets up and takes down the client's end. Attaching gives false without memory. */
bool sy_cancel_attach(steady_client *client);
void sy_cancel_detach(steady_client *client);

/* Ends every call that is cancelled. */
void sy_cancel_sweep(steady_client *client);

/* A waker that runs with the client's lock, and so never after another thread has freed it. */
steady_waker *sy_waker_new_locked(steady_client *client, steady_wake_fn *wake, void *user);

#endif
