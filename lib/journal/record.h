/* What a store keeps about one call, and the decisions that need nothing else. */
#ifndef SY_JOURNAL_RECORD_H
#define SY_JOURNAL_RECORD_H

#include "base/buffer.h"
#include "journal/blob.h"
#include "journal/stamp.h"

#include <steady/journal.h>

/* Any of these but the first two may be NULL. */
enum sy_record_blob {
    SY_BLOB_ID,
    SY_BLOB_QUEUE,
    SY_BLOB_KEY,
    SY_BLOB_ENDPOINT,    /* the base URL that it was last sent to */
    SY_BLOB_FINGERPRINT, /* NULL for a row from SQL, and for some calls of format 1 */
    SY_BLOB_REQUEST,     /* see stored_request.h */
    SY_BLOB_REPORT,      /* of the latest result */
    SY_BLOB_BODY,        /* of the latest reply */
    SY_BLOB_COUNT
};

/* The senders that the schema gives a call. */
enum {
    SY_SUBMITTED_IN_SQL = -1, /* until a run may have sent it */
    SY_CANCELLED_IN_SQL = -2
};

/* A token is a number that no other write of any process has. */
struct sy_record {
    int64_t number;   /* in order of arrival, from 1; 0 until it is stored */
    int64_t revision; /* the token of the last write */
    int64_t sender;   /* the token of the last run that may have sent it, or of a resolution */
    steady_outcome outcome; /* unknown from just before a write is sent */
    bool is_finished;
    bool is_final;
    bool is_acknowledged;
    bool is_leased;    /* some process has taken it, and is alive */
    bool was_resolved; /* a person has said that no send under its key was applied */
    bool key_is_generated;
    int status;
    int64_t key_scope;  /* see sy_service_key_scope */
    int64_t runs;       /* how many results it has had */
    int64_t attempts;   /* in all of them */
    int64_t rounds;     /* how often in a row a worker has put it off */
    int64_t retried_ms; /* for how long in all */
    int64_t due_in_ms;  /* from the moment of reading or writing */
    int64_t created_ms;
    int64_t updated_ms;
    struct sy_stamp first_sent; /* the first send that may have been applied */
    struct sy_blob *blobs[SY_BLOB_COUNT];
};

/* The same fields as an array, for a store to loop over. */
enum sy_record_number {
    SY_FIELD_IS_FINISHED,
    SY_FIELD_IS_FINAL,
    SY_FIELD_IS_ACKNOWLEDGED,
    SY_FIELD_IS_LEASED,
    SY_FIELD_WAS_RESOLVED,
    SY_FIELD_KEY_IS_GENERATED,
    SY_FLAG_COUNT,
    SY_FIELD_NUMBER = SY_FLAG_COUNT,
    SY_FIELD_REVISION,
    SY_FIELD_SENDER,
    SY_FIELD_OUTCOME,
    SY_FIELD_STATUS,
    SY_FIELD_KEY_SCOPE,
    SY_FIELD_RUNS,
    SY_FIELD_ATTEMPTS,
    SY_FIELD_ROUNDS,
    SY_FIELD_RETRIED_MS,
    SY_FIELD_DUE_MS,
    SY_FIELD_CREATED_MS,
    SY_FIELD_UPDATED_MS,
    SY_FIELD_SENT_MS,
    SY_FIELD_SENT_UPTIME_MS,
    SY_FIELD_SENT_BOOT,
    SY_NUMBER_COUNT
};

void sy_record_get_numbers(const struct sy_record *record, int64_t numbers[SY_NUMBER_COUNT]);
void sy_record_set_numbers(struct sy_record *record, const int64_t numbers[SY_NUMBER_COUNT]);

static inline const char *sy_record_text(const struct sy_record *record, enum sy_record_blob which)
{
    return sy_blob_text(record->blobs[which]);
}

struct sy_record sy_record_copy(const struct sy_record *record);
void sy_record_clear(struct sy_record *record);

/* Gives what the record holds, and leaves it empty. */
struct sy_record sy_record_take(struct sy_record *record);

/* Which calls that have finished are sent again. */
enum sy_resend {
    SY_RESEND_NONE,
    SY_RESEND_DEAD_LETTERS,
    SY_RESEND_ALL_BUT_SUCCEEDED
};

steady_plan sy_record_plan(const struct sy_record *record, enum sy_resend resend);

/* Whether our record replaces the one that another process wrote in the meantime. sender is the
 * token under which we took the call, or 0. */
bool sy_record_prevails(const struct sy_record *ours, int64_t sender,
                        const struct sy_record *theirs);

#endif
