#include "policy/retry_after.h"

#include "base/text.h"
#include "policy/http_date.h"

#define NEAR_US (SY_SECOND * 60 * 60 * 24 * 366)

static int64_t delay_us(const char *text, int64_t unit_us)
{
    int64_t hint_us = 0;
    return sy_read_decimal(&text, unit_us, &hint_us) && !*text ? hint_us : SY_NO_HINT;
}

int64_t sy_server_time_us(const steady_headers *headers, int64_t wall_us)
{
    const char *date = steady_headers_get(headers, "Date");
    int64_t date_s = 0;
    return date && sy_http_date_parse(date, wall_us / SY_SECOND, &date_s) ? date_s * SY_SECOND
                                                                          : wall_us;
}

/* A time that has passed asks for no wait, but is still a hint. */
static int64_t standard_hint_us(const char *text, int64_t now_us)
{
    int64_t date_s = 0;
    if (sy_http_date_parse(text, now_us / SY_SECOND, &date_s))
        return sy_max(date_s * SY_SECOND - now_us, 0);
    const int64_t hint_us = delay_us(text, SY_SECOND);
    const bool is_unix_time =
        hint_us >= SY_UNIX_TIME_US && hint_us > now_us - NEAR_US && hint_us < now_us + NEAR_US;
    return is_unix_time ? sy_max(hint_us - now_us, 0) : hint_us;
}

/* Of repeated headers the longest wait counts, so that no retry comes earlier than one asked. */
int64_t sy_retry_after_us(const steady_headers *headers, int64_t wall_us)
{
    int64_t precise_us = SY_NO_HINT;
    int64_t standard_us = SY_NO_HINT;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t cursor = 0; steady_headers_next(headers, &cursor, &name, &value);) {
        if (sy_same_name(name, "retry-after-ms")) {
            precise_us = sy_max(precise_us, delay_us(value, SY_MILLISECOND));
        } else if (sy_same_name(name, "Retry-After")) {
            const int64_t now_us = sy_server_time_us(headers, wall_us);
            standard_us = sy_max(standard_us, standard_hint_us(value, now_us));
        }
    }
    return precise_us != SY_NO_HINT ? precise_us : standard_us;
}
