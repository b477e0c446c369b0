/* Workers: sending the calls that were left in a journal's queue. They are in libsteady-journal.
 *
 * In PostgreSQL any number of workers, on any machines, can serve one queue. A file has one. */
#ifndef STEADY_WORKER_H
#define STEADY_WORKER_H

#include <steady/journal.h>

STEADY_BEGIN_DECLS

typedef struct steady_worker steady_worker;

/* How a worker runs; combine with |. */
enum {
    /* It ends once its queue has nothing pending, not even for later. */
    STEADY_WORKER_DRAIN = 1
};

/* A worker for the "queue" of the journal's client, whose options and credentials every call gets.
 * NULL, with *error set if error is not NULL, without memory, or if that client has a credential
 * and no "base-url" or "endpoints" to bind it to. */
steady_worker *steady_worker_new(steady_journal *journal, unsigned flags, steady_error **error);

/* prepare may add to each request before it is sent. done gets each result once it is stored; its
 * entry is unfinished if the call is due again later. Either may be NULL. A result stays
 * unacknowledged, for steady_journal_acknowledge or the SQL function steady.collect. */
void steady_worker_set_callbacks(steady_worker *worker, steady_prepare_fn *prepare,
                                 steady_entry_fn *done, void *user);

/* Drives the client and sends calls as they come due, until the worker is stopped or has drained
 * its queue. It outlasts a database that is away. False if the journal can no longer be written. */
bool steady_worker_run(steady_worker *worker, steady_error **error);

/* Has the run return once the calls in flight have finished. The client's calls that have not
 * started are cancelled, and the worker's go back to the queue. Safe from any thread and a signal
 * handler. */
void steady_worker_stop(steady_worker *worker);

/* For a health check, on any thread while the journal is open: false, with the reason, while the
 * worker cannot write to it. */
bool steady_worker_check(steady_worker *worker, steady_error **error);

/* The client's metrics and the queue's as Prometheus text, for the caller to free(). NULL without
 * memory. It asks the store and blocks, so call it on another thread, while the journal is open. */
char *steady_worker_metrics(steady_worker *worker);

/* Frees a worker that is not running. */
void steady_worker_free(steady_worker *worker);

STEADY_END_DECLS

#endif
