/* The line that is printed for a row. */
#ifndef BATCH_REPORT_H
#define BATCH_REPORT_H

#include "table.h"

#include <stdio.h>
#include <steady/journal.h>

/* Each is false without memory, or if the stream takes no more. */
bool report_result(FILE *stream, const struct row *row, const steady_result *result);
bool report_entry(FILE *stream, const struct row *row, const steady_entry *entry);

/* For a row that this run did not submit. The message is plain ASCII. */
bool report_unsent(FILE *stream, const struct row *row, steady_outcome outcome,
                   const char *message);

/* Starts a line with the row's own members, each with a comma after it. */
bool report_begin(FILE *stream, const struct row *row);

/* Adds "body" and ends the line. */
bool report_end(FILE *stream, const char *body, size_t length);

#endif
