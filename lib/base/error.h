/* Setting the optional error argument. */
#ifndef SY_BASE_ERROR_H
#define SY_BASE_ERROR_H

#include "base/common.h"

#include <steady/error.h>

/* Each does nothing if error is NULL or already holds one, and returns false for the caller to pass
 * on. Public functions therefore set *error to NULL first. */
bool sy_fail(steady_error **error, steady_fault fault, const char *format, ...) SY_PRINTF(3);
bool sy_fail_no_memory(steady_error **error);

/* Appends ": " and the words for os_error. */
bool sy_fail_errno(steady_error **error, steady_fault fault, int os_error, const char *format, ...)
    SY_PRINTF(4);

/* Passes on a copy of another error. */
bool sy_fail_with(steady_error **error, const steady_error *cause);

static inline void sy_error_reset(steady_error **error)
{
    if (error)
        *error = NULL;
}

#endif
