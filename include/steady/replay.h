/* Repeating a stored call: to settle an unknown outcome, or for stores like libsteady-journal. */
#ifndef STEADY_REPLAY_H
#define STEADY_REPLAY_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* The names of the headers that the request has set to NULL, each with an empty value. */
const steady_headers *steady_request_omitted_headers(const steady_request *request);

/* Whether the request is tied to a cancel token. */
bool steady_request_has_cancel(const steady_request *request);

/* The headers given to steady_options_set_header. */
const steady_headers *steady_options_headers(const steady_options *options);

/* Gives the key to use wherever the library would generate one. It yields to a key of the caller's
 * in a header or the body, and unlike that, does not make the request safe to repeat. */
void steady_request_restore_key(steady_request *request, const char *key);

/* Says that this request may already have been applied, by a send age_ms ago. The age grows from
 * now on. Its call starts out unknown, and is sent only if repeating is safe and, for a write, the
 * age is within "key-retention". Otherwise it ends as unsafe, without an attempt. A negative age
 * counts as too old. */
void steady_request_set_replay(steady_request *request, int64_t age_ms);

/* Runs when an attempt has been admitted, before any of it is sent. The attempt then waits, inside
 * its deadline, for steady_hold_release or steady_hold_refuse, at once or later. The hold is valid
 * until either is called or the call completes. A request with a hold is never hedged. */
typedef void steady_hold_fn(steady_hold *hold, void *user);

/* Sets the hold callback. */
void steady_request_set_hold(steady_request *request, steady_hold_fn *hold, void *user);

/* Runs when a call starts to wait for a retry, if none of its attempts can have been applied. It
 * gets the hold callback's user, and may do what that callback may. */
typedef void steady_unapplied_fn(void *user);

/* Sets that callback. */
void steady_request_set_unapplied(steady_request *request, steady_unapplied_fn *unapplied);

/* The key that the attempt will carry, or NULL. */
const char *steady_hold_idempotency_key(const steady_hold *hold);

/* Inside the hold callback: the URL that the attempt will ask, not redacted; NULL for work. A store
 * keeps it, since a replay must go to the same one of several "endpoints". */
const char *steady_hold_url(const steady_hold *hold);

/* Lets the attempt go. Does nothing if the attempt has timed out. */
void steady_hold_release(steady_hold *hold);

/* Ends the call without sending this attempt, giving this reason. */
void steady_hold_refuse(steady_hold *hold, const char *reason);

STEADY_END_DECLS

#endif
