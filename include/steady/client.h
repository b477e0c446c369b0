/* Clients. Any number of threads may use one at once, until it is freed. */
#ifndef STEADY_CLIENT_H
#define STEADY_CLIENT_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* A new client; NULL options mean the defaults. NULL on a bad option or without resources, with
 * *error set if error is not NULL. After fork the child may go on using it: the child gets its own
 * connections and keys, and calls that were pending complete in the parent only. */
steady_client *steady_client_new(const steady_options *options, steady_error **error);

/* Cancels and completes every pending call, then frees the client. Inside one of the client's
 * callbacks, this takes effect once the callback has returned. */
void steady_client_free(steady_client *client);

/* Makes a call and waits for it; submitted calls also advance meanwhile. Never NULL. Of the
 * client's callbacks, only a completion, a waker or the token source may use it. */
steady_result *steady_client_send(steady_client *client, const steady_request *request);

/* Starts a new call with its own key. If it returns true, done (which may be NULL) runs exactly
 * once, later, also for a bad request. False means that nothing was or will be sent: memory ran
 * out, "max-calls" are pending, or the client is being freed. */
bool steady_client_submit(steady_client *client, const steady_request *request,
                          steady_done_fn *done, void *user);

/* Checks a request as sending would, without sending it or touching its output file. Returns its
 * absolute URL for the caller to free(), or NULL with *error set if error is not NULL. */
char *steady_client_check(steady_client *client, const steady_request *request,
                          steady_error **error);

/* Runs until no call is left. */
void steady_client_run(steady_client *client);

/* Waits for something to do, at most timeout_ms (-1: no limit), and does it. Returns whether
 * steady_client_run would go on. */
bool steady_client_run_once(steady_client *client, int timeout_ms);

/* How many calls have been accepted and not yet completed. */
size_t steady_client_pending(const steady_client *client);

/* For the application's own event loop: one descriptor to watch for reading. It stays the same for
 * the client's life, except that a forked child must ask again. */
int steady_client_fd(steady_client *client);

/* The longest the loop may wait before the next step, or -1 for no limit. Ask again after each
 * step and after anything else that is done to the client, such as a submission. */
int steady_client_timeout_ms(steady_client *client);

/* Does what is ready, without blocking. Returns whether steady_client_run would go on. */
bool steady_client_step(steady_client *client);

/* The options that the client was made with. */
const steady_options *steady_client_options(const steady_client *client);

STEADY_END_DECLS

#endif
