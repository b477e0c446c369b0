#include "telemetry/snapshot.h"

#include "base/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A name that was cut short or cleaned could pass for another, and Prometheus refuses a scrape that
 * has a series twice. So such a name ends in its row's key. */
static char *display_name(const char *stored, size_t size, uint64_t key)
{
    struct sy_buffer name = {0};
    sy_buffer_append_printable(&name, stored, size);
    if (strlen(stored) == size - 1 || strcmp(sy_buffer_text(&name), stored) != 0)
        sy_buffer_printf(&name, "~%016" PRIx64, key);
    return sy_buffer_take(&name);
}

static bool take_origins(struct sy_snapshot *snapshot, steady_group *group)
{
    struct sy_buffer states = {0};
    union sy_any_row row;
    bool complete = true;
    while (complete && sy_group_copy_row(group, SY_GUARDS, snapshot->origin_count, &row)) {
        if (!sy_buffer_reserve(&states, sizeof *snapshot->origins))
            return false;
        const int64_t now_us = sy_group_now_us(group);
        const struct sy_origin_state state = {
            .origin = display_name(row.head.name, sizeof row.head.name, row.head.key),
            .scope = display_name(row.head.scope, sizeof row.head.scope, row.head.key),
            .idle_us = sy_span_us(row.head.used_at_us, now_us),
            .reserve = row.guard.guard.budget_reserve,
            .view = sy_guard_view(&row.guard.guard, now_us),
        };
        sy_buffer_append(&states, &state, sizeof state);
        snapshot->origins = (void *)states.bytes;
        snapshot->origin_count++;
        complete = state.origin && state.scope;
    }
    return complete;
}

static bool take_services(struct sy_snapshot *snapshot, steady_group *group)
{
    struct sy_buffer states = {0};
    union sy_any_row row;
    while (sy_group_copy_row(group, SY_SERVICES, snapshot->service_count, &row)) {
        const struct sy_service_state state = {
            display_name(row.head.name, sizeof row.head.name, row.head.key), row.service.counters};
        if (!state.service || !sy_buffer_append(&states, &state, sizeof state)) {
            free(state.service);
            return false;
        }
        snapshot->services = (void *)states.bytes;
        snapshot->service_count++;
    }
    return true;
}

bool sy_snapshot_take(struct sy_snapshot *snapshot, steady_group *group)
{
    *snapshot = (struct sy_snapshot){0};
    return group && take_origins(snapshot, group) && take_services(snapshot, group);
}

void sy_snapshot_free(struct sy_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->origin_count; i++) {
        free(snapshot->origins[i].origin);
        free(snapshot->origins[i].scope);
    }
    for (size_t i = 0; i < snapshot->service_count; i++)
        free(snapshot->services[i].service);
    free(snapshot->origins);
    free(snapshot->services);
}

const char *sy_circuit_name(int circuit)
{
    static const char *const names[] = {
        [SY_CLOSED] = "closed", [SY_OPEN] = "open", [SY_HALF_OPEN] = "half_open"};
    return names[circuit];
}

uint64_t sy_total(const uint64_t *counts, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += counts[i];
    return total;
}

uint64_t sy_first_attempts(const struct sy_counters *counters)
{
    return sy_total(counters->durations, SY_DURATION_BUCKETS) - counters->unstarted_calls;
}
