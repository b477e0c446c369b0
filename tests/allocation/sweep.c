#include "allocation/sweep.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

long sweep_nth;

void sweep(story_fn *story, bool lasts, long stride)
{
    if (getenv("EVERY_ALLOCATION"))
        stride = 1;
    story((struct shortage){.nth = LONG_MAX});
    long tried = 0;
    long count = 0;
    sweep_nth = 1 + (long)test_random_below((uint64_t)stride);
    for (; (count = story((struct shortage){.nth = sweep_nth, .lasts = lasts})) == sweep_nth;
         sweep_nth += stride)
        tried++;
    printf("%s: failed %ld of %ld allocations%s\n", tcase_name(), tried, count,
           lasts ? ", each with all that follow" : "");
    ck_assert_int_gt(tried, 20);
}
