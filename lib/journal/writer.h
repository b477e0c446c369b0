/* The thread that commits and syncs, so that the event loop never waits for the disk. */
#ifndef SY_JOURNAL_WRITER_H
#define SY_JOURNAL_WRITER_H

#include "store.h"

#include <pthread.h>

struct sy_writer {
    struct sy_store *store;
    steady_waker *waker; /* woken after each commit; may be NULL */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct {
        struct sy_change *changes; /* NULL once they are written, or have failed */
        steady_error *error;
        bool is_stopping;
    } locked;
};

bool sy_writer_start(struct sy_writer *writer, struct sy_store *store, steady_waker *waker,
                     steady_error **error);

/* Has changes written as one commit. They are the writer's until it is seen to be done. */
void sy_writer_give(struct sy_writer *writer, struct sy_change *changes);

/* Whether the commit is over, and then sets *error if it failed. */
bool sy_writer_is_done(struct sy_writer *writer, bool wait, steady_error **error);

/* Ends the thread, which must be done. */
void sy_writer_stop(struct sy_writer *writer);

#endif
