#include "client/events.h"

#include "telemetry/metrics.h"
#include "telemetry/tracer.h"

/* Two attempts that run side by side may be at different endpoints. */
static void locate(const struct sy_call *call, steady_event *event)
{
    const struct sy_origin *home = call->waiter.home;
    const bool has_endpoints = home->endpoint_count > 0;
    const struct sy_url *url = call->url;
    if (has_endpoints && event->type == STEADY_EVENT_ATTEMPT_ENDED && event->attempt->url)
        url = event->attempt->url;
    else if (has_endpoints && event->result && event->result->url &&
             !event->result->has_left_origin)
        url = event->result->url;
    event->url = url ? url->text : NULL;
    event->origin = has_endpoints && url ? url->origin : home->node.name;
}

void sy_announce(const struct sy_call *call, steady_event *event)
{
    const struct sy_settings *settings = call->plan.settings;
    const struct sy_request *request = call->plan.request;
    const steady_result *result = &call->result;
    struct sy_origin *home = call->waiter.home;
    event->call_id = call->id;
    event->call_user = call->user;
    event->tag = request ? request->extras->tag : NULL;
    event->method = request ? request->method : SY_OTHER_METHOD;
    event->method_name = request ? request->method_name : "";
    if (!event->attempt && result->attempt_count > 0)
        event->attempt = &result->attempts[result->attempt_count - 1];
    if (home) {
        struct sy_row_ref unknown = {0};
        locate(call, event);
        event->service = settings->service ? settings->service : home->node.name;
        sy_metrics_record(call->client->group,
                          settings->from_request.service ? &unknown : &home->counters, event);
    }
    if (settings->watch)
        settings->watch(event, settings->watch_user);
}

void sy_announce_wait(const struct sy_call *call, steady_wait_reason reason, int64_t wait_us,
                      int64_t now_us)
{
    sy_announce(call, &(steady_event){.type = STEADY_EVENT_WAIT,
                                      .now_us = now_us,
                                      .wait_us = wait_us,
                                      .wait_reason = reason});
}

void sy_announce_end(const struct sy_call *call)
{
    const struct sy_plan *plan = &call->plan;
    struct sy_loop *loop = call->client->loop;
    steady_event event = {.type = STEADY_EVENT_CALL_ENDED,
                          .now_us = call->submitted_us + call->result.elapsed_us,
                          .result = &call->result};
    /* It may come from outside a turn, and must not start one. */
    const bool was_busy = loop->busy;
    loop->busy = true;
    sy_announce(call, &event);
    loop->busy = was_busy;
    if (call->waiter.home && plan->settings->tracer)
        sy_tracer_record(plan->settings->tracer, &event, &plan->extras->trace,
                         plan->request->extras->tracestate,
                         loop->driver->wall_us(loop) - (sy_loop_now_us(loop) - event.now_us));
}
