/* Counts the rows that have ended, for the progress line and the closing summary. */
#ifndef BATCH_TALLY_H
#define BATCH_TALLY_H

#include <steady/journal.h>
#include <steady/steady.h>

enum {
    PROGRESS_PERIOD_MS = 200,
    MESSAGE_SIZE = 512
};

struct tally {
    size_t rows;
    size_t ended;
    size_t outcomes[STEADY_UNKNOWN + 1];
    size_t from_journal;
    size_t unsent; /* of those that failed */
    bool may_have_written;
    /* An example of each outcome but success. */
    int64_t first_lines[STEADY_UNKNOWN + 1];
    char first_messages[STEADY_UNKNOWN + 1][MESSAGE_SIZE];

    int64_t started_ms;
    int64_t shown_ms;
    size_t shown_calls;
    double calls_per_s;
};

/* How a row ended. */
struct ending {
    int64_t line;
    bool is_write;
    steady_outcome outcome;
    bool is_from_journal;
    const steady_result *result; /* NULL if this run made no call */
    const steady_entry *entry;   /* NULL without a journal */
};

/* The monotonic clock. Safe in a signal handler. */
int64_t now_ms(void);

void tally_count(struct tally *tally, const struct ending *ending);

/* Shows the progress line, if that is due. */
void tally_show_progress(struct tally *tally);

/* Says what happened and what to do next. journal_name is NULL if none was kept. */
void tally_summarise(const struct tally *tally, const char *journal_name);

#endif
