/* Fails a program's allocation number FAILING_ALLOCATION; with a + after it, all later ones too.
 * The last line on standard error says how many there were up to that one. */
#include "../support/scarcity.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void begin(void)
{
    const char *text = getenv("FAILING_ALLOCATION");
    char *end = NULL;
    const long nth = strtol(text ? text : "0", &end, 10);
    shortage_begin((struct shortage){.nth = nth, .lasts = *end == '+'});
}

__attribute__((destructor)) static void report(void)
{
    (void)fprintf(stderr, "allocations: %ld\n", shortage_end());
}
