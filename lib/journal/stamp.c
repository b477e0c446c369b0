#include "journal/stamp.h"

#include "os/clock.h"

#include <uuid.h>

int64_t sy_stamp_boot(void)
{
    char text[SY_BOOT_ID_SIZE];
    sy_boot_id(text);
    uuid_t id;
    if (uuid_parse(text, id) != 0)
        return 0;
    int64_t boot = 0;
    for (size_t i = 0; i < sizeof boot - 1; i++)
        boot = boot * 256 + id[i];
    return boot;
}

int64_t sy_stamp_wall_ms(void)
{
    return sy_clock_wall_us() / SY_MILLISECOND;
}

int64_t sy_stamp_uptime_ms(void)
{
    return sy_clock_monotonic_us() / SY_MILLISECOND;
}

struct sy_stamp sy_stamp_now(int64_t boot)
{
    return (struct sy_stamp){sy_stamp_wall_ms(), boot, sy_stamp_uptime_ms()};
}

int64_t sy_stamp_age_ms(const struct sy_stamp *then, const struct sy_stamp *now)
{
    if (then->wall_ms == 0)
        return SY_AGE_UNKNOWN_MS;
    const int64_t by_date_ms = now->wall_ms - then->wall_ms;
    const int64_t by_uptime_ms = now->uptime_ms - then->uptime_ms;
    if (then->boot == SY_BOOT_OF_DATABASE)
        return by_uptime_ms >= 0 ? by_uptime_ms : SY_AGE_UNKNOWN_MS;
    /* Uptime cannot be set back, but it stands still in a paused virtual machine. */
    if (now->boot != 0 && now->boot == then->boot && by_uptime_ms >= 0)
        return sy_max(by_date_ms, by_uptime_ms);
    /* An earlier boot lies before all of this one, so a date that says otherwise is wrong. */
    return by_date_ms >= now->uptime_ms ? by_date_ms : SY_AGE_UNKNOWN_MS;
}
