/* libsteady-journal: calls that survive a crash. Link with `pkg-config libsteady-journal`.
 *
 * Any thread of the process that opened a journal may use it. Wherever a function
 * takes an error, it sets *error when it fails, if error is not NULL. */
#ifndef STEADY_JOURNAL_H
#define STEADY_JOURNAL_H

#include <steady/result.h>

STEADY_BEGIN_DECLS

typedef struct steady_entry steady_entry;
typedef struct steady_journal steady_journal;

/* The longest id, in bytes. */
#define STEADY_JOURNAL_ID_MAX 1024

/* How to open a journal; combine with |. */
enum {
    /* A missing file is a new, empty journal. */
    STEADY_JOURNAL_CREATE = 1,
    /* Only looks: takes no lock, and creates and changes nothing. */
    STEADY_JOURNAL_READ_ONLY = 2,
    /* Submitting a dead letter again sends it again: a failed call unless the server refused it for
     * good (401, 403, 407 and 429 never are), and an unknown one if that is safe. */
    STEADY_JOURNAL_RESEND = 4,
    /* Results count as acknowledged once recorded. For programs that submit all their work again
     * after a restart, and so never resume. */
    STEADY_JOURNAL_AUTO_ACKNOWLEDGE = 8
};

/* Opens a journal: a file's path, or a postgres:// URL. Its calls go through client, which may be
 * NULL if none is checked or sent. One process at a time can open a file with a client. NULL if it
 * is in use, damaged, newer or no journal; it is then left as it was. */
steady_journal *steady_journal_open(const char *location, steady_client *client, unsigned flags,
                                    steady_error **error);

/* Whether a journal's location is a database's URL, which may hold a password, and not a path. */
bool steady_journal_is_url(const char *location);

/* The journal's path, or its URL without the password and the parameters. */
const char *steady_journal_name(const steady_journal *journal);

/* Creates a journal, or brings it to the present format. It is safe to run again. A database needs
 * this, or the SQL of steady_journal_schema, before it can be opened. */
bool steady_journal_init(const char *location, steady_error **error);

/* The SQL that creates the journal's schema in PostgreSQL. Run it in one transaction. */
const char *steady_journal_schema(void);

/* Writes what is outstanding, completes every pending call and unlocks. Nothing more is sent: a
 * write in flight ends unknown, and a later resume takes up the unfinished calls. The client may be
 * freed before or after. Inside a callback, this takes effect once the callback has returned. */
void steady_journal_close(steady_journal *journal);

/* Why the journal can no longer be written, or NULL. From then on nothing new is sent: calls still
 * complete, truthfully, but their results are not recorded. */
const steady_error *steady_journal_error(const steady_journal *journal);

/* Blocks until all that was submitted or acknowledged so far is on disk. Sending never needs this;
 * use it before promising someone else that a call will be made. */
bool steady_journal_flush(steady_journal *journal, steady_error **error);

/* A journalled call's completion, after its result was recorded. The entry is lent until the
 * function returns. The function may use the journal, and close it. */
typedef void steady_entry_fn(const steady_entry *entry, void *user);

/* Makes a call at most once under the caller's id: UTF-8 text, such as an order number. A known id
 * gives the stored result, joins the running call, or takes up one that a crash interrupted. If it
 * returns true, done (which may be NULL) runs exactly once, later, while the client runs. False
 * means that this submission sends nothing: STEADY_FAULT_INVALID for a bad id or request, a
 * streamed body, or an id that is known with another request. PostgreSQL is not waited for, so
 * there the last comes as an unfinished, failed entry. It replaces the request's hold. */
bool steady_journal_submit(steady_journal *journal, const char *id, const steady_request *request,
                           steady_entry_fn *done, void *user, steady_error **error);

/* Submits a call and waits for its entry, which the caller frees and acknowledges. NULL if the
 * submission was refused, as for an id that is known with another request, or memory ran out. In
 * PostgreSQL, a call that a crash interrupted waits out the old "lease". If its deadline comes
 * first, the entry is unknown and unfinished. Not for use inside a callback. */
steady_entry *steady_journal_send(steady_journal *journal, const char *id,
                                  const steady_request *request, steady_error **error);

/* Leaves a call for a worker of its "queue" to send, at least delay_ms from now, and blocks until
 * it is stored. It needs no client. The same request again changes nothing. False for another
 * request under a known id, and for one that holds a secret. */
bool steady_journal_enqueue(steady_journal *journal, const char *id, const steady_request *request,
                            int64_t delay_ms, steady_error **error);

/* What submitting would do. */
typedef enum {
    STEADY_PLAN_SEND,   /* send it: it is new, unsent, or failed and due again */
    STEADY_PLAN_REPLAY, /* it is unknown: repeat it under its key, but only if that is safe */
    STEADY_PLAN_STORED  /* give the result that the journal has, or is about to have */
} steady_plan;

/* Checks a call as submitting would, steady_client_check included, and records and sends nothing.
 * plan may be NULL. */
bool steady_journal_check(steady_journal *journal, const char *id, const steady_request *request,
                          steady_plan *plan, steady_error **error);

/* How many submissions have not completed. Each holds memory, so bound this in a long run. */
size_t steady_journal_pending(const steady_journal *journal);

/* Says that the application has committed this id's result, so that no resume delivers it again.
 * It reaches the disk with the next commit. False if the id has no result. */
bool steady_journal_acknowledge(steady_journal *journal, const char *id, steady_error **error);

/* Completes a request that was rebuilt from the journal: adds the credentials that the client does
 * not have, callbacks, and a body that was not stored because it holds a credential. */
typedef void steady_prepare_fn(const char *id, steady_request *request, void *user);

/* After a restart: takes up every call of its "queue" that is due or unacknowledged, oldest first
 * and a bounded number at a time, while the client runs. done runs once for each. prepare may be
 * NULL. A call that still lacks a part is not sent; it completes with a message that names the
 * part. To send what was submitted in SQL, a client with a credential needs a base URL. */
bool steady_journal_resume(steady_journal *journal, steady_prepare_fn *prepare,
                           steady_entry_fn *done, void *user, steady_error **error);

/* Sends a stored call again: a failed one, even if refused for good, and an unknown one if that is
 * safe. False for an id that has succeeded, was cancelled in SQL or is not there. Otherwise as
 * steady_journal_resume. */
bool steady_journal_retry(steady_journal *journal, const char *id, steady_prepare_fn *prepare,
                          steady_entry_fn *done, void *user, steady_error **error);

/* Records what was found out about a call, and blocks until it is stored. STEADY_SUCCEEDED is
 * accepted in any state, and is never undone. STEADY_FAILED is for an unknown call that is not
 * being sent, which can then be sent again. The note may be NULL. */
bool steady_journal_resolve(steady_journal *journal, const char *id, steady_outcome outcome,
                            const char *note, steady_error **error);

/* Resolves a call as succeeded, with a body in place of the reply that never came. */
bool steady_journal_resolve_with_body(steady_journal *journal, const char *id, const char *note,
                                      const void *body, size_t length, steady_error **error);

/* Drops the request, reply and history of acknowledged calls that succeeded or were refused for
 * good at least age_ms ago. Their ids and outcomes stay, so none can be paid again. Blocks until it
 * is on disk. count may be NULL. */
bool steady_journal_prune(steady_journal *journal, int64_t age_ms, size_t *count,
                          steady_error **error);

/* Is shown an entry, lent until it returns. False ends the listing. */
typedef bool steady_visit_fn(const steady_entry *entry, void *user);

/* Shows every call that is on disk, oldest first. */
bool steady_journal_list(steady_journal *journal, steady_visit_fn *visit, void *user,
                         steady_error **error);

/* The call that is on disk under an id, for the caller to free. NULL if there is none, which is a
 * STEADY_FAULT_INVALID error, or if it cannot be read. */
steady_entry *steady_journal_find(steady_journal *journal, const char *id, steady_error **error);

/* All that is on disk about a call, as a new jansson object: its report's fields, and id, method,
 * url, finished, acknowledged, pruned, created_at, updated_at and earlier (older reports). It has
 * secret_fields and public_fields if the request was stored under those options. */
struct json_t *steady_journal_describe(steady_journal *journal, const char *id,
                                       steady_error **error);

/* An independent copy, to keep an entry past its callback. NULL without memory. */
steady_entry *steady_entry_copy(const steady_entry *entry);

/* Frees an entry from steady_journal_find, steady_journal_send or steady_entry_copy. */
void steady_entry_free(steady_entry *entry);

/* The caller's id. */
const char *steady_entry_id(const steady_entry *entry);

/* The queue that the call is in. */
const char *steady_entry_queue(const steady_entry *entry);

/* How long the call still had to wait for a worker when the entry was made, or 0. */
int64_t steady_entry_due_in_ms(const steady_entry *entry);

/* What is true of the server, over every run. An unfinished call is unknown if it may have been
 * applied, and otherwise failed. */
steady_outcome steady_entry_outcome(const steady_entry *entry);

/* Whether the call has ended; false while it is queued or in flight, or if a crash left it so. */
bool steady_entry_is_finished(const steady_entry *entry);

/* Whether the server has settled it: it succeeded, or was refused for good. */
bool steady_entry_is_final(const steady_entry *entry);

/* The status of the last complete reply, or 0. */
int steady_entry_status(const steady_entry *entry);

/* That reply's body, followed by a NUL; "" if there is none. length may be NULL. In a stored body,
 * the request's credentials are overwritten with asterisks. */
const char *steady_entry_body(const steady_entry *entry, size_t *length);

/* The key that the call was sent under, or NULL. */
const char *steady_entry_idempotency_key(const steady_entry *entry);

/* One line for a person, like steady_result_message; also for a call that the journal did not send.
 * Writes like snprintf and returns the whole length. */
size_t steady_entry_message(const steady_entry *entry, char *text, size_t size);

/* A new jansson object with the fields of steady_result_report. NULL without memory. */
struct json_t *steady_entry_report(const steady_entry *entry);

/* That object as one line of compact text, for the caller to free(). NULL without memory. */
char *steady_entry_report_text(const steady_entry *entry);

/* The result of the call that was just made, or NULL if the entry comes from the journal. */
const steady_result *steady_entry_result(const steady_entry *entry);

STEADY_END_DECLS

#endif
