#include "group/version1.h"

#include <string.h>
#include <sys/mman.h>

struct old_guard_row {
    struct sy_row head;
    uint64_t probe_owner;
    struct sy_budget budget;
    struct sy_breaker breaker;
    struct sy_window accepted;
    int64_t next_us, cut_us, held_us, held_until_us;
    uint64_t cuts, refusals;
    uint32_t next_ns, thousandths_per_s, limit, replies, samples, strays;
    struct sy_window in_flight;
    int64_t noted_us, reset_us;
    uint32_t remaining, most_remaining;
    struct sy_latency latency;
    int64_t down_since_us, budget_reserve;
    uint64_t known_per_megasecond;
};

struct old_service_row {
    struct sy_row head;
    uint64_t durations[14], duration_us, calls[3][8], unstarted_calls, hedges, sleeps, slept_us;
    uint64_t faults[14], statuses[3], retries[8][5], exhausted[8], methods;
};

union old_row {
    struct sy_row head;
    struct old_guard_row guard;
    struct old_service_row service;
};

struct old_layout {
    struct sy_file_label label;
    struct sy_boot boot;
    struct sy_table_use uses[2];
    _Alignas(128) pthread_mutex_t mutex;
    _Alignas(64) uint32_t undo_is_pending;
    uint32_t undo_table, undo_index, undo_count;
    union old_row undo_row;
    _Alignas(64) sy_tag guard_tags[4097];
    _Alignas(64) sy_tag service_tags[1025];
    _Alignas(64) struct old_guard_row guards[4097];
    _Alignas(64) struct old_service_row services[1025];
};

const uint32_t sy_version1_size = sizeof(struct old_layout);

/* Attempts in flight and the probe stay behind, with the members that will report their ends. */
static void import_guard(struct sy_guard *guard, const struct old_guard_row *old)
{
    *guard = (struct sy_guard){
        .budget = old->budget,
        .breaker = old->breaker,
        .throttle = {.pace_per_s = old->thousandths_per_s / 1000.0,
                     .cut_us = old->cut_us,
                     .cuts = old->cuts,
                     .first_us = old->cut_us,
                     .started_us = old->held_until_us,
                     .accepted_us = old->held_us,
                     .measurements = 2, /* so that the pace is not taken for a first guess */
                     .measured_from_us = old->held_until_us,
                     .hold = {.refused_us = old->held_us, .until_us = old->held_until_us}},
        .allowance = {old->noted_us, old->reset_us, old->remaining},
        .latency = old->latency,
        .budget_reserve = old->budget_reserve,
        .known_per_megasecond = old->known_per_megasecond,
    };
    sy_guard_abandon_probe(guard);
}

static void import_counters(struct sy_counters *counters, const struct old_service_row *old)
{
    *counters = (struct sy_counters){.duration_us = old->duration_us,
                                     .unstarted_calls = old->unstarted_calls,
                                     .hedges = old->hedges,
                                     .sleeps = old->sleeps,
                                     .slept_us = old->slept_us,
                                     .methods = old->methods};
    memcpy(counters->durations, old->durations, sizeof old->durations);
    for (size_t outcome = 0; outcome < SY_COUNT(old->calls); outcome++)
        memcpy(counters->calls[outcome], old->calls[outcome], sizeof old->calls[outcome]);
    memcpy(counters->faults, old->faults, sizeof old->faults);
    memcpy(counters->statuses, old->statuses, sizeof old->statuses);
    memcpy(counters->retries, old->retries, sizeof old->retries);
    memcpy(counters->exhausted, old->exhausted, sizeof old->exhausted);
}

static void import_table(struct sy_table *table, enum sy_table_id id, const struct old_layout *old)
{
    const bool is_undone = old->undo_is_pending && old->undo_table == id;
    const size_t size = id == SY_GUARDS ? sizeof *old->guards : sizeof *old->services;
    table->use->count = is_undone ? old->undo_count : old->uses[id].count;
    for (size_t index = 0; index < sy_table_count(table); index++) {
        union old_row from;
        const void *stored =
            id == SY_GUARDS ? &old->guards[index].head : &old->services[index].head;
        memcpy(&from, is_undone && old->undo_index == index ? &old->undo_row : stored, size);
        struct sy_row *row = sy_table_row(table, index);
        memset(row, 0, table->row_size);
        *row = from.head;
        if (id == SY_GUARDS)
            import_guard(&SY_OWNER(row, struct sy_guard_row, head)->guard, &from.guard);
        else
            import_counters(&SY_OWNER(row, struct sy_service_row, head)->counters, &from.service);
        row->checksum += sy_row_checksum(row, table->row_size) - sy_row_checksum(&from.head, size);
        table->tags[index] = sy_tag_of(row->key);
    }
}

bool sy_version1_import(struct sy_file *file, bool alone)
{
    struct old_layout *old =
        mmap(NULL, sizeof *old, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
    if (old == MAP_FAILED)
        return false;
    /* If its holder is stopped, the undo record still tells what the rows were. */
    struct sy_process_lock lock = {.mutex = &old->mutex};
    const bool is_locked = !alone && sy_process_lock_take(&lock);
    file->map->boot = old->boot;
    file->map->label.is_built = old->label.is_built;
    file->map->undo.is_pending = false;
    for (enum sy_table_id id = 0; id < SY_TABLE_COUNT; id++)
        import_table(&file->tables[id], id, old);
    if (is_locked)
        sy_process_lock_release(&lock);
    munmap(old, sizeof *old);
    return true;
}
