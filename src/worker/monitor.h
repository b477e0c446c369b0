/* A thread that watches a worker: it says when the journal goes away and comes back, and answers
 * /metrics and /health. */
#ifndef COMMAND_WORKER_MONITOR_H
#define COMMAND_WORKER_MONITOR_H

#include <pthread.h>
#include <steady/worker.h>

struct monitor {
    steady_worker *worker;
    int listener; /* or -1 */
    int stop[2];
    pthread_t thread;
};

/* address is HOST:PORT, or NULL for none. False after a complaint, with nothing to stop. */
bool monitor_start(struct monitor *monitor, steady_worker *worker, const char *address);
void monitor_stop(struct monitor *monitor);

#endif
