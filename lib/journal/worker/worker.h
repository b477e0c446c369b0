/* A worker: a source of calls for its journal. */
#ifndef SY_JOURNAL_WORKER_WORKER_H
#define SY_JOURNAL_WORKER_WORKER_H

#include "journal/state.h"

#include <steady/worker.h>

/* How the service is doing, by its best endpoint. */
struct sy_service_health {
    bool circuit_is_open;
    int64_t probe_at_ms;
    int64_t held_until_ms;
    double pace_per_s; /* 0 if unpaced */
};

struct steady_worker {
    steady_journal *journal;
    steady_group *group;
    steady_waker *waker;
    steady_prepare_fn *prepare;
    steady_entry_fn *done;
    void *user;

    bool drains;
    int64_t concurrency;
    double rate_per_s;
    int64_t key_scope;
    struct sy_blob *scope;
    bool adds_wait_for_ready;
    uint64_t random;

    atomic_bool should_stop;
    bool is_empty;
    int64_t next_claim_ms;
    int64_t quick_results; /* since the last claim, like the next */
    int64_t extra_attempts;
    int64_t shared_hold_ms; /* the end of the last hold that the others were told of */
    int64_t max_wait_ms;
    int64_t doubted_hold_ms; /* the end that was asked for, while a hold is cut short */
    struct sy_service_health service;
    int64_t looked_ms;
};

/* claim.c: the source's ask and receive. */
int64_t sy_worker_ask(steady_journal *journal, struct sy_batch *batch);
void sy_worker_receive(steady_journal *journal, struct sy_batch *batch);

/* round.c: the source's admit and conclude. */
bool sy_worker_admit(struct sy_open_call *call, steady_error **error);
void sy_worker_conclude(struct sy_open_call *call, const steady_result *result);

#endif
