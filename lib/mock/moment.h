/* A moment that is noted before it is known whether a real clock or a mock's will measure it. */
#ifndef SY_MOCK_MOMENT_H
#define SY_MOCK_MOMENT_H

#include "base/common.h"

struct sy_moment {
    int64_t real_us;
    uint64_t mocked_us;
    uintptr_t thread;
};

struct sy_moment sy_moment_now(void);

/* Real time counts suspension. Mocked time is how far this thread's mocks have moved. */
int64_t sy_time_since_us(struct sy_moment moment, bool is_mocked);

/* For the mock, whenever its clock moves. */
void sy_moment_count_mocked(int64_t duration_us);

#endif
