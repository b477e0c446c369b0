#include "support/scarcity.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_realloc(void *old, size_t size) __asm__("__real_realloc");
void *failing_realloc(void *old, size_t size) __asm__("__wrap_realloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
char *failing_strdup(const char *text) __asm__("__wrap_strdup");

_Thread_local long allocation_countdown;

static bool fails(void)
{
    if (allocation_countdown == 0 || --allocation_countdown > 0)
        return false;
    errno = ENOMEM;
    return true;
}

void *failing_malloc(size_t size)
{
    return fails() ? NULL : real_malloc(size);
}

void *failing_realloc(void *old, size_t size)
{
    return fails() ? NULL : real_realloc(old, size);
}

void *failing_calloc(size_t count, size_t size)
{
    void *block = failing_malloc(count * size);
    return block ? memset(block, 0, count * size) : NULL;
}

char *failing_strdup(const char *text)
{
    char *copy = failing_malloc(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}
