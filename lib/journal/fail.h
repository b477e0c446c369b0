/* Setting the optional error argument, through the public API. */
#ifndef SY_JOURNAL_FAIL_H
#define SY_JOURNAL_FAIL_H

#include <steady/error.h>

/* Each does nothing if error is NULL or already holds one, and returns false to pass on. */
bool sy_journal_fail(steady_error **error, steady_fault fault, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool sy_journal_no_memory(steady_error **error);

/* Says "cannot VERB the journal NAME", and the words for os_error. */
bool sy_journal_cannot(steady_error **error, const char *verb, const char *name, int os_error);

/* What each public function does first. */
static inline void sy_journal_clear(steady_error **error)
{
    if (error)
        *error = NULL;
}

#endif
