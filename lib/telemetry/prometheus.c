/* A group's state in Prometheus's text format. */
#include "content/json_write.h"
#include "telemetry/metrics.h"
#include "telemetry/snapshot.h"
#include "telemetry/text.h"

#include <inttypes.h>
#include <steady/error.h>
#include <string.h>

/* What is being written: one family's samples for one service or origin. */
struct page {
    struct sy_buffer text;
    const char *family;
    const struct sy_service_state *service;
    const struct sy_origin_state *origin;
};

/* A printable name is escaped alike in JSON and here. */
static void add_label(struct page *page, const char *name, const char *value)
{
    sy_json_put(&page->text, NULL, name);
    sy_buffer_append_text(&page->text, "=");
    sy_json_append_string(&page->text, value, strlen(value));
}

/* Leaves the labels open for more. */
static void begin_sample(struct page *page, const char *suffix)
{
    sy_buffer_printf(&page->text, "%s%s{", page->family, suffix);
    if (page->service)
        add_label(page, "service", page->service->service);
    else
        add_label(page, "origin", page->origin->origin);
    if (!page->service && *page->origin->scope)
        add_label(page, "scope", page->origin->scope);
}

static void end_sample(struct page *page, uint64_t count)
{
    sy_buffer_printf(&page->text, "} %" PRIu64 "\n", count);
}

static void put_count(struct page *page, const char *suffix, uint64_t count)
{
    begin_sample(page, suffix);
    end_sample(page, count);
}

static void put_labelled(struct page *page, const char *name, const char *value, uint64_t count)
{
    begin_sample(page, "");
    add_label(page, name, value);
    end_sample(page, count);
}

static void put_millionths(struct page *page, const char *suffix, uint64_t millionths)
{
    begin_sample(page, suffix);
    sy_buffer_append_text(&page->text, "} ");
    sy_append_millionths(&page->text, millionths);
    sy_buffer_append_text(&page->text, "\n");
}

static void put_real(struct page *page, double value)
{
    put_millionths(page, "", value < 1e13 ? (uint64_t)(value * 1e6 + 0.001) : UINT64_MAX);
}

static bool was_used(const struct sy_counters *counters, enum sy_method method)
{
    return (counters->methods >> method & 1U) != 0;
}

/* Series that alerts watch start at 0, since increase() misses a series' first value. */
static void put_calls(struct page *page, const struct sy_counters *counters)
{
    for (int outcome = 0; outcome < SY_OUTCOMES; outcome++) {
        for (int stop = 0; stop <= STEADY_STOP_CANCELLED; stop++) {
            const bool is_watched = outcome == STEADY_SUCCEEDED
                                        ? stop == STEADY_STOP_DONE
                                        : outcome == STEADY_UNKNOWN && stop != STEADY_STOP_DONE;
            if (counters->calls[outcome][stop] == 0 && !is_watched)
                continue;
            begin_sample(page, "");
            add_label(page, "outcome", steady_outcome_name((steady_outcome)outcome));
            add_label(page, "stop", steady_stop_name((steady_stop)stop));
            end_sample(page, counters->calls[outcome][stop]);
        }
    }
}

static void put_durations(struct page *page, const struct sy_counters *counters)
{
    uint64_t count = 0;
    for (size_t bucket = SY_DURATION_BUCKETS; bucket-- > 0;) {
        count += counters->durations[bucket];
        begin_sample(page, "_bucket");
        sy_buffer_append_text(&page->text, bucket > 0 ? ",le=\"" : ",le=\"+Inf");
        if (bucket > 0)
            sy_append_millionths(&page->text, (uint64_t)sy_duration_bounds_us[bucket]);
        sy_buffer_append_text(&page->text, "\"");
        end_sample(page, count);
    }
    put_millionths(page, "_sum", counters->duration_us);
    put_count(page, "_count", count);
}

static void put_first_attempts(struct page *page, const struct sy_counters *counters)
{
    put_count(page, "", sy_first_attempts(counters));
}

static void put_failures(struct page *page, const struct sy_counters *counters)
{
    static const char *const names[SY_STATUS_CLASSES] = {
        [SY_STATUS_429] = "429", [SY_STATUS_4XX] = "4xx", [SY_STATUS_5XX] = "5xx"};
    for (size_t i = 0; i < SY_STATUS_CLASSES; i++)
        if (counters->statuses[i] > 0)
            put_labelled(page, "reason", names[i], counters->statuses[i]);
    for (size_t i = 0; i <= STEADY_FAULT_WORK; i++)
        if (counters->faults[i] > 0)
            put_labelled(page, "reason", steady_fault_name((steady_fault)i), counters->faults[i]);
}

static void put_retries(struct page *page, const struct sy_counters *counters)
{
    static const char *const attempts[SY_RETRY_BUCKETS] = {"2", "3", "4", "5", "6+"};
    for (enum sy_method method = 0; method < SY_METHOD_COUNT; method++) {
        for (size_t i = 0; was_used(counters, method) && i < SY_RETRY_BUCKETS; i++) {
            if (i > 0 && counters->retries[method][i] == 0)
                continue;
            begin_sample(page, "");
            add_label(page, "method", sy_method_name(method));
            add_label(page, "attempt", attempts[i]);
            end_sample(page, counters->retries[method][i]);
        }
    }
}

static void put_exhaustion(struct page *page, const struct sy_counters *counters)
{
    for (enum sy_method method = 0; method < SY_METHOD_COUNT; method++)
        if (was_used(counters, method))
            put_labelled(page, "method", sy_method_name(method), counters->exhausted[method]);
}

static void put_sleeps(struct page *page, const struct sy_counters *counters)
{
    put_millionths(page, "_sum", counters->slept_us);
    put_count(page, "_count", counters->sleeps);
}

static void put_hedges(struct page *page, const struct sy_counters *counters)
{
    put_count(page, "", counters->hedges);
}

static void put_tokens(struct page *page, const struct sy_guard_view *view)
{
    put_real(page, view->tokens);
}

static void put_circuit(struct page *page, const struct sy_guard_view *view)
{
    for (int state = SY_CLOSED; state <= SY_HALF_OPEN; state++)
        put_labelled(page, "state", sy_circuit_name(state), state == (int)view->circuit);
}

static void put_openings(struct page *page, const struct sy_guard_view *view)
{
    put_count(page, "", view->openings);
}

static void put_pace(struct page *page, const struct sy_guard_view *view)
{
    put_real(page, view->pace_per_s);
}

static void put_hold(struct page *page, const struct sy_guard_view *view)
{
    put_millionths(page, "", (uint64_t)view->held_for_us);
}

static void put_cuts(struct page *page, const struct sy_guard_view *view)
{
    put_count(page, "", view->cuts);
}

static const struct family {
    const char *name;
    const char *type;
    void (*put_service)(struct page *page, const struct sy_counters *counters);
    void (*put_origin)(struct page *page, const struct sy_guard_view *view);
    const char *help;
} families[] = {
    {"client_calls_total", "counter", put_calls, NULL,
     "Calls that ended, by outcome and by why no further attempt was made."},
    {"client_call_duration_seconds", "histogram", put_durations, NULL,
     "Time from a call's submission to its end, with every attempt and wait."},
    {"client_first_attempts_total", "counter", put_first_attempts, NULL,
     "Calls that ended and had started an attempt."},
    {"client_attempt_failures_total", "counter", put_failures, NULL,
     "Attempts that met a fault or an error status."},
    {"client_retry_attempts_total", "counter", put_retries, NULL,
     "Retries started, by the attempt's number within its call."},
    {"client_retry_exhaustion_total", "counter", put_exhaustion, NULL,
     "Calls that were tried, then given up because of attempts, deadline, budget or breaker."},
    {"client_retry_sleep_seconds", "summary", put_sleeps, NULL, "Time waited before retries."},
    {"client_hedges_total", "counter", put_hedges, NULL,
     "Attempts started while an earlier one was still running."},
    {"client_retry_budget_tokens", "gauge", NULL, put_tokens,
     "Retries that the budget could pay for now."},
    {"client_circuit_state", "gauge", NULL, put_circuit,
     "1 for the state that the circuit is in, else 0."},
    {"client_circuit_openings_total", "counter", NULL, put_openings,
     "Times that a closed circuit opened."},
    {"client_throttle_rate", "gauge", NULL, put_pace,
     "Attempts allowed per second, or 0 if the origin is not paced."},
    {"client_throttle_hold_seconds", "gauge", NULL, put_hold,
     "Time left until the origin may be sent anything."},
    {"client_throttle_cuts_total", "counter", NULL, put_cuts,
     "Times that push-back lowered the rate."},
};

char *steady_group_metrics(steady_group *group)
{
    struct sy_snapshot snapshot;
    struct page page = {.text.failed = !sy_snapshot_take(&snapshot, group)};
    for (size_t f = 0; !page.text.failed && f < SY_COUNT(families); f++) {
        const struct family *family = &families[f];
        page.family = family->name;
        sy_buffer_printf(&page.text, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                         family->name, family->type);
        for (size_t i = 0; family->put_service && i < snapshot.service_count; i++) {
            page.service = &snapshot.services[i];
            family->put_service(&page, &page.service->counters);
        }
        page.service = NULL;
        for (size_t i = 0; family->put_origin && i < snapshot.origin_count; i++) {
            page.origin = &snapshot.origins[i];
            family->put_origin(&page, &page.origin->view);
        }
    }
    sy_snapshot_free(&snapshot);
    return sy_buffer_take(&page.text);
}
