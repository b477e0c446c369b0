#include "attempt/flow.h"

#include <stdlib.h>

static void on_letter(struct sy_letter *letter)
{
    SY_LIST_EACH(link, &((steady_flow *)letter)->attempts) {
        struct sy_attempt *attempt = SY_OWNER(link, struct sy_attempt, in_flow);
        sy_task_schedule(attempt->loop, &attempt->flow_change);
    }
}

steady_flow *sy_flow_new(struct sy_loop *loop)
{
    steady_flow *flow = malloc(sizeof *flow);
    if (flow) {
        sy_letter_init(&flow->letter, loop->mailbox, on_letter);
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
        sy_letter_post(&flow->letter);
}

/* Posted even if it was not paused, since a reader may be waiting. */
void steady_flow_resume(steady_flow *flow)
{
    if (!flow)
        return;
    atomic_store(&flow->is_paused, false);
    sy_letter_post(&flow->letter);
}

void steady_flow_free(steady_flow *flow)
{
    sy_letter_release((struct sy_letter *)flow);
}
