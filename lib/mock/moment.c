#include "mock/moment.h"

#include "os/clock.h"

/* A request knows no client until it is sent, so this cannot be kept in the mock. It may wrap. */
static _Thread_local uint64_t mocked_us;

struct sy_moment sy_moment_now(void)
{
    return (struct sy_moment){sy_clock_monotonic_us(), mocked_us, (uintptr_t)&mocked_us};
}

int64_t sy_time_since_us(struct sy_moment moment, bool is_mocked)
{
    if (!is_mocked || moment.thread != (uintptr_t)&mocked_us)
        return sy_max(sy_clock_monotonic_us() - moment.real_us, 0);
    const uint64_t passed_us = mocked_us - moment.mocked_us;
    return passed_us > INT64_MAX ? INT64_MAX : (int64_t)passed_us;
}

void sy_moment_count_mocked(int64_t duration_us)
{
    mocked_us += (uint64_t)duration_us;
}
