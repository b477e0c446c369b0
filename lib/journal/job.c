/* The calls in memory: finding them, committing them in groups, and completing them. */
#include "state.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(offsetof(struct sy_job, entry.record.id) == 0, "a job compares as its id");

static int compare_ids(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void free_job(struct sy_job *job)
{
    sy_entry_clear(&job->entry);
    sqlite3_free(job->recipe);
    free(job);
}

static bool load(struct sy_job *job, const char *id, steady_error **error)
{
    struct sy_record *record = &job->entry.record;
    if (job->journal->last_number > 0 &&
        !sy_store_load(&job->journal->store, id, &job->entry, error))
        return false;
    if (record->number == 0)
        *record = (struct sy_record){.id = strdup(id), .outcome = STEADY_FAILED};
    return (record->id && tsearch(job, &job->journal->jobs, compare_ids)) ||
           sy_journal_no_memory(error);
}

struct sy_job *sy_job_acquire(steady_journal *journal, const char *id, steady_error **error)
{
    struct sy_job *const *found = tfind(&id, &journal->jobs, compare_ids);
    if (found)
        return *found;
    struct sy_job *job = calloc(1, sizeof *job);
    if (!job) {
        sy_journal_no_memory(error);
        return NULL;
    }
    job->journal = journal;
    STAILQ_INIT(&job->waiters);
    if (load(job, id, error))
        return job;
    free_job(job);
    return NULL;
}

static bool is_on_disk(const struct sy_job *job)
{
    return !job->is_dirty && !job->is_being_written;
}

void sy_job_release(struct sy_job *job)
{
    if (!job || !is_on_disk(job) || job->is_ready || job->trip || !STAILQ_EMPTY(&job->waiters))
        return;
    tdelete(job, &job->journal->jobs, compare_ids);
    free_job(job);
}

static void make_ready(struct sy_job *job)
{
    if (job->is_ready || !is_on_disk(job))
        return;
    job->is_ready = true;
    STAILQ_INSERT_TAIL(&job->journal->ready, job, ready_link);
    job->journal->ready_count++;
}

void sy_job_touch(struct sy_job *job)
{
    steady_journal *journal = job->journal;
    if (job->is_dirty)
        return;
    job->is_dirty = true;
    STAILQ_INSERT_TAIL(&journal->dirty, job, dirty_link);
    /* A commit that is under way wakes the journal when it ends. */
    if (STAILQ_EMPTY(&journal->being_written))
        sy_journal_wake(journal);
}

void sy_job_add_run(struct sy_job *job, json_t *report, char *text)
{
    steady_entry *entry = &job->entry;
    json_decref(entry->report);
    entry->report = report;
    free(entry->run.report);
    entry->run.report = report ? steady_json_dump(report, NULL) : text;
    if (!entry->run.report)
        sy_journal_break(job->journal, NULL);
    entry->record.runs++;
    entry->record.updated_ms = sy_stamp_wall_ms();
    entry->record.is_finished = true;
    entry->record.is_acknowledged = job->journal->flags & STEADY_JOURNAL_AUTO_ACKNOWLEDGE;
    job->is_run_dirty = true;
    sy_job_touch(job);
}

void sy_job_wait(struct sy_job *job, struct sy_waiter *waiter)
{
    steady_journal *journal = job->journal;
    struct sy_record *record = &job->entry.record;
    STAILQ_INSERT_TAIL(&job->waiters, waiter, link);
    journal->pending++;
    journal->resumption.pending += waiter->is_resumed;
    if ((journal->flags & STEADY_JOURNAL_AUTO_ACKNOWLEDGE) && record->is_finished &&
        !record->is_acknowledged) {
        record->is_acknowledged = true;
        sy_job_touch(job);
    }
    make_ready(job);
    if (job->is_ready)
        sy_journal_wake(journal);
}

/* The change borrows the job's text, none of which is replaced before the commit has ended. */
static void stage(struct sy_job *job)
{
    job->change = (struct sy_change){
        .record = job->entry.record,
        .recipe = job->is_recipe_dirty ? job->recipe : NULL,
        .recipe_length = job->recipe_length,
        .run = job->is_run_dirty ? &job->entry.run : NULL,
    };
    job->is_dirty = job->is_recipe_dirty = job->is_run_dirty = false;
    job->is_being_written = true;
}

static void end_commit(steady_journal *journal)
{
    while (!STAILQ_EMPTY(&journal->being_written)) {
        struct sy_job *job = STAILQ_FIRST(&journal->being_written);
        STAILQ_REMOVE_HEAD(&journal->being_written, written_link);
        job->is_being_written = false;
        /* The disk may still have it as unfinished, and then a resume will send it. */
        if (journal->error && job->has_new_result && !job->entry.record.is_final)
            job->entry.record.is_finished = false;
        if (job->trip || !STAILQ_EMPTY(&job->waiters))
            make_ready(job);
        else
            sy_job_release(job);
    }
}

static void start_commit(steady_journal *journal)
{
    struct sy_change *changes = NULL;
    for (struct sy_change **end = &changes; !STAILQ_EMPTY(&journal->dirty); end = &(*end)->next) {
        struct sy_job *job = STAILQ_FIRST(&journal->dirty);
        STAILQ_REMOVE_HEAD(&journal->dirty, dirty_link);
        STAILQ_INSERT_TAIL(&journal->being_written, job, written_link);
        stage(job);
        *end = &job->change;
    }
    /* After a failed sync, what reached the disk is anyone's guess, so nothing builds on it. */
    if (journal->error)
        end_commit(journal);
    else if (changes)
        sy_writer_give(&journal->writer, changes);
}

void sy_jobs_commit(steady_journal *journal, bool wait)
{
    do {
        steady_error *error = NULL;
        if (!STAILQ_EMPTY(&journal->being_written) &&
            !sy_writer_is_done(&journal->writer, wait, &error))
            return;
        if (error)
            sy_journal_break(journal, error);
        end_commit(journal);
        start_commit(journal);
    } while (wait && !STAILQ_EMPTY(&journal->being_written));
}

/* The job leaves first, so that a completion that uses its id starts afresh from the disk. */
static void complete(struct sy_job *job)
{
    steady_journal *journal = job->journal;
    tdelete(job, &journal->jobs, compare_ids);
    while (!STAILQ_EMPTY(&job->waiters)) {
        struct sy_waiter *waiter = STAILQ_FIRST(&job->waiters);
        STAILQ_REMOVE_HEAD(&job->waiters, link);
        journal->pending--;
        journal->resumption.pending -= waiter->is_resumed;
        if (waiter->done)
            waiter->done(&job->entry, waiter->user);
        free(waiter);
    }
    free_job(job);
}

void sy_jobs_advance(steady_journal *journal)
{
    /* Jobs that completions make ready wait for the next turn, or the network would starve. */
    for (size_t left = journal->ready_count;
         left > 0 && !STAILQ_EMPTY(&journal->ready) && !journal->should_close; left--) {
        struct sy_job *job = STAILQ_FIRST(&journal->ready);
        STAILQ_REMOVE_HEAD(&journal->ready, ready_link);
        journal->ready_count--;
        job->is_ready = false;
        if (!is_on_disk(job))
            continue;
        if (job->trip)
            sy_trip_proceed(job->trip);
        else
            complete(job);
    }
}
