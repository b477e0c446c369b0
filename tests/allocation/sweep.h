/* Runs a story once for each allocation in it. LeakSanitizer looks for leaks as the test ends. */
#ifndef TESTS_ALLOCATION_SWEEP_H
#define TESTS_ALLOCATION_SWEEP_H

#include "support/scarcity.h"
#include "support/test.h"

/* Begins the shortage, acts, ends it and judges. Returns what shortage_end did. */
typedef long story_fn(struct shortage shortage);

/* Fails each allocation alone, or if lasts, with all that follow. A long story takes only every
 * stride-th from a seeded start, unless EVERY_ALLOCATION is set. */
void sweep(story_fn *story, bool lasts, long stride);

/* Asserts, naming the allocation that failed. Not during the shortage: Check allocates. */
#define expect(condition) ck_assert_msg(condition, "allocation %ld: %s", sweep_nth, #condition)

extern long sweep_nth;

#endif
