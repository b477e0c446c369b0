/* A worker's life, and what it tells of itself. */
#include "journal/worker/worker.h"

#include "content/json_write.h"
#include "options/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    AUTO_CONCURRENCY = 64
};

static void do_nothing(void *user)
{
    (void)user;
}

/* False without memory. */
static bool learn_service(steady_worker *worker)
{
    const struct sy_service *service = &worker->journal->service;
    const char *first = sy_service_next_endpoint(service, NULL);
    struct sy_url *url = first ? sy_url_parse(first, NULL, NULL) : NULL;
    worker->key_scope =
        sy_service_key_scope(service, sy_service_settings(service, NULL, url, NULL));
    const bool is_learnt = url || !first;
    sy_url_release(url);
    return is_learnt;
}

static bool set_up(steady_worker *worker, steady_error **error)
{
    steady_journal *journal = worker->journal;
    const steady_options *options = journal->service.options;
    struct sy_settings settings;
    sy_settings_resolve(&settings, options, NULL);
    worker->group = steady_client_group(journal->client);
    worker->concurrency = settings.concurrency == SY_AUTO ? AUTO_CONCURRENCY : settings.concurrency;
    worker->rate_per_s = settings.guard.rate_per_s;
    worker->max_wait_ms = settings.guard.max_wait_us / SY_MILLISECOND;
    worker->random = (uint64_t)journal->last_token;
    worker->waker = steady_waker_new(journal->client, do_nothing, NULL);
    if (!worker->waker || !learn_service(worker) ||
        !sy_blob_set_text(&worker->scope, settings.scope ? settings.scope : ""))
        return sy_fail_no_memory(error);
    /* With one service there is nothing better to do than wait for it, and this opens its circuit
     * before a whole queue has been tried on it. */
    worker->adds_wait_for_ready =
        journal->service.origins.length > 0 && !steady_options_is_set(options, "wait-for-ready");
    if (!sy_is_printable(journal->queue->bytes))
        return sy_fail(error, STEADY_FAULT_INVALID, "the queue's name is not printable UTF-8");
    const char *credential = steady_options_credential(options);
    return journal->service.origins.length > 0 || !credential ||
           sy_fail(
               error, STEADY_FAULT_INVALID,
               "any call in the queue could send the credential \"%s\" to any server: bind it to "
               "one with base-url",
               credential);
}

steady_worker *steady_worker_new(steady_journal *journal, unsigned flags, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_SEND, error))
        return NULL;
    steady_worker *worker = calloc(1, sizeof *worker);
    if (worker) {
        worker->journal = journal;
        worker->drains = flags & STEADY_WORKER_DRAIN;
    }
    bool is_made = false;
    if (flags & ~(unsigned)STEADY_WORKER_DRAIN)
        sy_fail(error, STEADY_FAULT_INVALID, "a worker takes only STEADY_WORKER_ flags");
    else
        is_made = worker ? set_up(worker, error) : sy_fail_no_memory(error);
    if (!is_made)
        steady_worker_free(worker);
    sy_journal_leave(journal, is_made);
    return is_made ? worker : NULL;
}

void steady_worker_set_callbacks(steady_worker *worker, steady_prepare_fn *prepare,
                                 steady_entry_fn *done, void *user)
{
    if (!worker)
        return;
    worker->prepare = prepare;
    worker->done = done;
    worker->user = user;
}

static bool is_over(const steady_worker *worker)
{
    const steady_journal *journal = worker->journal;
    return journal->should_close ||
           ((worker->should_stop || journal->error || (worker->drains && worker->is_empty)) &&
            sy_list_is_empty(&journal->open) && !journal->is_committing);
}

static void work(steady_worker *worker)
{
    steady_journal *journal = worker->journal;
    while (!is_over(worker)) {
        if (worker->should_stop || journal->error) {
            journal->committer.patience_ms = journal->lease_ms;
            journal->committer.wants_no_claim = true;
            steady_client_cancel_unstarted(journal->client);
        }
        struct sy_absence absence;
        sy_journal_step_out(journal, &absence);
        steady_client_run_once(journal->client, -1);
        sy_journal_step_in(journal, &absence);
    }
}

bool steady_worker_run(steady_worker *worker, steady_error **error)
{
    static const struct sy_call_source source = {sy_worker_ask, sy_worker_receive, sy_worker_admit,
                                                 sy_worker_conclude};
    sy_error_reset(error);
    if (!worker)
        return sy_fail(error, STEADY_FAULT_INVALID, "the worker is NULL");
    steady_journal *journal = worker->journal;
    if (!sy_journal_enter(journal, SY_TO_SEND, error))
        return false;
    if (sy_journal_own_depth(journal) > 1 || journal->worker || journal->resumption.is_active)
        return sy_journal_leave(journal, sy_fail(error, STEADY_FAULT_INVALID,
                                                 "a worker cannot run inside a callback, beside "
                                                 "another, or while its journal resumes"));
    const int64_t patience_ms = atomic_exchange(&journal->committer.patience_ms, SY_NEVER);
    journal->worker = worker;
    journal->source = &source;
    worker->is_empty = false;
    worker->next_claim_ms = 0;
    sy_journal_wake(journal);
    work(worker);
    journal->committer.patience_ms = patience_ms;
    journal->committer.wants_no_claim = false;
    journal->worker = NULL;
    journal->source = NULL;
    sy_journal_wake(journal);
    return sy_journal_leave(journal, !journal->error || sy_fail_with(error, journal->error));
}

void steady_worker_stop(steady_worker *worker)
{
    if (!worker)
        return;
    worker->should_stop = true;
    steady_waker_wake(worker->waker);
}

bool steady_worker_check(steady_worker *worker, steady_error **error)
{
    sy_error_reset(error);
    return worker ? sy_committer_check(&worker->journal->committer, error)
                  : sy_fail(error, STEADY_FAULT_INVALID, "the worker is NULL");
}

/* With a NULL help, it is one more sample of the gauge before. */
static void put_gauge(struct sy_buffer *text, const char *name, const char *help, const char *queue,
                      const char *outcome)
{
    if (help)
        sy_buffer_printf(text, "# HELP steady_%s %s\n# TYPE steady_%s gauge\n", name, help, name);
    sy_buffer_printf(text, "steady_%s{queue=", name);
    sy_json_append_string(text, queue, strlen(queue));
    if (outcome)
        sy_buffer_printf(text, ",outcome=\"%s\"", outcome);
    sy_buffer_append_text(text, "} ");
}

static void put_depth(struct sy_buffer *text, const char *queue, const struct sy_depth *depth)
{
    put_gauge(text, "queue_pending", "Calls that have not finished.", queue, NULL);
    sy_buffer_printf(text, "%" PRId64 "\n", depth->pending);
    put_gauge(text, "queue_due", "Calls that are due, and wait for a worker.", queue, NULL);
    sy_buffer_printf(text, "%" PRId64 "\n", depth->due);
    put_gauge(text, "queue_oldest_due_seconds", "How long the oldest has waited.", queue, NULL);
    sy_buffer_printf(text, "%" PRId64 ".%03d\n", depth->oldest_due_ms / 1000,
                     (int)(depth->oldest_due_ms % 1000));
    for (steady_outcome outcome = STEADY_FAILED; outcome <= STEADY_UNKNOWN; outcome++) {
        put_gauge(text, "queue_dead_letters",
                  outcome == STEADY_FAILED ? "Finished calls that need a person." : NULL, queue,
                  steady_outcome_name(outcome));
        sy_buffer_printf(text, "%" PRId64 "\n", depth->dead_letters[outcome]);
    }
}

char *steady_worker_metrics(steady_worker *worker)
{
    char *clients = worker ? steady_group_metrics(worker->group) : NULL;
    if (!clients)
        return NULL;
    struct sy_buffer text = {0};
    sy_buffer_append_text(&text, clients);
    free(clients);
    steady_journal *journal = worker->journal;
    const char *queue = journal->queue->bytes;
    struct sy_depth depth = {0};
    pthread_mutex_lock(&journal->reading);
    const bool is_up = steady_worker_check(worker, NULL) &&
                       journal->store->methods->measure(journal->store, queue, &depth, NULL);
    pthread_mutex_unlock(&journal->reading);
    put_gauge(&text, "journal_up", "Whether the worker can use its journal.", queue, NULL);
    sy_buffer_printf(&text, "%d\n", is_up);
    if (is_up)
        put_depth(&text, queue, &depth);
    return sy_buffer_take(&text);
}

void steady_worker_free(steady_worker *worker)
{
    if (!worker)
        return;
    steady_waker_free(worker->waker);
    sy_blob_release(worker->scope);
    free(worker);
}
