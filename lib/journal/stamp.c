#include "stamp.h"

#include <fcntl.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>
#include <uuid.h>

int64_t sy_stamp_boot(void)
{
    const int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    char text[UUID_STR_LEN] = "";
    uuid_t id;
    const bool is_read = read(fd, text, sizeof text - 1) > 0 && uuid_parse(text, id) == 0;
    close(fd);
    int64_t boot = 0;
    for (size_t i = 0; is_read && i < sizeof boot - 1; i++)
        boot = boot * 256 + id[i];
    return boot;
}

static int64_t read_ms(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t sy_stamp_wall_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

struct sy_stamp sy_stamp_now(int64_t boot)
{
    return (struct sy_stamp){sy_stamp_wall_ms(), boot, read_ms(CLOCK_BOOTTIME)};
}

int64_t sy_stamp_age_ms(const struct sy_stamp *then, const struct sy_stamp *now)
{
    if (then->wall_ms == 0)
        return SY_AGE_UNKNOWN_MS;
    const int64_t by_date_ms = now->wall_ms - then->wall_ms;
    const int64_t by_uptime_ms = now->uptime_ms - then->uptime_ms;
    /* Uptime cannot be set back, but it stands still in a paused virtual machine. */
    if (now->boot != 0 && now->boot == then->boot && by_uptime_ms >= 0)
        return by_date_ms > by_uptime_ms ? by_date_ms : by_uptime_ms;
    /* An earlier boot lies before all of this one, so a date that says otherwise is wrong. */
    return by_date_ms >= now->uptime_ms ? by_date_ms : SY_AGE_UNKNOWN_MS;
}
