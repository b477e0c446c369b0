#include "policy/strays.h"

#include <math.h>

enum {
    LONG_RUN = 4,
    TRUST_PER_STRAY = 50,
    MOST_STRAYS = 2,
    MOST_YIELDS = 12,

    /* Refusals that chance seldom brings, among so many starts. */
    SPARSE_OF_16 = 6,
    DENSE_OF_16 = 9,
    DENSE_OF_64 = 24
};

/* Refusals overtake slower successes, so they are kept in the order of their starts. */
static struct sy_cluster note(struct sy_strays *strays, uint64_t age)
{
    if (age >= 64)
        return (struct sy_cluster){1, 1};
    const uint64_t refusals = strays->refusals |= UINT64_C(1) << age;
    struct sy_cluster cluster = {0, __builtin_popcountll(refusals >> age & UINT16_MAX)};
    for (uint64_t bit = age; bit < 64 && (refusals >> bit & 1U); bit++)
        cluster.run++;
    for (uint64_t bit = age; bit > 0 && (refusals >> (bit - 1) & 1U); bit--)
        cluster.run++;
    return cluster;
}

/* At half of what an origin has accepted, its limit would refuse nothing, so refusals that go on
 * are strays. Rivals look the same, and a batch can afford to yield to them for a while first. */
static bool has_slowing_failed(struct sy_strays *strays, const struct sy_refusal *refusal,
                               struct sy_cluster cluster)
{
    const bool is_sparse = cluster.run < LONG_RUN && cluster.recent <= SPARSE_OF_16;
    const double proven_per_s = fmin(refusal->accepted_per_s, refusal->pace_per_s);
    strays->sparse_per_s = cluster.run > LONG_RUN || cluster.recent >= DENSE_OF_16
                               ? 0
                               : fmax(strays->sparse_per_s, proven_per_s);
    strays->yields =
        refusal->spare < SY_SCANT_SPARE ? strays->yields + (cluster.run == 1 && is_sparse) : 0;
    if (refusal->is_patient ? strays->yields <= MOST_YIELDS
                            : !is_sparse || refusal->pace_per_s >= strays->sparse_per_s / 2)
        return false;
    strays->sparse_per_s = 0;
    strays->yields = 0;
    return true;
}

/* The longer an origin has shown no limit, the more refusals it takes to show one. */
struct sy_cluster sy_strays_weigh(struct sy_strays *strays, const struct sy_refusal *refusal)
{
    const struct sy_cluster cluster = note(strays, refusal->age);
    const int of_64 = __builtin_popcountll(strays->refusals);
    const int excused = (int)fmin((double)strays->trust / TRUST_PER_STRAY, MOST_STRAYS);
    if (cluster.run >= LONG_RUN)
        strays->trust = 0;
    strays->are_many = strays->are_many
                           ? of_64 > 1 && of_64 < DENSE_OF_64 && cluster.run < 2 * LONG_RUN
                           : has_slowing_failed(strays, refusal, cluster);
    if (strays->are_many)
        return (struct sy_cluster){cluster.run - LONG_RUN + 1, cluster.recent - SPARSE_OF_16};
    const int affordable = refusal->spare >= SY_AMPLE_SPARE ? excused * 3 / 2 : 0;
    return (struct sy_cluster){cluster.run - excused, cluster.recent - affordable};
}
