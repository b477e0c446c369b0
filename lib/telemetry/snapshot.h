/* A copy of a group's state, for metrics and status to describe at leisure. */
#ifndef SY_TELEMETRY_SNAPSHOT_H
#define SY_TELEMETRY_SNAPSHOT_H

#include "group/group.h"

/* Names are printable, and differ wherever the callers' names did. */
struct sy_origin_state {
    char *origin;
    char *scope;
    int64_t idle_us;
    int64_t reserve;
    struct sy_guard_view view;
};

struct sy_service_state {
    char *service;
    struct sy_counters counters;
};

struct sy_snapshot {
    struct sy_origin_state *origins;
    size_t origin_count;
    struct sy_service_state *services;
    size_t service_count;
};

/* False without memory. It is to be freed either way. */
bool sy_snapshot_take(struct sy_snapshot *snapshot, steady_group *group);
void sy_snapshot_free(struct sy_snapshot *snapshot);

/* "closed", "open" or "half_open". */
const char *sy_circuit_name(int circuit);

uint64_t sy_total(const uint64_t *counts, size_t count);
uint64_t sy_first_attempts(const struct sy_counters *counters);

#endif
