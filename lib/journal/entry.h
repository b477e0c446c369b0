/* What is known about one call. */
#ifndef SY_JOURNAL_ENTRY_H
#define SY_JOURNAL_ENTRY_H

#include "stamp.h"

#include <jansson.h>
#include <steady/journal.h>
#include <uuid.h>

/* A row of the table of calls: all that decides whether a call is sent. */
struct sy_record {
    char *id;
    int64_t number; /* in order of arrival, from 1; 0 until it is accepted */
    uuid_t fingerprint;
    char *key;
    bool key_is_generated;
    int64_t key_scope; /* see sy_key_scope */
    struct sy_stamp first_sent;
    steady_outcome outcome; /* unknown from just before a write is sent */
    bool is_finished;
    bool is_final;
    bool is_acknowledged;
    int status;
    int64_t runs; /* how many results it has had */
    int64_t created_ms;
    int64_t updated_ms;
};

/* One result, as it is stored. Both parts may be NULL. */
struct sy_run {
    char *report;
    char *body;
    size_t body_length;
};

struct steady_entry {
    struct sy_record record;
    struct sy_run run;     /* the latest */
    steady_result *result; /* of a call that this process has just made */
    json_t *report;        /* that result's, only if the journal had to amend it */
    steady_error *trouble; /* why the journal did not make the call */
};

/* Frees what the entry holds. */
void sy_entry_clear(steady_entry *entry);

/* A report that agrees with the record, for a result without attempts. NULL without memory. */
json_t *sy_entry_bare_report(const struct sy_record *record, steady_stop stop, const char *message);

/* Brings a report of one run in line with what the record knows from all of them. Takes the
 * report, which may be NULL, and returns it; NULL without memory. */
json_t *sy_entry_amend_report(const struct sy_record *record, json_t *report);

#endif
