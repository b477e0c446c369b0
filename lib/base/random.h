/* A small seeded generator (SplitMix64), for jitter and tests; never for real keys. */
#ifndef SY_BASE_RANDOM_H
#define SY_BASE_RANDOM_H

#include <stdint.h>

static inline uint64_t sy_random_next(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30U)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27U)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31U);
}

/* Uniform in [0, 1). */
static inline double sy_random_fraction(uint64_t *state)
{
    return (double)(sy_random_next(state) >> 11U) * 0x1p-53;
}

#endif
