#include "policy/retry_after.h"

#include "base/text.h"
#include "policy/http_date.h"

static int64_t delay_us(const char *text, int64_t unit_us)
{
    int64_t hint_us = 0;
    return sy_read_decimal(&text, unit_us, &hint_us) && !*text ? hint_us : SY_NO_HINT;
}

/* The server's own clock is preferred, since ours may be minutes away from it. */
static int64_t until_date_us(const char *text, const char *reply_date, int64_t wall_us)
{
    int64_t now_us = wall_us;
    int64_t date_s = 0;
    if (reply_date && sy_http_date_parse(reply_date, wall_us / SY_SECOND, &date_s))
        now_us = date_s * SY_SECOND;
    if (!sy_http_date_parse(text, now_us / SY_SECOND, &date_s))
        return SY_NO_HINT;
    /* A date that has passed asks for no wait, but still marks a 503 as a refusal. */
    return sy_max(date_s * SY_SECOND - now_us, 0);
}

/* Of repeated headers the longest wait counts, so that no retry comes earlier than one asked. */
int64_t sy_retry_after_us(const steady_headers *headers, int64_t wall_us)
{
    const char *reply_date = steady_headers_get(headers, "Date");
    int64_t precise_us = SY_NO_HINT;
    int64_t standard_us = SY_NO_HINT;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t cursor = 0; steady_headers_next(headers, &cursor, &name, &value);) {
        if (sy_same_name(name, "retry-after-ms")) {
            precise_us = sy_max(precise_us, delay_us(value, SY_MILLISECOND));
        } else if (sy_same_name(name, "Retry-After")) {
            standard_us = sy_max(standard_us, delay_us(value, SY_SECOND));
            standard_us = sy_max(standard_us, until_date_us(value, reply_date, wall_us));
        }
    }
    return precise_us != SY_NO_HINT ? precise_us : standard_us;
}
