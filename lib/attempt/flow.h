/* The application's pause, which any thread may begin or end. */
#ifndef SY_ATTEMPT_FLOW_H
#define SY_ATTEMPT_FLOW_H

#include "attempt/attempt.h"

struct steady_flow {
    struct sy_notice notice;
    atomic_bool is_paused;
    struct sy_link attempts; /* under the client's lock */
};

static inline bool sy_flow_is_paused(const struct sy_attempt *attempt)
{
    const steady_flow *flow = (const steady_flow *)attempt->plan->request->extras->flow;
    return flow && atomic_load(&flow->is_paused);
}

/* From joining to leaving, on_change runs as the attempt's task after each pause and resume. */
void sy_flow_join(struct sy_attempt *attempt, void (*on_change)(struct sy_task *task));
void sy_flow_leave(struct sy_attempt *attempt);

/* NULL without memory. */
steady_flow *sy_flow_new(struct sy_loop *loop);

#endif
