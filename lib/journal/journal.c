/* A journal's life, and its turn in the client's loop. */
#include "state.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KNOWN_FLAGS = STEADY_JOURNAL_CREATE | STEADY_JOURNAL_READ_ONLY | STEADY_JOURNAL_RESEND |
                  STEADY_JOURNAL_AUTO_ACKNOWLEDGE
};

static bool is_read_only(const steady_journal *journal)
{
    return journal->flags & STEADY_JOURNAL_READ_ONLY;
}

bool sy_journal_enter(const steady_journal *journal, enum sy_access access, steady_error **error)
{
    sy_journal_clear(error);
    if (!journal)
        return sy_journal_fail(error, STEADY_FAULT_INVALID, "the journal is NULL");
    const char *obstacle = NULL;
    if (journal->owner != getpid())
        obstacle = "belongs to the process that opened it";
    else if ((access == SY_TO_WRITE || access == SY_TO_SEND) && is_read_only(journal))
        obstacle = "was opened read-only";
    else if (access >= SY_TO_CHECK && !journal->client)
        obstacle = "was opened without a client";
    else if (access >= SY_TO_CHECK && journal->is_closing)
        obstacle = "is being closed";
    return !obstacle || sy_journal_fail(error, STEADY_FAULT_INVALID, "the journal %s %s",
                                        journal->store.file.name, obstacle);
}

void sy_journal_break(steady_journal *journal, steady_error *error)
{
    if (!error)
        sy_journal_no_memory(&error);
    if (journal->error)
        steady_error_free(error);
    else
        journal->error = error;
}

void sy_journal_wake(steady_journal *journal)
{
    if (!journal->waker || journal->is_woken || journal->is_closing)
        return;
    journal->is_woken = true;
    steady_waker_expect(journal->waker, true);
    steady_waker_wake(journal->waker);
}

void sy_journal_call_out(steady_journal *journal)
{
    journal->callback_depth++;
}

bool sy_journal_come_back(steady_journal *journal)
{
    if (--journal->callback_depth > 0 || !journal->should_close)
        return true;
    steady_journal_close(journal);
    return false;
}

static void take_turn(void *user)
{
    steady_journal *journal = user;
    if (journal->owner != getpid()) {
        steady_waker_expect(journal->waker, false);
        return;
    }
    journal->is_woken = false;
    sy_journal_call_out(journal);
    sy_jobs_commit(journal, false);
    sy_jobs_advance(journal);
    sy_resume_continue(journal);
    if (journal->ready_count > 0)
        sy_journal_wake(journal);
    steady_waker_expect(journal->waker,
                        journal->is_woken || !STAILQ_EMPTY(&journal->being_written));
    sy_journal_come_back(journal);
}

static bool join_client(steady_journal *journal, steady_client *client, steady_error **error)
{
    if (!client)
        return true;
    journal->client = client;
    journal->key_scope = sy_key_scope(steady_client_options(client), NULL);
    sy_secrets_add_options(&journal->secrets, steady_client_options(client));
    journal->waker = steady_waker_new(client, take_turn, journal);
    journal->cancel = steady_cancel_new(client);
    return (journal->waker && journal->cancel && !journal->secrets.has_failed) ||
           sy_journal_no_memory(error);
}

static void free_journal(steady_journal *journal)
{
    steady_waker_free(journal->waker);
    steady_cancel_free(journal->cancel);
    sy_secrets_clear(&journal->secrets);
    steady_error_free(journal->error);
    free(journal);
}

static bool open_store(steady_journal *journal, const char *path, steady_error **error)
{
    if (!sy_store_open(&journal->store, path, journal->flags, error))
        return false;
    journal->last_number = journal->store.last_number;
    if (is_read_only(journal) ||
        sy_writer_start(&journal->writer, &journal->store, journal->waker, error))
        return true;
    sy_store_close(&journal->store, true);
    return false;
}

steady_journal *steady_journal_open(const char *path, steady_client *client, unsigned flags,
                                    steady_error **error)
{
    sy_journal_clear(error);
    if (!path || !*path || (flags & ~(unsigned)KNOWN_FLAGS)) {
        sy_journal_fail(error, STEADY_FAULT_INVALID,
                        "a journal needs a path, and takes only STEADY_JOURNAL_ flags");
        return NULL;
    }
    steady_journal *journal = malloc(sizeof *journal);
    if (!journal) {
        sy_journal_no_memory(error);
        return NULL;
    }
    *journal = (steady_journal){.flags = flags, .owner = getpid(), .boot = sy_stamp_boot()};
    STAILQ_INIT(&journal->dirty);
    STAILQ_INIT(&journal->being_written);
    STAILQ_INIT(&journal->ready);
    if (join_client(journal, client, error) && open_store(journal, path, error))
        return journal;
    free_journal(journal);
    return NULL;
}

/* Freeing the client cancels its calls. Those are unfinished too, like the ones still running. */
static void interrupt(const void *node, VISIT order, void *unused)
{
    (void)unused;
    struct sy_job *job = *(struct sy_job *const *)node;
    if (order != postorder && order != leaf)
        return;
    if (job->trip) {
        sy_trip_abandon(job->trip);
    } else if (job->was_cancelled && job->is_dirty) {
        job->entry.record.is_finished = false;
        job->entry.record.is_acknowledged = false;
    }
}

void steady_journal_close(steady_journal *journal)
{
    if (!journal || journal->is_closing)
        return;
    /* SQLite must not be used across a fork, so a child gives up nothing but its hold on the lock.
     */
    if (journal->owner != getpid()) {
        journal->is_closing = true;
        if (journal->store.file.lock_fd >= 0)
            close(journal->store.file.lock_fd);
        return;
    }
    journal->should_close = true;
    if (journal->callback_depth > 0)
        return;
    journal->should_close = false;
    journal->is_closing = true;
    journal->resumption.is_active = false;
    twalk_r(journal->jobs, interrupt, NULL);
    if (journal->cancel)
        steady_cancel_trigger(journal->cancel);
    /* A completion may acknowledge, which takes another commit. */
    while (journal->jobs) {
        sy_jobs_commit(journal, true);
        sy_jobs_advance(journal);
    }
    if (!is_read_only(journal))
        sy_writer_stop(&journal->writer);
    sy_store_close(&journal->store, !journal->error);
    free_journal(journal);
}

const steady_error *steady_journal_error(const steady_journal *journal)
{
    return journal ? journal->error : NULL;
}

size_t steady_journal_pending(const steady_journal *journal)
{
    return journal ? journal->pending + journal->resumption.is_active : 0;
}

bool steady_journal_flush(steady_journal *journal, steady_error **error)
{
    if (!sy_journal_enter(journal, SY_TO_READ, error))
        return false;
    sy_jobs_commit(journal, true);
    return !journal->error || sy_journal_fail(error, steady_error_fault(journal->error), "%s",
                                              steady_error_message(journal->error));
}
