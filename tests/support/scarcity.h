/* Makes one allocation fail. A suite adds scarcity.c to its sources and takes WRAP_ALLOCATORS. */
#ifndef TESTS_SUPPORT_SCARCITY_H
#define TESTS_SUPPORT_SCARCITY_H

#include <stddef.h>

/* The allocation that brings it to 0 fails. A test server's threads are spared. */
extern _Thread_local long allocation_countdown;

/* For json_set_alloc_funcs, since the linker does not reach into jansson. */
void *failing_malloc(size_t size) __asm__("__wrap_malloc");

#endif
