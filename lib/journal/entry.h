/* What the application is told about one call. */
#ifndef SY_JOURNAL_ENTRY_H
#define SY_JOURNAL_ENTRY_H

#include "journal/record.h"

#include <jansson.h>

struct steady_entry {
    struct sy_record record;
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
