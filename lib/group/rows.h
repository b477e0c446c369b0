/* What a group stores. These are part of the file format: see doc/internals/formats.md. */
#ifndef SY_GROUP_ROWS_H
#define SY_GROUP_ROWS_H

#include "base/method.h"
#include "policy/guard.h"

#include <steady/result.h>

enum sy_table_id {
    SY_GUARDS,
    SY_SERVICES,
    SY_TABLE_COUNT
};

enum {
    /* Each table has one row more, which those who find no room share. */
    SY_MOST_GUARDS = 4096,
    SY_MOST_SERVICES = 1024,

    /* Room for what later releases may add at the end of these enums. */
    SY_OUTCOMES = 3,
    SY_STOPS = 12,
    SY_FAULTS = 20,
    SY_METHODS = 12,
    SY_DURATION_BUCKETS = 14,
    SY_RETRY_BUCKETS = 5 /* the 2nd to the 5th attempt, and all later ones */
};

_Static_assert((int)STEADY_STOP_CANCELLED < SY_STOPS && (int)STEADY_FAULT_WORK < SY_FAULTS &&
                   (int)SY_METHOD_COUNT <= SY_METHODS,
               "the counters need a new format");

enum sy_status_class {
    SY_STATUS_429,
    SY_STATUS_4XX,
    SY_STATUS_5XX,
    SY_STATUS_CLASSES
};

struct sy_row {
    /* Belongs to the index, not the name: the most that any evicted guard whose key leads here had
     * drawn from its reserve. */
    uint64_t debt;
    uint64_t checksum; /* in a file: of all that follows, to the row's end */
    uint64_t key;      /* the hash of the whole name and scope, which may be cut short below */
    int64_t used_at_us;
    char name[160];
    char scope[64];
};

/* A healthy call writes only to the first three, which are neighbours to spare the cache. */
struct sy_counters {
    uint64_t durations[SY_DURATION_BUCKETS]; /* the slowest first */
    uint64_t duration_us;
    uint64_t calls[SY_OUTCOMES][SY_STOPS];
    uint64_t unstarted_calls;
    uint64_t hedges;
    uint64_t sleeps;
    uint64_t slept_us;
    uint64_t faults[SY_FAULTS];
    uint64_t statuses[SY_STATUS_CLASSES];
    uint64_t retries[SY_METHODS][SY_RETRY_BUCKETS];
    uint64_t exhausted[SY_METHODS];
    uint64_t methods; /* a bit for each that was used */
};

struct sy_guard_row {
    struct sy_row head;
    uint64_t probe_owner; /* in a file: the mark of the process that sent the latest probe, or 0 */
    struct sy_guard guard;
};

struct sy_service_row {
    struct sy_row head;
    struct sy_counters counters;
};

union sy_any_row {
    struct sy_row head;
    struct sy_guard_row guard;
    struct sy_service_row service;
};

#endif
