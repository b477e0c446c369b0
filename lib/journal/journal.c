/* A journal's life, and its turn in the client's loop. */
#include "base/text.h"
#include "client/cancel.h"
#include "journal/state.h"
#include "options/settings.h"
#include "os/clock.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KNOWN_FLAGS = STEADY_JOURNAL_CREATE | STEADY_JOURNAL_READ_ONLY | STEADY_JOURNAL_RESEND |
                  STEADY_JOURNAL_AUTO_ACKNOWLEDGE,
    PATIENCE_MS = 60000 /* with a database that is away */
};

static bool is_read_only(const steady_journal *journal)
{
    return journal->flags & STEADY_JOURNAL_READ_ONLY;
}

bool sy_journal_enter(steady_journal *journal, enum sy_access access, steady_error **error)
{
    sy_error_reset(error);
    if (!journal)
        return sy_fail(error, STEADY_FAULT_INVALID, "the journal is NULL");
    if (journal->owner != getpid())
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "the journal %s belongs to the process that opened it",
                       journal->store->name);
    sy_threads_lock(journal->threads);
    const char *obstacle = NULL;
    if ((access == SY_TO_WRITE || access == SY_TO_SEND) && is_read_only(journal))
        obstacle = "was opened read-only";
    else if (access >= SY_TO_CHECK && !journal->client)
        obstacle = "was opened without a client";
    else if (access >= SY_TO_CHECK && journal->is_closing)
        obstacle = "is being closed";
    if (obstacle) {
        sy_threads_unlock(journal->threads);
        return sy_fail(error, STEADY_FAULT_INVALID, "the journal %s %s", journal->store->name,
                       obstacle);
    }
    journal->depth++;
    return true;
}

static void close_and_unlock(steady_journal *journal);

bool sy_journal_leave(steady_journal *journal, bool result)
{
    if (--journal->depth == 0 && journal->should_close && sy_list_is_empty(&journal->absences) &&
        journal->owner == getpid())
        close_and_unlock(journal);
    else
        sy_threads_unlock(journal->threads);
    return result;
}

/* Moves out of the call what its listeners are told, so that they may use its id afresh. */
static steady_entry take_entry(struct sy_open_call *call)
{
    steady_entry entry = call->entry;
    call->entry = (steady_entry){.record = sy_record_copy(&entry.record)};
    struct sy_record *record = &entry.record;
    if (call->is_other_request) {
        struct sy_blob *id = sy_blob_retain(record->blobs[SY_BLOB_ID]);
        sy_record_clear(record);
        *record = (struct sy_record){.outcome = STEADY_FAILED, .blobs[SY_BLOB_ID] = id};
    } else if (!call->is_loaded || (record->is_leased && call->sender == 0)) {
        /* Another process may have sent it, or be about to. */
        record->outcome = STEADY_UNKNOWN;
    }
    call->has_new_result = call->was_cancelled = call->is_other_request = call->is_claimed = false;
    return entry;
}

/* Without the lock, as the client's completions are, unless the journal is about to be freed. */
static void tell(steady_journal *journal, const struct sy_listener *listener,
                 const steady_entry *entry)
{
    struct sy_absence absence;
    sy_journal_let_go(journal, &absence);
    listener->done(entry, listener->user);
    sy_journal_take_back(journal, &absence);
}

static void complete(struct sy_open_call *call)
{
    steady_journal *journal = call->journal;
    struct sy_record *record = &call->entry.record;
    if ((journal->flags & STEADY_JOURNAL_AUTO_ACKNOWLEDGE) && record->is_finished &&
        !record->is_acknowledged && !call->is_other_request) {
        record->is_acknowledged = true;
        sy_open_call_save(call);
    }
    steady_entry entry = take_entry(call);
    call->pins++;
    struct sy_link listeners;
    sy_list_init(&listeners);
    while (!sy_list_is_empty(&call->listeners))
        sy_list_append(&listeners, sy_list_pop(&call->listeners));
    while (!sy_list_is_empty(&listeners)) {
        struct sy_listener *listener = (struct sy_listener *)sy_list_pop(&listeners);
        journal->pending--;
        if (listener->count)
            --*listener->count;
        if (listener->done && journal->owner == getpid())
            tell(journal, listener, &entry);
        free(listener);
    }
    call->pins--;
    sy_entry_clear(&entry);
    sy_open_call_release(call);
}

/* Lets the calls that are ready go on. Those that become ready meanwhile wait for the next turn, or
 * the network would starve. */
static void advance(steady_journal *journal)
{
    size_t left = 0;
    SY_LIST_EACH(link, &journal->ready)
        left++;
    for (; left > 0 && !sy_list_is_empty(&journal->ready) && !journal->should_close; left--) {
        struct sy_open_call *call =
            SY_OWNER(sy_list_pop(&journal->ready), struct sy_open_call, in_ready);
        if (call->submission && !call->run && sy_open_call_is_saved(call))
            sy_submission_proceed(call, &call->entry.trouble);
        if (call->run)
            sy_run_proceed(call->run);
        else if (!call->submission && sy_open_call_is_saved(call))
            complete(call);
    }
}

static void take_turn(void *user)
{
    steady_journal *journal = user;
    if (!sy_journal_enter(journal, SY_TO_READ, NULL)) {
        steady_waker_expect(journal->waker, false);
        return;
    }
    journal->is_woken = false;
    sy_commit_end(journal);
    /* A claim has marked its calls already, so the database can work while they are sent. */
    if (journal->worker && journal->store->is_shared && journal->owner == getpid())
        sy_commit_start(journal);
    /* Calls that go on now will soon have more to save, so the next batch waits one turn. */
    const bool postpones = !sy_list_is_empty(&journal->ready) && !journal->commit_is_overdue;
    advance(journal);
    journal->commit_is_overdue = postpones;
    if (!postpones && journal->owner == getpid())
        sy_commit_start(journal);
    if (!sy_list_is_empty(&journal->ready) ||
        (!journal->is_committing && (postpones || !sy_list_is_empty(&journal->outgoing))))
        sy_journal_wake(journal);
    steady_waker_expect(journal->waker, journal->is_woken || journal->is_committing ||
                                            !sy_list_is_empty(&journal->elsewhere) ||
                                            (journal->worker && journal->runs == 0));
    sy_journal_leave(journal, true);
}

static bool join_client(steady_journal *journal, steady_client *client, steady_error **error)
{
    struct sy_settings settings;
    sy_settings_resolve(&settings, client ? steady_client_options(client) : NULL, NULL);
    journal->lease_ms = settings.lease_us / SY_MILLISECOND;
    journal->client = client;
    journal->threads = client ? sy_threads_retain(client->loop->threads) : sy_threads_new(NULL);
    journal->waker = client ? sy_waker_new_locked(client, take_turn, journal) : NULL;
    journal->cancel = client ? steady_cancel_new(client) : NULL;
    if (!journal->threads || !sy_blob_set_text(&journal->queue, settings.queue) ||
        (client && !(journal->waker && journal->cancel &&
                     sy_service_init(&journal->service, steady_client_options(client)))))
        return sy_fail_no_memory(error);
    uint64_t random = 0;
    if (!sy_os_random(&random, sizeof random))
        return sy_fail_errno(error, STEADY_FAULT_LOCAL, errno, "cannot get random bytes");
    journal->last_token = (int64_t)(random >> 2U);
    return true;
}

/* Another driver's URL or libpq's keywords must not be printed, or become the name of a file. */
bool steady_journal_is_url(const char *location)
{
    return location && (strstr(location, "://") || strstr(location, "password=") ||
                        strstr(location, "dbname="));
}

static bool open_store(steady_journal *journal, const char *location, steady_error **error)
{
    journal->store = steady_journal_is_url(location)
                         ? sy_postgres_open(location, journal->flags, journal->client, error)
                         : sy_sqlite_open(location, journal->flags, journal->client, error);
    if (!journal->store || is_read_only(journal))
        return journal->store != NULL;
    if (!sy_committer_start(&journal->committer, journal->store, journal->waker, error))
        return false;
    journal->committer.patience_ms = PATIENCE_MS;
    return true;
}

static void free_journal(steady_journal *journal)
{
    if (journal->store)
        journal->store->close(journal->store, !journal->error);
    steady_waker_free(journal->waker);
    steady_cancel_free(journal->cancel);
    sy_service_free(&journal->service);
    sy_blob_release(journal->queue);
    sy_map_free(&journal->calls);
    steady_error_free(journal->error);
    pthread_mutex_destroy(&journal->reading);
    sy_threads_release(journal->threads);
    free(journal);
}

steady_journal *steady_journal_open(const char *location, steady_client *client, unsigned flags,
                                    steady_error **error)
{
    sy_error_reset(error);
    if (!location || !*location || (flags & ~(unsigned)KNOWN_FLAGS)) {
        sy_fail(error, STEADY_FAULT_INVALID,
                "a journal needs a path or a URL, and takes only STEADY_JOURNAL_ flags");
        return NULL;
    }
    steady_journal *journal = malloc(sizeof *journal);
    if (!journal) {
        sy_fail_no_memory(error);
        return NULL;
    }
    *journal = (steady_journal){.flags = flags,
                                .owner = getpid(),
                                .boot = sy_stamp_boot(),
                                .reading = PTHREAD_MUTEX_INITIALIZER};
    struct sy_link *lists[] = {&journal->open,    &journal->outgoing,  &journal->ready,
                               &journal->leased,  &journal->elsewhere, &journal->batch.changes,
                               &journal->absences};
    for (size_t i = 0; i < SY_COUNT(lists); i++)
        sy_list_init(lists[i]);
    if (join_client(journal, client, error) && open_store(journal, location, error))
        return journal;
    free_journal(journal);
    return NULL;
}

bool steady_journal_init(const char *location, steady_error **error)
{
    sy_error_reset(error);
    if (steady_journal_is_url(location))
        return sy_postgres_init(location, error);
    steady_journal *journal = steady_journal_open(location, NULL, STEADY_JOURNAL_CREATE, error);
    steady_journal_close(journal);
    return journal != NULL;
}

static void interrupt(struct sy_open_call *call)
{
    struct sy_record *record = &call->entry.record;
    call->is_claimed = false;
    if (call->run) {
        sy_run_abandon(call->run);
    } else if (call->was_cancelled && call->is_changed) {
        /* Freeing the client has cancelled it. It is unfinished, like the ones still running. */
        record->is_finished = record->is_acknowledged = false;
    } else {
        sy_open_call_give_back(call);
    }
    sy_open_call_make_ready(call);
}

static void close_and_unlock(steady_journal *journal)
{
    struct sy_threads *threads = sy_threads_retain(journal->threads);
    journal->should_close = false;
    journal->is_closing = true;
    journal->source = NULL;
    journal->committer.patience_ms = sy_min(journal->lease_ms, PATIENCE_MS);
    SY_LIST_EACH(link, &journal->open)
        interrupt(SY_OWNER(link, struct sy_open_call, in_open));
    if (journal->cancel)
        steady_cancel_trigger(journal->cancel);
    /* A completion may acknowledge, which takes another commit. */
    while (!sy_list_is_empty(&journal->open) || journal->is_committing) {
        sy_commit_wait(journal);
        sy_commit_all(journal, NULL);
        advance(journal);
    }
    if (!is_read_only(journal))
        sy_committer_stop(&journal->committer);
    free_journal(journal);
    sy_threads_unlock(threads);
    sy_threads_release(threads);
}

void steady_journal_close(steady_journal *journal)
{
    if (!journal || journal->is_closing)
        return;
    /* Neither database may be used across a fork. */
    if (journal->owner != getpid()) {
        journal->is_closing = true;
        if (journal->store->methods->disown)
            journal->store->methods->disown(journal->store);
        return;
    }
    sy_threads_lock(journal->threads);
    journal->should_close = sy_journal_own_depth(journal) > 0 || journal->worker;
    if (journal->should_close) {
        sy_journal_wake(journal);
        sy_threads_unlock(journal->threads);
        return;
    }
    /* The thread that drives the client may be in a completion. */
    while (!sy_list_is_empty(&journal->absences)) {
        const size_t holds = sy_threads_let_go(journal->threads);
        (void)poll(NULL, 0, 1);
        sy_threads_take_back(journal->threads, holds);
    }
    close_and_unlock(journal);
}

const char *steady_journal_name(const steady_journal *journal)
{
    return journal ? journal->store->name : "";
}

const steady_error *steady_journal_error(const steady_journal *journal)
{
    if (!journal)
        return NULL;
    sy_threads_lock(journal->threads);
    const steady_error *error = journal->error;
    sy_threads_unlock(journal->threads);
    return error;
}

size_t steady_journal_pending(const steady_journal *journal)
{
    if (!journal)
        return 0;
    sy_threads_lock(journal->threads);
    const size_t pending = journal->pending + journal->resumption.is_active;
    sy_threads_unlock(journal->threads);
    return pending;
}

bool steady_journal_flush(steady_journal *journal, steady_error **error)
{
    return sy_journal_enter(journal, SY_TO_READ, error) &&
           sy_journal_leave(journal, sy_commit_all(journal, error));
}
