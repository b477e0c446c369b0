/* The input is both a reply's headers and the name of a quota. */
#include "fuzz/fuzz.h"
#include "policy/allowance.h"
#include "policy/http_date.h"

#include <stdlib.h>
#include <time.h>

#define NOW_US (INT64_C(1750000000) * SY_SECOND)

static void check_that_a_name_is_only_text(const char *text)
{
    char *name = fuzz_quote(text);
    char *field = fuzz_format("%s;r=7;t=9, %s;r=8;t=60", name, name);
    steady_headers headers = {0};
    sy_headers_add(&headers, "RateLimit", field);
    const struct sy_quota quota = sy_quota_parse(&headers, NOW_US);
    require(quota.remaining == 7 && quota.reset_us == 9 * SY_SECOND);
    sy_headers_free(&headers);
    free(field);
    free(name);
}

static void check_that_only_an_empty_quota_holds(struct sy_quota quota)
{
    struct sy_allowance allowance = {0};
    sy_allowance_note(&allowance, quota, SY_SECOND, SY_SECOND);
    const int64_t until_us = sy_allowance_held_until_us(&allowance);
    require(until_us <= sy_add(SY_SECOND, quota.remaining == 0 ? quota.reset_us : 0));
}

/* The C library judges the plainest form. */
static void check_timestamp(const char *text)
{
    int64_t time_us = 0;
    struct tm parts = {0};
    const char *end = strptime(text, "%Y-%m-%dT%TZ", &parts);
    if (sy_rfc3339_parse(text, &time_us) && end && !*end)
        require(timegm(&parts) * SY_SECOND == time_us);
}

void fuzz_rate_limit(struct input input)
{
    check_that_a_name_is_only_text(input.text);
    check_timestamp(input.text);

    steady_headers headers = {0};
    fuzz_add_headers(&headers, input.text);
    const struct sy_quota quota = sy_quota_parse(&headers, NOW_US);
    require(quota.remaining >= -1 && quota.reset_us >= 0);
    if (quota.remaining >= 0)
        check_that_only_an_empty_quota_holds(quota);

    fuzz_add_headers(&headers, input.text);
    const struct sy_quota repeated = sy_quota_parse(&headers, NOW_US);
    require(repeated.remaining == quota.remaining && repeated.reset_us == quota.reset_us);

    sy_headers_add(&headers, "RateLimit", "\"minute\";r=5;t=60");
    require(sy_quota_parse(&headers, NOW_US).remaining ==
            (quota.remaining < 0 ? 5 : sy_min(quota.remaining, 5)));
    sy_headers_free(&headers);
}
