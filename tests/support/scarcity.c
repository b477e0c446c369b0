#include "scarcity.h"

#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#define REAL(name) __asm__("__real_" #name)
#define WRAP(name) __asm__("__wrap_" #name)
#define FORMATS(first_value) __attribute__((format(printf, 2, first_value)))

typedef int order_fn(const void *a, const void *b);

void *real_malloc(size_t size) REAL(malloc);
void *real_realloc(void *old, size_t size) REAL(realloc);
void *real_calloc(size_t count, size_t size) REAL(calloc);
void *real_reallocarray(void *old, size_t count, size_t size) REAL(reallocarray);
char *real_strdup(const char *text) REAL(strdup);
char *real_strndup(const char *text, size_t length) REAL(strndup);
char *real_realpath(const char *path, char *resolved) REAL(realpath);
void *real_tsearch(const void *key, void **root, order_fn *compare) REAL(tsearch);
int real_vasprintf(char **text, const char *format, va_list values) REAL(vasprintf);

void *failing_reallocarray(void *old, size_t count, size_t size) WRAP(reallocarray);
char *failing_strndup(const char *text, size_t length) WRAP(strndup);
char *failing_realpath(const char *path, char *resolved) WRAP(realpath);
void *failing_tsearch(const void *key, void **root, order_fn *compare) WRAP(tsearch);
FORMATS(0) int failing_vasprintf(char **text, const char *format, va_list values) WRAP(vasprintf);
FORMATS(3) int failing_asprintf(char **text, const char *format, ...) WRAP(asprintf);

_Thread_local long allocation_countdown;
_Thread_local bool has_own_memory;

static long nth;
static atomic_long countdown;
static atomic_bool lasts, spares_other_threads, is_exhausted;
static _Thread_local bool began_shortage;

void shortage_begin(struct shortage shortage)
{
    began_shortage = true;
    spares_other_threads = shortage.spares_other_threads;
    lasts = shortage.lasts;
    countdown = nth = shortage.nth;
}

long shortage_end(void)
{
    const long left = atomic_exchange(&countdown, 0);
    lasts = is_exhausted = false;
    return nth - (left > 0 ? left : 0);
}

static bool shortage_strikes(void)
{
    if (spares_other_threads && !began_shortage)
        return false;
    if (!is_exhausted && (countdown <= 0 || --countdown != 0))
        return false;
    is_exhausted = lasts;
    return true;
}

bool allocation_fails(void)
{
    const bool fails = !has_own_memory && (allocation_countdown > 0 ? --allocation_countdown == 0
                                                                    : shortage_strikes());
    if (fails)
        errno = ENOMEM;
    return fails;
}

void *failing_malloc(size_t size)
{
    return allocation_fails() ? NULL : real_malloc(size);
}

void *failing_realloc(void *old, size_t size)
{
    return allocation_fails() ? NULL : real_realloc(old, size);
}

void *failing_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : real_calloc(count, size);
}

void *failing_reallocarray(void *old, size_t count, size_t size)
{
    return allocation_fails() ? NULL : real_reallocarray(old, count, size);
}

char *failing_strdup(const char *text)
{
    return allocation_fails() ? NULL : real_strdup(text);
}

char *failing_strndup(const char *text, size_t length)
{
    return allocation_fails() ? NULL : real_strndup(text, length);
}

char *failing_realpath(const char *path, char *resolved)
{
    return !resolved && allocation_fails() ? NULL : real_realpath(path, resolved);
}

void *failing_tsearch(const void *key, void **root, order_fn *compare)
{
    return !tfind(key, root, compare) && allocation_fails() ? NULL
                                                            : real_tsearch(key, root, compare);
}

int failing_vasprintf(char **text, const char *format, va_list values)
{
    return allocation_fails() ? -1 : real_vasprintf(text, format, values);
}

int failing_asprintf(char **text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const int length = failing_vasprintf(text, format, values);
    va_end(values);
    return length;
}
