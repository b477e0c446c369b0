/* The thread that commits batches, so that the event loop never waits for a disk or a database. It
 * is also the journal's alarm clock. */
#ifndef SY_JOURNAL_COMMITTER_H
#define SY_JOURNAL_COMMITTER_H

#include "journal/store.h"

#include <pthread.h>

struct sy_committer {
    struct sy_store *store;
    steady_waker *waker; /* woken after each batch, at the alarm and on news; may be NULL */
    pthread_t thread;
    int bell[2];
    atomic_bool has_news;
    atomic_bool is_away;
    atomic_bool wants_no_claim;  /* so one that never reached the store is dropped */
    _Atomic int64_t patience_ms; /* how long a batch is tried while the store is away */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct {
        struct sy_batch *batch; /* NULL once it is committed, or has failed */
        steady_error *error;    /* why it failed, or why the store is away */
        int64_t alarm_ms;
        bool is_stopping;
    } locked;
};

bool sy_committer_start(struct sy_committer *committer, struct sy_store *store, steady_waker *waker,
                        steady_error **error);

/* The batch is the committer's until it is seen to be done. */
void sy_committer_give(struct sy_committer *committer, struct sy_batch *batch);

/* Whether the batch is over, and then sets *error if it failed. */
bool sy_committer_is_done(struct sy_committer *committer, steady_error **error);

/* Blocks until the batch of this token is over. */
void sy_committer_wait(struct sy_committer *committer, int64_t token);

/* From any thread: false, with the reason, while the store is away or once a batch has failed. */
bool sy_committer_check(struct sy_committer *committer, steady_error **error);

/* Wakes the journal at this uptime, or sooner. */
void sy_committer_set_alarm(struct sy_committer *committer, int64_t at_ms);

/* Ends the thread, which must be done. */
void sy_committer_stop(struct sy_committer *committer);

#endif
