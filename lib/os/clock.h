/* The system's clocks and randomness. */
#ifndef SY_OS_CLOCK_H
#define SY_OS_CLOCK_H

#include "base/common.h"

/* It counts suspension, during which a server goes on forgetting keys. */
int64_t sy_clock_monotonic_us(void);
int64_t sy_clock_wall_us(void);

enum {
    SY_BOOT_ID_SIZE = 37
};

/* The UUID of this boot, in which the monotonic clock's readings hold. Empty if it is not known. */
void sy_boot_id(char id[SY_BOOT_ID_SIZE]);

/* Bytes from the kernel's generator. False with errno set. */
bool sy_os_random(void *bytes, size_t length);

#endif
