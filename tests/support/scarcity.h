/* Makes allocations fail. A program adds scarcity.c to its sources and takes WRAP_ALLOCATORS. */
#ifndef TESTS_SUPPORT_SCARCITY_H
#define TESTS_SUPPORT_SCARCITY_H

#include <stdbool.h>
#include <stddef.h>

/* The allocation that brings it to 0 fails. A test server's threads are spared. */
extern _Thread_local long allocation_countdown;

/* While it is set, this thread's allocations neither count nor fail. */
extern _Thread_local bool has_own_memory;

/* The same for a whole process. */
struct shortage {
    long nth;                  /* the allocation that fails, from 1 */
    bool lasts;                /* all later ones fail too */
    bool spares_other_threads; /* such as those of a test's server */
};

void shortage_begin(struct shortage shortage);

/* Returns how many allocations there were, up to the nth. */
long shortage_end(void);

/* Counts an allocation, and says whether it is to fail. */
bool allocation_fails(void);

/* For the hooks of other libraries, since the linker does not reach into them. */
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_realloc(void *old, size_t size) __asm__("__wrap_realloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
char *failing_strdup(const char *text) __asm__("__wrap_strdup");

#endif
