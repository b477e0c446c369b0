#include "attempt/flow.h"

#include <stdlib.h>

static void on_letter(struct sy_notice *notice)
{
    SY_LIST_EACH(link, &((steady_flow *)notice)->attempts) {
        struct sy_attempt *attempt = SY_OWNER(link, struct sy_attempt, in_flow);
        sy_task_schedule(attempt->loop, &attempt->flow_change);
    }
}

steady_flow *sy_flow_new(struct sy_loop *loop)
{
    steady_flow *flow = malloc(sizeof *flow);
    if (flow) {
        sy_notice_init(&flow->notice, loop->mailbox, on_letter);
        atomic_init(&flow->is_paused, false);
        sy_list_init(&flow->attempts);
    }
    return flow;
}

void sy_flow_join(struct sy_attempt *attempt, void (*on_change)(struct sy_task *task))
{
    steady_flow *flow = (steady_flow *)attempt->plan->request->extras->flow;
    attempt->flow_change.run = on_change;
    if (flow)
        sy_list_append(&flow->attempts, &attempt->in_flow);
}

void sy_flow_leave(struct sy_attempt *attempt)
{
    sy_link_remove(&attempt->in_flow);
    sy_link_remove(&attempt->flow_change.link);
}

void steady_flow_pause(steady_flow *flow)
{
    if (flow && !atomic_exchange(&flow->is_paused, true))
        sy_notice_post(&flow->notice);
}

/* Posted even if it was not paused, since a reader may be waiting. */
void steady_flow_resume(steady_flow *flow)
{
    if (!flow)
        return;
    atomic_store(&flow->is_paused, false);
    sy_notice_post(&flow->notice);
}

void steady_flow_free(steady_flow *flow)
{
    sy_notice_release((struct sy_notice *)flow);
}
