#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock_us(clockid_t clock)
{
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SY_SECOND + now.tv_nsec / 1000;
}

int64_t sy_clock_monotonic_us(void)
{
#ifdef CLOCK_BOOTTIME
    return read_clock_us(CLOCK_BOOTTIME);
#else
    return read_clock_us(CLOCK_MONOTONIC);
#endif
}

int64_t sy_clock_wall_us(void)
{
    return read_clock_us(CLOCK_REALTIME);
}

void sy_boot_id(char id[SY_BOOT_ID_SIZE])
{
    const int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? 0 : read(fd, id, SY_BOOT_ID_SIZE - 1);
    id[sy_max(length, 0)] = '\0';
    if (fd >= 0)
        close(fd);
}

bool sy_os_random(void *bytes, size_t length)
{
    for (size_t filled = 0; filled < length;) {
        const ssize_t count = getrandom((char *)bytes + filled, length - filled, 0);
        if (count < 0 && errno != EINTR)
            return false;
        filled += count > 0 ? (size_t)count : 0;
    }
    return true;
}
