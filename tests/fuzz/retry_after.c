/* The input is both a Retry-After value and a reply's headers. The C library judges the dates. */
#include "policy/retry_after.h"

#include "fuzz/fuzz.h"
#include "policy/http_date.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOW_S INT64_C(1750000000)
#define NEAR_S (INT64_C(366) * 24 * 60 * 60)

static int64_t hint_us(const char *name, const char *value)
{
    steady_headers headers = {0};
    sy_headers_add(&headers, name, value);
    const int64_t found_us = sy_retry_after_us(&headers, NOW_S * SY_SECOND);
    sy_headers_free(&headers);
    return found_us;
}

static void check_date(const char *text, int64_t date_s)
{
    static const char *const forms[] = {"%a, %d %b %Y %T GMT", "%a %b %d %T %Y"};
    for (size_t i = 0; i < SY_COUNT(forms); i++) {
        struct tm parts = {0};
        const char *end = strptime(text, forms[i], &parts);
        require(!end || *end || timegm(&parts) == date_s);
    }
    require(hint_us("Retry-After", text) == sy_max(date_s - NOW_S, 0) * SY_SECOND);
}

static void check_value(const char *text)
{
    int64_t date_s = 0;
    const int64_t found_us = hint_us("Retry-After", text);
    if (sy_http_date_parse(text, NOW_S, &date_s)) {
        check_date(text, date_s);
    } else if (found_us != SY_NO_HINT && fabsl(strtold(text, NULL) - NOW_S) <= NEAR_S) {
        require(found_us <= NEAR_S * SY_SECOND || found_us >= (NOW_S - NEAR_S) * SY_SECOND);
    } else if (*text && !text[strspn(text, "0123456789")]) {
        require(found_us == sy_multiply(strtoll(text, NULL, 10), SY_SECOND));
        require(hint_us("retry-after-ms", text) ==
                sy_multiply(strtoll(text, NULL, 10), SY_MILLISECOND));
    } else if (found_us != SY_NO_HINT) {
        char *end = NULL;
        const long double exact_us = strtold(text, &end) * SY_SECOND;
        require(!*end &&
                (found_us == SY_NEVER || (found_us > exact_us - 2 && found_us < exact_us + 2)));
    }
}

void fuzz_retry_after(struct input input)
{
    check_value(input.text);

    steady_headers headers = {0};
    fuzz_add_headers(&headers, input.text);
    const int64_t before_us = sy_retry_after_us(&headers, NOW_S * SY_SECOND);
    require(before_us >= SY_NO_HINT);
    /* A further hint never shortens the wait. */
    sy_headers_add(&headers, "Retry-After", "0");
    require(sy_retry_after_us(&headers, NOW_S * SY_SECOND) == sy_max(before_us, 0));
    sy_headers_free(&headers);
}
