/* Errors from constructors. A call's own trouble is in its result. */
#ifndef STEADY_ERROR_H
#define STEADY_ERROR_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* A new error, for libraries built on this one. Never NULL: without memory it is a shared
 * STEADY_FAULT_NO_MEMORY error, which is freed like any other. */
steady_error *steady_error_new(steady_fault fault, const char *message);

/* The kind of error. */
steady_fault steady_error_fault(const steady_error *error);

/* One line that names the cause. Lent until the error is freed. */
const char *steady_error_message(const steady_error *error);

/* Frees an error. */
void steady_error_free(steady_error *error);

/* Frees text that the library allocated. It is free(), for a language or a program that has another
 * allocator. */
void steady_free(void *memory);

/* A fault's name in reports and metrics, such as "timeout". */
const char *steady_fault_name(steady_fault fault);

STEADY_END_DECLS

#endif
