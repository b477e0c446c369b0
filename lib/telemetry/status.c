/* A group's state as JSON. */
#include "telemetry/snapshot.h"

#include <jansson.h>

static json_int_t count(uint64_t value)
{
    return (json_int_t)(value % ((uint64_t)INT64_MAX + 1));
}

static json_t *describe_origin(const struct sy_origin_state *state)
{
    const struct sy_guard_view *view = &state->view;
    // clang-format off
    return json_pack("{s:s, s:s, s:s, s:f, s:I, s:f, s:I, s:o, s:f, s:I, s:I}",
                     "origin", state->origin,
                     "scope", state->scope,
                     "circuit", sy_circuit_name((int)view->circuit),
                     "open_for_ms", sy_to_ms(view->open_for_us),
                     "openings", count(view->openings),
                     "budget_tokens", view->tokens,
                     "budget_reserve", (json_int_t)state->reserve,
                     "rate_per_s", view->pace_per_s > 0 ? json_real(view->pace_per_s) : json_null(),
                     "held_for_ms", sy_to_ms(view->held_for_us),
                     "rate_cuts", count(view->cuts),
                     "idle_s", (json_int_t)(state->idle_us / SY_SECOND));
    // clang-format on
}

static json_t *describe_service(const struct sy_service_state *state)
{
    const struct sy_counters *counters = &state->counters;
    // clang-format off
    return json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:f, s:f}",
                     "service", state->service,
                     "calls", count(sy_total(counters->durations, SY_DURATION_BUCKETS)),
                     "succeeded", count(sy_total(counters->calls[STEADY_SUCCEEDED], SY_STOPS)),
                     "failed", count(sy_total(counters->calls[STEADY_FAILED], SY_STOPS)),
                     "unknown", count(sy_total(counters->calls[STEADY_UNKNOWN], SY_STOPS)),
                     "first_attempts", count(sy_first_attempts(counters)),
                     "retries", count(counters->sleeps),
                     "hedges", count(counters->hedges),
                     "exhausted", count(sy_total(counters->exhausted, SY_METHODS)),
                     "elapsed_ms", sy_to_ms(count(counters->duration_us)),
                     "slept_ms", sy_to_ms(count(counters->slept_us)));
    // clang-format on
}

json_t *steady_group_status(steady_group *group)
{
    struct sy_snapshot snapshot;
    json_t *origins = json_array();
    json_t *services = json_array();
    bool complete = sy_snapshot_take(&snapshot, group);
    for (size_t i = 0; complete && i < snapshot.origin_count; i++)
        complete = json_array_append_new(origins, describe_origin(&snapshot.origins[i])) == 0;
    for (size_t i = 0; complete && i < snapshot.service_count; i++)
        complete = json_array_append_new(services, describe_service(&snapshot.services[i])) == 0;
    json_t *status =
        complete ? json_pack("{s:O, s:O}", "origins", origins, "services", services) : NULL;
    json_decref(origins);
    json_decref(services);
    sy_snapshot_free(&snapshot);
    return status;
}
