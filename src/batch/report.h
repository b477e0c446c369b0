/* The line that is printed for a row. A failed allocation marks the text as failed. */
#ifndef BATCH_REPORT_H
#define BATCH_REPORT_H

#include "bytes.h"

#include <steady/journal.h>

/* Starts a line. One of the three below ends it. */
void report_begin(struct bytes *text, const char *id_json, size_t line);

void report_result(struct bytes *text, const steady_result *result);
void report_entry(struct bytes *text, const steady_entry *entry);

/* For a row that this run did not hand to the library. */
void report_unsent(struct bytes *text, steady_outcome outcome, const char *message);

#endif
