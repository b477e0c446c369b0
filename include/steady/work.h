/* Retrying anything: the same policy, deadline and budget around a function. */
#ifndef STEADY_WORK_H
#define STEADY_WORK_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* How one try at the work went. */
typedef enum {
    STEADY_WORK_DONE,   /* it succeeded */
    STEADY_WORK_RETRY,  /* it changed nothing, and another try could succeed */
    STEADY_WORK_FAILED, /* it changed nothing, and another try would fail too */
    STEADY_WORK_UNKNOWN /* it may have been applied; repeated only under "idempotent" or a key */
} steady_work_status;

/* One try, on the thread that drives the client. It cannot be interrupted, so it should keep to
 * steady_work_remaining_ms. */
typedef steady_work_status steady_work_fn(steady_work *work, void *user);

/* A request that runs a function instead of HTTP; send or submit it like any other. Work with the
 * same name shares a budget and a breaker. NULL without memory. */
steady_request *steady_request_new_work(const char *name, steady_work_fn *run, void *user);

/* The number of this try, from 1. */
size_t steady_work_attempt(const steady_work *work);

/* The time that this try may take. */
int64_t steady_work_remaining_ms(const steady_work *work);

/* A key that is the same on every try of this call. */
const char *steady_work_idempotency_key(const steady_work *work);

/* Says what went wrong, for the history and the result's message. */
void steady_work_set_detail(steady_work *work, const char *detail);

/* Asks for at least this wait before the next try. */
void steady_work_set_retry_after_ms(steady_work *work, int64_t wait_ms);

STEADY_END_DECLS

#endif
