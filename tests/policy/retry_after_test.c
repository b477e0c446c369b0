#include "policy/retry_after.h"

#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

/* Sun, 06 Nov 2022 08:49:37.25 GMT */
#define WALL_US (INT64_C(1667724577) * SY_SECOND + 250000)

static const struct {
    const char *headers[5]; /* names and values */
    int64_t hint_us;
} replies[] = {
    {{NULL}, SY_NO_HINT},
    {{"X-Retry-After", "1"}, SY_NO_HINT},
    {{"Retry-After", "0"}, 0},
    {{"retry-after", "120"}, 120 * SY_SECOND},
    {{"Retry-After", "1667724580"}, 2750000},
    {{"Retry-After", "1667724000"}, 0},
    {{"Retry-After", "1667728180", "Date", "Sun, 06 Nov 2022 09:49:37 GMT"}, 3 * SY_SECOND},
    {{"Retry-After", "2000000000"}, 2000000000 * SY_SECOND},
    {{"Retry-After", "1.5"}, 1500000},
    {{"Retry-After", "0.0000001"}, 1},
    {{"Retry-After", "9223372036854775807"}, INT64_MAX},
    {{"Retry-After", "9999999999999999999999999999999999999999.9"}, INT64_MAX},
    {{"Retry-After-Ms", "250.5"}, 250500},
    {{"Retry-After", "2", "retry-after-ms", "1500"}, 1500000},
    {{"retry-after-ms", "soon", "Retry-After", "2"}, 2 * SY_SECOND},
    {{"Retry-After", "1", "Retry-After", "3"}, 3 * SY_SECOND},
    {{"Retry-After", "3", "Retry-After", "soon"}, 3 * SY_SECOND},
    {{"Retry-After", "Sun, 06 Nov 2022 08:49:39 GMT"}, 1750000},
    {{"Retry-After", "Sun, 06 Nov 2022 08:49:37 GMT"}, 0},
    {{"Retry-After", "Sun, 06 Nov 2022 08:49:39 GMT", "Date", "today"}, 1750000},
    {{"Retry-After", "Sun Nov  6 08:49:39 1994", "Date", "Sun Nov  6 08:49:37 1994"}, 2000000},
    {{"Date", "Sun Nov  6 08:49:37 1994", "Retry-After", "Sun Nov  6 08:49:37 1994"}, 0},
    {{"Date", "Sat Nov  6 08:49:37 2094", "Retry-After", "Saturday, 06-Nov-94 08:49:38 GMT"},
     SY_SECOND},
    {{"Date", "Sat Nov  6 08:49:37 2094", "Retry-After", "Sun Nov  6 08:49:37 2050"}, 0},
    {{"Date", "Sat Jan  1 00:00:00 0000", "Retry-After", "Fri Dec 31 23:59:59 9999"},
     315569519999 * SY_SECOND},
};

static int64_t hint_of(const char *const *fields)
{
    steady_headers headers = {0};
    for (; *fields; fields += 2)
        ck_assert(sy_headers_add(&headers, fields[0], fields[1]));
    const int64_t hint_us = sy_retry_after_us(&headers, WALL_US);
    sy_headers_free(&headers);
    return hint_us;
}

TEST_EACH(a_reply_gives_the_wait_that_it_asks_for, replies)
{
    ck_assert_int_eq(hint_of(replies[row].headers), replies[row].hint_us);
}

static const char *const junk[] = {"",   "soon", "-5",  "+5",   "120abc", "1 2", "1,5",
                                   "1.", ".",    "1e3", "0x10", "inf",    "nan"};

TEST_EACH(junk_is_no_hint, junk)
{
    ck_assert_int_eq(hint_of((const char *[]){"Retry-After", junk[row], NULL}), SY_NO_HINT);
    ck_assert_int_eq(hint_of((const char *[]){"retry-after-ms", junk[row], NULL}), SY_NO_HINT);
}

TEST(any_decimal_that_is_no_unix_time_near_now_is_read_exactly)
{
    for (int round = 0; round < 2000; round++) {
        const intmax_t time_us = (intmax_t)(test_random() >> (1 + test_random_below(63)));
        if (imaxabs(time_us - WALL_US) < SY_SECOND * 86400 * 366)
            continue;
        char text[32];
        (void)snprintf(text, sizeof text, "%jd.%06jd", time_us / SY_SECOND, time_us % SY_SECOND);
        ck_assert_int_eq(hint_of((const char *[]){"Retry-After", text, NULL}), time_us);
    }
}
