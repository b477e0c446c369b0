#include "fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool sy_journal_no_memory(steady_error **error)
{
    if (error && !*error)
        *error = steady_error_new(STEADY_FAULT_NO_MEMORY, "out of memory");
    return false;
}

bool sy_journal_fail(steady_error **error, steady_fault fault, const char *format, ...)
{
    if (!error || *error)
        return false;
    char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return sy_journal_no_memory(error);
    /* Ids and paths are the caller's text, and a message is one line. */
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    *error = steady_error_new(fault, message);
    free(message);
    return false;
}

bool sy_journal_cannot(steady_error **error, const char *verb, const char *name, int os_error)
{
    char words[128];
    return sy_journal_fail(error, os_error == ENOMEM ? STEADY_FAULT_NO_MEMORY : STEADY_FAULT_LOCAL,
                           "cannot %s the journal %s: %s", verb, name,
                           strerror_r(os_error, words, sizeof words));
}
