/* SIGINT, SIGTERM and SIGHUP, which end calls in order instead of killing the process. */
#ifndef COMMAND_SIGNALS_H
#define COMMAND_SIGNALS_H

/* Runs inside the handler, so it may only do such things as steady_cancel_trigger,
 * steady_client_cancel_all and steady_waker_wake. */
typedef void signal_fn(void *user);

/* From now on a signal is counted, interrupts a blocked system call, and runs react. Call it again
 * with NULL before freeing what react uses; signals are then only counted. */
void catch_signals(signal_fn *react, void *user);

/* How many have arrived. */
int signals_caught(void);

#endif
