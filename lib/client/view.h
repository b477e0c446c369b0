/* Questions about a call, which change nothing of it. */
#ifndef SY_CLIENT_VIEW_H
#define SY_CLIENT_VIEW_H

#include "client/call.h"
#include "policy/decide.h"

/* Asked before every send, as a notice may still be on its way. */
bool sy_call_is_cancelled(const struct sy_call *call);

/* For work that keeps the loop from its timers and notices: CANCELLED, TIMEOUT or NONE. */
steady_fault sy_call_interruption(const struct sy_call *call);

/* When its present state runs out. */
int64_t sy_call_due_us(const struct sy_call *call);

/* Whether its deadline starts anew with each attempt. */
bool sy_call_renews_deadline(const struct sy_call *call);

/* Whether its deadline passed while our own process stood still, and it is to have another. */
bool sy_call_was_stalled(const struct sy_call *call, int64_t now_us);

/* When an attempt that starts now asks for a second beside it, or SY_NEVER. Once that time has
 * come: now_us, a later time to ask again, or SY_NEVER. */
int64_t sy_call_second_at_us(const struct sy_running *running, int64_t now_us);
int64_t sy_call_second_due_us(const struct sy_running *running, int64_t now_us);
bool sy_call_may_start_second(const struct sy_call *call, int64_t now_us);

/* One of two attempts has ended so, without settling the call: when the other asks again. */
int64_t sy_call_second_again_at_us(const struct sy_call *call, const struct sy_attempt_end *end,
                                   int64_t now_us);

/* For a call to a service: whether its next attempt must go where the latest did, and where it may.
 */
bool sy_call_stays(const struct sy_call *call);
struct sy_endpoint_wish sy_call_endpoint_wish(const struct sy_call *call, int64_t now_us);

/* For the decision after this attempt; all but streams_repeat. */
struct sy_retry_input sy_call_retry_input(const struct sy_running *running,
                                          const struct sy_attempt_end *end, int64_t now_us);

#endif
