/* An open journal, and the calls that it has in memory. All of it belongs to the client's thread.
 *
 * A call is in memory, as a job, for as long as it runs, is waited for, or differs from the disk.
 * So an id that has no job can be looked up on disk.
 *
 *     submit -> hold -> commit -> send -> result -> commit -> completions
 *
 * Whatever changes a job's record makes it dirty. Each commit takes all the dirty jobs, which are
 * then ready: their held attempt is released, or their completions run. */
#ifndef SY_JOURNAL_STATE_H
#define SY_JOURNAL_STATE_H

#include "fail.h"
#include "recipe.h"
#include "writer.h"

#include <steady/steady.h>
#include <sys/queue.h>
#include <sys/types.h>

/* Whom to tell about a call. */
struct sy_waiter {
    STAILQ_ENTRY(sy_waiter) link;
    steady_entry_fn *done;
    void *user;
    bool is_resumed;
};

STAILQ_HEAD(sy_waiter_queue, sy_waiter);

struct sy_job {
    steady_entry entry; /* first, so that a job compares as its id */
    steady_journal *journal;
    struct sy_waiter_queue waiters;
    struct sy_trip *trip; /* while the client has the call */
    bool has_new_result;  /* which the waiters are yet to be given */
    bool was_cancelled;

    char *recipe; /* from sqlite3_malloc */
    size_t recipe_length;
    bool is_recipe_dirty;
    bool is_run_dirty;
    bool is_dirty;
    bool is_being_written;
    bool is_ready;
    STAILQ_ENTRY(sy_job) dirty_link;
    STAILQ_ENTRY(sy_job) written_link;
    STAILQ_ENTRY(sy_job) ready_link;
    struct sy_change change;
};

STAILQ_HEAD(sy_job_queue, sy_job);

struct sy_resumption {
    bool is_active;
    int64_t cursor; /* the number of the call last taken up */
    int64_t last_number;
    size_t pending;
    steady_prepare_fn *prepare;
    steady_entry_fn *done;
    void *user;
};

struct steady_journal {
    unsigned flags;
    pid_t owner;
    int64_t boot;
    struct sy_store store;
    struct sy_writer writer;
    steady_error *error;

    /* NULL or zero without a client. */
    steady_client *client;
    steady_waker *waker;
    steady_cancel *cancel;
    struct sy_secrets secrets;
    int64_t key_scope;

    void *jobs; /* a tsearch tree */
    struct sy_job_queue dirty;
    struct sy_job_queue being_written;
    struct sy_job_queue ready;
    size_t ready_count;
    size_t pending;
    int64_t last_number;
    struct sy_resumption resumption;

    bool is_woken;
    unsigned callback_depth;
    bool should_close;
    bool is_closing;
};

/* journal.c */

enum sy_access {
    SY_TO_READ,
    SY_TO_WRITE,
    SY_TO_CHECK,
    SY_TO_SEND
};

/* What each public function does first: clears the error, and says if this use is not possible. */
bool sy_journal_enter(const steady_journal *journal, enum sy_access access, steady_error **error);

/* Around the application's callbacks. After leaving, the journal may be gone, which gives false. */
void sy_journal_call_out(steady_journal *journal);
bool sy_journal_come_back(steady_journal *journal);

/* Stops all writing, and so all sending. Takes the error. */
void sy_journal_break(steady_journal *journal, steady_error *error);

/* Has the client run the journal's part soon. */
void sy_journal_wake(steady_journal *journal);

/* job.c */

/* The job for an id: the one in memory, or else one from the disk, or else a new one whose number
 * is 0. Release it before any callback runs. NULL on failure. */
struct sy_job *sy_job_acquire(steady_journal *journal, const char *id, steady_error **error);

/* Frees the job, unless it has something left to do. */
void sy_job_release(struct sy_job *job);

/* Has the record written with the next commit, after which the job is ready. */
void sy_job_touch(struct sy_job *job);

/* Makes the entry's run its latest. Takes its report: an object, or else the text of the result's
 * own. Without either, or memory, the journal breaks. */
void sy_job_add_run(struct sy_job *job, json_t *report, char *text);

/* Takes the waiter, which is told once the job has nothing left to do. */
void sy_job_wait(struct sy_job *job, struct sy_waiter *waiter);

/* Takes in a commit that has ended, and starts the next. With wait, until all is on disk. */
void sy_jobs_commit(steady_journal *journal, bool wait);

/* Lets the jobs that are ready go on. It stops early if a callback closes the journal. */
void sy_jobs_advance(steady_journal *journal);

/* trip.c */

/* Gives the client the call, and takes what it needs from the recipe. False if nothing changed. */
bool sy_trip_start(struct sy_job *job, const steady_request *request, struct sy_recipe *recipe,
                   steady_error **error);

/* The job's record is on disk, or never will be: decides on the attempt that is held, if any. */
void sy_trip_proceed(struct sy_trip *trip);

/* Leaves the call unfinished, and to end without the journal. */
void sy_trip_abandon(struct sy_trip *trip);

/* submit.c */

/* Which calls that have finished are sent again. */
enum sy_resend {
    SY_RESEND_NONE,
    SY_RESEND_DEAD_LETTERS,
    SY_RESEND_ALL_BUT_SUCCEEDED
};

steady_plan sy_job_plan(const struct sy_job *job, enum sy_resend resend);

/* Compares the request with the job's, and sends it if that is the plan. */
bool sy_job_send(struct sy_job *job, const steady_request *request, struct sy_recipe *recipe,
                 enum sy_resend resend, steady_error **error);

/* NULL without memory. */
struct sy_waiter *sy_waiter_new(steady_entry_fn *done, void *user, steady_error **error);

/* The job for an id that the journal has. NULL if it has none, or on failure. */
struct sy_job *sy_job_acquire_known(steady_journal *journal, const char *id, steady_error **error);

/* Says that the journal has no such id. */
bool sy_journal_lacks(const steady_journal *journal, const char *id, steady_error **error);

/* resume.c */

/* Takes up more of the calls that a resume has left, if there is room. */
void sy_resume_continue(steady_journal *journal);

#endif
