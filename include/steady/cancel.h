/* Cancelling and waking, also from signal handlers. */
#ifndef STEADY_CANCEL_H
#define STEADY_CANCEL_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* Cancels every call accepted so far, in flight, waiting or queued. Safe from any thread and from
 * a signal handler while the client exists. A write that was sent ends as unknown. */
void steady_client_cancel_all(steady_client *client);

/* Cancels the calls that have not started an attempt, and lets the others finish. For a graceful
 * stop. */
void steady_client_cancel_unstarted(steady_client *client);

/* A new token that cancels chosen calls of one client. NULL without memory. */
steady_cancel *steady_cancel_new(steady_client *client);

/* Ties the request's calls to a token, of the client that will send them. */
void steady_request_set_cancel(steady_request *request, steady_cancel *cancel);

/* Cancels the token's calls, and any made with it later, so it cannot come too early. Safe from
 * any thread and from a signal handler, also after the client was freed. */
void steady_cancel_trigger(steady_cancel *cancel);

/* Gives up the token, on any thread. Its calls go on. */
void steady_cancel_free(steady_cancel *cancel);

/* Runs on the thread that drives the client, after a wake-up. It may do whatever a completion may.
 */
typedef void steady_wake_fn(void *user);

/* A new way to have a function run among the client's callbacks. NULL without memory. */
steady_waker *steady_waker_new(steady_client *client, steady_wake_fn *wake, void *user);

/* Has the function run soon; several wake-ups may merge into one. Safe from any thread and from a
 * signal handler, also after the client was freed. */
void steady_waker_wake(steady_waker *waker);

/* While a wake-up is expected, steady_client_run goes on even with no call pending, and a mock's
 * clock stands still for it. */
void steady_waker_expect(steady_waker *waker, bool expected);

/* Frees the waker, once no other thread will use it. */
void steady_waker_free(steady_waker *waker);

STEADY_END_DECLS

#endif
