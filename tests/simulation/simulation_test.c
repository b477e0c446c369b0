/* SIMULATED_CALLS=1000000 makes the long run, with CK_TIMEOUT_MULTIPLIER=0 to give it the time. */
#include "simulation/world.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

TEST(random_calls_keep_every_promise)
{
    static struct world world;
    const char *asked = getenv("SIMULATED_CALLS");
    const size_t calls = asked ? strtoul(asked, NULL, 10) : 50000;
    while (census.calls < calls)
        run_world(&world);

    printf("%zu calls:", census.calls);
    for (steady_outcome outcome = 0; outcome <= STEADY_UNKNOWN; outcome++) {
        printf(" %zu %s", census.outcomes[outcome], steady_outcome_name(outcome));
        ck_assert_uint_gt(census.outcomes[outcome], 0);
    }
    printf("\nstops:");
    for (steady_stop stop = 0; stop <= STEADY_STOP_CANCELLED; stop++) {
        printf(" %zu %s", census.stops[stop], steady_stop_name(stop));
        ck_assert_uint_gt(census.stops[stop], 0);
    }
    printf("\nafter a charge: %zu error pages, %zu refusals, %zu keys in flight\n"
           "%zu writes overlapped their own earlier attempt\n",
           census.error_pages_after_a_charge, census.refusals_after_a_charge, census.keys_in_flight,
           census.overlapping_writes);
    ck_assert(census.error_pages_after_a_charge && census.refusals_after_a_charge &&
              census.keys_in_flight && census.overlapping_writes);
    printf("%zu attempts moved to another region, and %zu stayed where their key had charged\n",
           census.moves_to_another_region, census.repeats_in_the_region_of_the_key);
    ck_assert(census.moves_to_another_region && census.repeats_in_the_region_of_the_key);
}
