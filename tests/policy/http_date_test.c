#include "policy/http_date.h"

#include "support/test.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define IN_2022_S INT64_C(1667724577)

static const struct {
    const char *text;
    int64_t seconds;
} dates[] = {
    {"Sun, 06 Nov 1994 08:49:37 GMT", 784111777},
    {"Sunday, 06-Nov-94 08:49:37 GMT", 784111777},
    {"Sun Nov  6 08:49:37 1994", 784111777},
    {"sun, 6 NOV 1994 08:49:37 gmt", 784111777},
    {"Fri, 06 Nov 1994 08:49:37 GMT", 784111777},
    {"Thu, 01 Jan 1970 00:00:00 GMT", 0},
    {"Wed, 31 Dec 1969 23:59:59 GMT", -1},
    {"Tue, 29 Feb 2000 00:00:00 GMT", 951782400},
    {"Sat, 31 Dec 2016 23:59:60 GMT", 1483228800},
    {"Sat, 01 Jan 0000 00:00:00 GMT", -62167219200},
    {"Fri, 31 Dec 9999 23:59:59 GMT", 253402300799},
    {"Friday, 01-Jan-72 00:00:00 GMT", 3218832000}, /* 50 years ahead */
    {"Monday, 01-Jan-73 00:00:00 GMT", 94694400},   /* 51 years ahead, so long past */
};

TEST_EACH(a_date_is_read_as_utc_in_any_time_zone, dates)
{
    ck_assert_int_eq(setenv("TZ", "NPT-5:45", 1), 0);
    tzset();
    int64_t seconds = 7;
    ck_assert(sy_http_date_parse(dates[row].text, IN_2022_S, &seconds));
    ck_assert_int_eq(seconds, dates[row].seconds);
}

static const char *const junk[] = {
    "",
    "20270105",
    "2027-01-05T00:00:00Z",
    "Sun, 06 Nov 1994 08:49:37",
    "Sun, 06 Nov 1994 08:49:37 PST",
    "Sun, 06 Nov 1994 08:49:37 GMT+1",
    "Sun, 06 Nov 94 08:49:37 GMT",
    "Sun, 06 Nov 10000 08:49:37 GMT",
    "Sun, 06 Nov 99999999999999999999 08:49:37 GMT",
    "Sun, 06 Mai 1994 08:49:37 GMT",
    "Sun, xx Nov 1994 08:49:37 GMT",
    "Sun, 00 Nov 1994 08:49:37 GMT",
    "Sun, 31 Nov 1994 08:49:37 GMT",
    "Sun, 32 Dec 1994 08:49:37 GMT",
    "Sun, 31 Feb 2024 08:49:37 GMT",
    "Sun, 29 Feb 2023 08:49:37 GMT",
    "Sun, 29 Feb 2100 08:49:37 GMT",
    "Sun, 06 Nov 1994 24:00:00 GMT",
    "Sun, 06 Nov 1994 08:60:37 GMT",
    "Sun, 06 Nov 1994 08:49:61 GMT",
    "Sun, 06 Nov 1994 08:49:3 GMT",
    "Sunday, 06-Nov-4 08:49:37 GMT",
    "Sun Nov  6 08:49:37 199",
};

TEST_EACH(what_is_no_http_date_is_refused, junk)
{
    int64_t seconds = 7;
    ck_assert(!sy_http_date_parse(junk[row], IN_2022_S, &seconds));
    ck_assert_int_eq(seconds, 7);
}

TEST(an_absurd_clock_still_gives_a_year)
{
    int64_t seconds = 0;
    ck_assert(sy_http_date_parse("Sunday, 06-Nov-94 08:49:37 GMT", INT64_MIN, &seconds));
    ck_assert_int_eq(seconds, 784111777);
    ck_assert(sy_http_date_parse("Sunday, 06-Nov-94 08:49:37 GMT", INT64_MAX, &seconds));
    ck_assert_int_lt(seconds, INT64_MAX / SY_SECOND);
}

static void check_whole_and_cut(char *text, int64_t moment_s)
{
    int64_t seconds = 0;
    if (!sy_http_date_parse(text, moment_s, &seconds) || seconds != moment_s)
        ck_abort_msg("%s is not %jd", text, (intmax_t)moment_s);
    text[test_random_below(strlen(text))] = '\0';
    if (sy_http_date_parse(text, moment_s, &seconds))
        ck_abort_msg("\"%s\" was accepted", text);
}

TEST(any_moment_that_libc_writes_reads_back_unless_it_is_cut)
{
    for (int round = 0; round < 5000; round++) {
        const time_t moment = (time_t)test_random_below(253402300800);
        struct tm fields;
        char text[64];
        gmtime_r(&moment, &fields);
        (void)strftime(text, sizeof text, "%a, %d %b %Y %T GMT", &fields);
        check_whole_and_cut(text, moment);
        (void)strftime(text, sizeof text, "%a %b %e %T %Y", &fields);
        check_whole_and_cut(text, moment);
        (void)strftime(text, sizeof text, "%A, %d-%b-%Y %T GMT", &fields);
        char *century = strrchr(text, '-') + 1;
        memmove(century, century + 2, strlen(century + 2) + 1);
        check_whole_and_cut(text, moment);
    }
}
