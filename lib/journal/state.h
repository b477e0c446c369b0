/* An open journal, and the calls that it has in memory. The client's lock guards all of it.
 *
 * A call is open for as long as it runs, is waited for, or differs from the store.
 *
 *     submission -> take -> run -> hold -> mark -> commit -> send -> result -> commit ->
 * completions
 *
 * Each commit takes all the calls that have changed. They are then ready to go on: their submission
 * starts a run, their held attempt is released, or their completions are called. */
#ifndef SY_JOURNAL_STATE_H
#define SY_JOURNAL_STATE_H

#include "base/error.h"
#include "base/map.h"
#include "journal/committer.h"
#include "journal/entry.h"
#include "journal/stored_request.h"
#include "transport/threads.h"

#include <steady/steady.h>
#include <sys/types.h>

/* Whom to tell about a call. */
struct sy_listener {
    struct sy_link link;
    steady_entry_fn *done;
    void *user;
    size_t *count; /* of someone's calls that have not completed; may be NULL */
};

/* A wish to send a call. It lasts until the call has a result, or turns out to need none. */
struct sy_submission {
    enum sy_resend resend;
    steady_request *request; /* NULL until a stored one is rebuilt */
    struct sy_description description;
    bool has_waited; /* for another process's lease */
    int64_t wait_ends_us;
    bool is_rebuilt;
    bool needs_shared_headers; /* a person may forget them, but a program drops one on purpose */
    steady_prepare_fn *prepare;
    void *user;
};

struct sy_open_call {
    struct sy_map_node node; /* by id */
    steady_journal *journal;
    steady_entry entry;
    struct sy_link listeners;
    struct sy_submission *submission;
    struct sy_run *run;  /* while the client has the call */
    unsigned pins;       /* frames that use it across a callback or a commit */
    bool is_loaded;      /* the record is the store's, and not a guess that the id is new */
    bool was_read_whole; /* so a request that it lacks was pruned */
    bool has_new_result; /* which the listeners are yet to be given */
    bool was_cancelled;
    bool is_other_request; /* than the store has under this id */
    bool is_claimed;       /* by a worker */
    bool is_after_resume;  /* submitted since a resume began */

    /* While this process has taken it. */
    int64_t sender;
    int64_t lease_ends_ms;
    bool is_fenced; /* another process has taken or resolved it since */
    struct {
        steady_outcome outcome;
        struct sy_stamp first_sent;
        int64_t sender;
    } earlier; /* what stays true if nothing is sent */

    /* What the store does not have yet. */
    bool is_changed;
    bool request_is_changed;
    bool result_is_changed;
    struct sy_change change; /* listed while it is being committed */

    struct sy_link in_open;
    struct sy_link in_outgoing;
    uint64_t place; /* there; 0 for a write that is tried again */
    struct sy_link in_ready;
    struct sy_link in_timed;
};

/* What brings stored calls in: a resume, or a worker. */
struct sy_call_source {
    /* May fill the next batch's query or claim. Returns the uptime at which to ask again. */
    int64_t (*ask)(steady_journal *journal, struct sy_batch *batch);
    /* Takes what that batch found. */
    void (*receive)(steady_journal *journal, struct sy_batch *batch);
    /* For a claimed call: may refuse its rebuilt request, and has the last word on its record. The
     * result is NULL if the entry's trouble kept it from starting. */
    bool (*admit)(struct sy_open_call *call, steady_error **error);
    void (*conclude)(struct sy_open_call *call, const steady_result *result);
};

struct sy_resumption {
    bool is_active;
    int64_t after;  /* the number of the call last taken up */
    int64_t before; /* of the first call that was submitted since it began */
    size_t pending;
    steady_prepare_fn *prepare;
    steady_entry_fn *done;
    void *user;
};

struct steady_journal {
    unsigned flags;
    pid_t owner;
    struct sy_threads *threads; /* the client's, if it has one */
    int64_t boot;
    int64_t last_token;
    struct sy_store *store;
    pthread_mutex_t reading; /* of the store, which a worker's metrics do on any thread */
    struct sy_committer committer;
    steady_error *error;
    struct sy_blob *queue;
    int64_t lease_ms;

    /* NULL or zero without a client. */
    steady_client *client;
    steady_waker *waker;
    steady_cancel *cancel;
    struct sy_service service;

    struct sy_map calls;
    struct sy_link open;
    struct sy_link outgoing; /* to be written or read by the next batch */
    struct sy_link ready;
    struct sy_link leased;    /* by us, where leases run out; the oldest lease first */
    struct sy_link elsewhere; /* leased by others, and looked at now and then */
    int64_t next_look_ms;
    size_t pending;
    size_t runs;
    size_t unstarted_runs;

    struct sy_batch batch;
    bool is_committing;
    bool commit_is_overdue;
    uint64_t last_place;   /* that a call took in outgoing */
    uint64_t oldest_place; /* in the batch */
    int64_t batch_started_ms;

    const struct sy_call_source *source;
    struct sy_resumption resumption;
    struct steady_worker *worker;

    bool is_woken;
    unsigned depth; /* of public functions and turns on the stack of the lock's holder */
    struct sy_link absences;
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

/* Around each public function. Entering locks, clears the error, and fails if this use is not
 * possible. Leaving passes on its argument, and carries out a close that a callback asked for. */
bool sy_journal_enter(steady_journal *journal, enum sy_access access, steady_error **error);
bool sy_journal_leave(steady_journal *journal, bool result);

/* lock.c */

/* A thread that is inside the journal, and may have let go of the lock. */
struct sy_absence {
    struct sy_link link;
    pthread_t thread;
    unsigned depth;
    size_t holds;
};

/* Around whatever lets go of the lock. The journal is not freed in between. */
void sy_journal_step_out(steady_journal *journal, struct sy_absence *absence);
void sy_journal_step_in(steady_journal *journal, struct sy_absence *absence);

/* How often this thread has entered. */
unsigned sy_journal_own_depth(steady_journal *journal);

/* Steps out, and lets go of the lock where that is allowed. */
void sy_journal_let_go(steady_journal *journal, struct sy_absence *absence);
void sy_journal_take_back(steady_journal *journal, struct sy_absence *absence);

/* Around a store's reading methods. Other threads go on while a database is asked. */
void sy_journal_begin_reading(steady_journal *journal, struct sy_absence *absence);
void sy_journal_end_reading(steady_journal *journal, struct sy_absence *absence);

/* open_call.c */

/* Stops all writing, and so all sending. Takes the error; NULL means a lack of memory. */
void sy_journal_break(steady_journal *journal, steady_error *error);

/* Has the client run the journal's turn soon. */
void sy_journal_wake(steady_journal *journal);

/* Reads from the store, and blocks. Free the list either way. */
bool sy_journal_select(steady_journal *journal, struct sy_query query, struct sy_buffer *found,
                       steady_error **error);

bool sy_check_id(const char *id, steady_error **error);

/* Says that the journal has no such id. */
bool sy_journal_lacks(const steady_journal *journal, const char *id, steady_error **error);

struct sy_open_call *sy_open_call_find(const steady_journal *journal, const char *id);

/* Opens a call that is not open, and takes the record. NULL without memory. */
struct sy_open_call *sy_open_call_new(steady_journal *journal, struct sy_record *record);

enum sy_lookup {
    SY_MAY_BE_NEW,
    SY_GUESS_NEW, /* rather than block on a shared store; the first commit finds out */
    SY_MUST_BE_KNOWN
};

/* The open call for an id, opened if need be. Release it before any callback. NULL on failure. */
struct sy_open_call *sy_open_call_acquire(steady_journal *journal, const char *id,
                                          enum sy_lookup lookup, steady_error **error);

/* Frees the call, which may be NULL, unless it has something left to do. */
void sy_open_call_release(struct sy_open_call *call);

/* Have the next batch write the record, or read it whole. The call is then ready. */
void sy_open_call_save(struct sy_open_call *call);
void sy_open_call_read(struct sy_open_call *call);

/* Whether no batch is writing or reading it, or is going to. */
bool sy_open_call_is_saved(const struct sy_open_call *call);

void sy_open_call_make_ready(struct sy_open_call *call);

/* Takes the listener, which is told once the call has nothing left to do. */
void sy_open_call_listen(struct sy_open_call *call, struct sy_listener *listener);

/* Finishes the record with a result. Takes its report, as an object or else as text. */
void sy_open_call_add_result(struct sy_open_call *call, json_t *report, char *text);

/* If this process has taken the call and not started it, leaves it as it was. */
void sy_open_call_give_back(struct sy_open_call *call);

/* Ends its submission, if it has one. */
void sy_open_call_drop_submission(struct sy_open_call *call);
void sy_submission_free(struct sy_submission *submission);

/* run.c */

/* Gives the client the submission's request. False if nothing changed. */
bool sy_run_start(struct sy_open_call *call, steady_error **error);

/* The record is saved, or never will be: decides on the attempt that is held, if any. */
void sy_run_proceed(struct sy_run *run);

/* Takes back a claim's mark if no attempt has begun. */
void sy_run_unmark_if_unstarted(struct sy_run *run);

/* Leaves the call unfinished, and to end without the journal. */
void sy_run_abandon(struct sy_run *run);

/* result.c */

/* Records how a run ended. objection, if not NULL, says better than the result why it stopped. */
void sy_record_result(struct sy_open_call *call, const steady_result *result,
                      const char *objection);

/* submission.c */

/* NULL without memory. */
struct sy_listener *sy_listener_new(steady_entry_fn *done, void *user, steady_error **error);

steady_plan sy_open_call_plan(const struct sy_open_call *call, enum sy_resend resend);

/* Fails if the call has another request. One that has no fingerprint matches any. */
bool sy_open_call_compare(struct sy_open_call *call, const struct sy_description *description,
                          steady_error **error);

/* Puts a request in the record, to be written with it. False without memory. */
bool sy_open_call_set_request(struct sy_open_call *call, const steady_request *request,
                              const struct sy_description *description);

/* Takes the next step for the call's submission. On failure the submission is over. */
bool sy_submission_proceed(struct sy_open_call *call, steady_error **error);

/* Asks for the stored call to be sent, as the template says, and listens to it. */
bool sy_open_call_resend(struct sy_open_call *call, struct sy_submission template,
                         steady_entry_fn *done, size_t *count, steady_error **error);

/* commit.c */

/* Takes in the batch, if it has ended. */
void sy_commit_end(steady_journal *journal);

/* Waits for it to end first, and keeps the lock meanwhile. */
void sy_commit_wait(steady_journal *journal);

/* Starts a batch, if none is under way and there is something to do. */
void sy_commit_start(steady_journal *journal);

/* Blocks until every change so far is saved. False if the journal is broken. */
bool sy_commit_all(steady_journal *journal, steady_error **error);

#endif
