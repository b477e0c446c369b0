#include "telemetry/metrics.h"

#include "message/result.h"

const int64_t sy_duration_bounds_us[SY_DURATION_BUCKETS] = {
    SY_NEVER, 30000000, 10000000, 5000000, 2500000, 1000000, 500000,
    250000,   100000,   50000,    25000,   10000,   5000,    1000,
};

static void count_repeat(struct sy_counters *counters, const steady_event *event)
{
    if (steady_attempt_is_hedge(event->attempt)) {
        counters->hedges++;
        return;
    }
    const int64_t bucket = (int64_t)steady_attempt_number(event->attempt) - 2;
    counters->retries[event->method][sy_min(bucket, SY_RETRY_BUCKETS - 1)]++;
    counters->sleeps++;
    counters->slept_us += (uint64_t)sy_max(event->attempt->waited_us, 0);
}

static void count_failure(struct sy_counters *counters, const steady_event *event)
{
    const steady_fault fault = steady_attempt_fault(event->attempt);
    const int status = steady_attempt_status(event->attempt);
    if (fault != STEADY_FAULT_NONE)
        counters->faults[fault]++;
    else if (status == 429)
        counters->statuses[SY_STATUS_429]++;
    else
        counters->statuses[status < 500 ? SY_STATUS_4XX : SY_STATUS_5XX]++;
}

/* Whether the call would have been tried again, had a limit not been reached. */
static bool is_exhausted(steady_stop stop)
{
    return stop == STEADY_STOP_ATTEMPTS || stop == STEADY_STOP_DEADLINE ||
           stop == STEADY_STOP_BUDGET || stop == STEADY_STOP_CIRCUIT_OPEN;
}

static void count_call(struct sy_counters *counters, const steady_event *event)
{
    const steady_stop stop = steady_result_stop(event->result);
    const uint64_t elapsed_us = (uint64_t)sy_max(event->result->elapsed_us, 0);
    size_t bucket = SY_DURATION_BUCKETS - 1;
    while (bucket > 0 && elapsed_us > (uint64_t)sy_duration_bounds_us[bucket])
        bucket--;
    counters->durations[bucket]++;
    counters->duration_us += elapsed_us;
    counters->calls[steady_result_outcome(event->result)][stop]++;
    if (steady_result_attempt_count(event->result) == 0)
        counters->unstarted_calls++;
    else if (is_exhausted(stop))
        counters->exhausted[event->method]++;
}

typedef void count_fn(struct sy_counters *counters, const steady_event *event);

/* A healthy call is counted once, at its end. A cancelled attempt, such as a hedge's loser, did not
 * fail. */
static count_fn *counter_for(const steady_event *event)
{
    switch (event->type) {
    case STEADY_EVENT_ATTEMPT_STARTED:
        return steady_attempt_number(event->attempt) > 1 ? count_repeat : NULL;
    case STEADY_EVENT_ATTEMPT_ENDED:
        if (steady_attempt_fault(event->attempt) == STEADY_FAULT_NONE)
            return steady_attempt_status(event->attempt) >= 400 ? count_failure : NULL;
        return steady_attempt_fault(event->attempt) != STEADY_FAULT_CANCELLED ? count_failure
                                                                              : NULL;
    case STEADY_EVENT_CALL_ENDED:
        return count_call;
    default:
        return NULL;
    }
}

void sy_metrics_record(steady_group *group, struct sy_row_ref *ref, const steady_event *event)
{
    count_fn *count = counter_for(event);
    if (!count)
        return;
    struct sy_counters *counters =
        sy_group_lock_counters(group, ref, event->service, event->now_us);
    if (counters) {
        const uint64_t method = UINT64_C(1) << event->method;
        if (!(counters->methods & method))
            counters->methods |= method;
        count(counters, event);
    }
    sy_group_unlock(group);
}
