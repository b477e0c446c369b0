#include "policy/quota.h"

#include "base/text.h"
#include "policy/http_date.h"

#include <string.h>

#define DEFAULT_RESET_US SY_SECOND

/* No period is 31 years long, so a reset from here on is a Unix time: seconds, or milliseconds. */
#define UNIX_SECONDS_US (INT64_C(1000000000) * SY_SECOND)
#define UNIX_MILLISECONDS_US (1000 * UNIX_SECONDS_US)

static const struct sy_quota no_quota = {.remaining = -1, .reset_us = DEFAULT_RESET_US};

static struct sy_quota tighter(struct sy_quota a, struct sy_quota b)
{
    if (a.remaining < 0 || b.remaining < 0)
        return a.remaining < 0 ? b : a;
    if (a.remaining != b.remaining)
        return a.remaining < b.remaining ? a : b;
    return a.reset_us > b.reset_us ? a : b;
}

/* Leaves *value alone unless a number is all that stands before the next separator. */
static bool read_number(const char *text, int64_t scale, int64_t *value)
{
    int64_t number = 0;
    if (!sy_read_decimal(&text, scale, &number) || !strchr(",; \t", *text))
        return false;
    *value = number;
    return true;
}

static void read_parameter(const char *text, const char *key, int64_t scale, int64_t *value)
{
    if (sy_has_prefix(text, key))
        read_number(text + strlen(key), scale, value);
}

/* The next comma or semicolon outside quotes, or the end. */
static const char *next_separator(const char *text)
{
    for (bool quoted = false; *text && (quoted || !strchr(",;", *text)); text++) {
        if (*text == '"')
            quoted = !quoted;
        else if (*text == '\\' && text[1])
            text++;
    }
    return text;
}

/* The drafts' two forms: `"day";r=50;t=30, "hour";r=5;t=9` and `limit=9, remaining=5, reset=30`. */
static struct sy_quota parse_field(const char *text)
{
    struct sy_quota tightest = no_quota;
    struct sy_quota item = no_quota;
    struct sy_quota dictionary = no_quota;
    do {
        text += strspn(text, " \t");
        read_parameter(text, "r=", 1, &item.remaining);
        read_parameter(text, "t=", SY_SECOND, &item.reset_us);
        read_parameter(text, "remaining=", 1, &dictionary.remaining);
        read_parameter(text, "reset=", SY_SECOND, &dictionary.reset_us);
        text = next_separator(text);
        if (*text != ';') {
            tightest = tighter(tightest, item);
            item = no_quota;
        }
    } while (*text++);
    return tighter(tightest, dictionary);
}

static bool read_date(const char *text, int64_t wall_us, int64_t *date_us)
{
    int64_t seconds = 0;
    if (!text || !sy_http_date_parse(text, wall_us / SY_SECOND, &seconds))
        return false;
    *date_us = sy_multiply(sy_max(seconds, 0), SY_SECOND);
    return true;
}

/* Providers send a delay, a Unix time or a date under the same name. */
static int64_t parse_reset_us(const char *text, const steady_headers *headers, int64_t wall_us)
{
    int64_t reset_us = DEFAULT_RESET_US;
    if (!read_number(text, SY_SECOND, &reset_us))
        read_date(text, wall_us, &reset_us);
    if (reset_us < UNIX_SECONDS_US)
        return reset_us;
    if (reset_us >= UNIX_MILLISECONDS_US)
        reset_us /= 1000;
    read_date(steady_headers_get(headers, "Date"), wall_us, &wall_us);
    return sy_span_us(wall_us, reset_us);
}

/* What follows the name's RateLimit, or NULL if it is another header. */
static const char *quota_suffix(const char *name)
{
    static const char *const prefixes[] = {"RateLimit", "X-RateLimit", "X-Rate-Limit"};
    for (size_t i = 0; i < SY_COUNT(prefixes); i++)
        if (sy_has_prefix(name, prefixes[i]))
            return name + strlen(prefixes[i]);
    return NULL;
}

struct sy_quota sy_quota_parse(const steady_headers *headers, int64_t wall_us)
{
    struct sy_quota fields = no_quota;
    struct sy_quota pair = no_quota;
    const char *reset = NULL;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t cursor = 0; steady_headers_next(headers, &cursor, &name, &value);) {
        const char *suffix = quota_suffix(name);
        if (!suffix)
            continue;
        if (!*suffix)
            fields = tighter(fields, parse_field(value));
        else if (sy_same_name(suffix, "-Remaining"))
            read_number(value, 1, &pair.remaining);
        else if (sy_same_name(suffix, "-Reset-After") || (!reset && sy_same_name(suffix, "-Reset")))
            reset = value;
    }
    if (reset)
        pair.reset_us = parse_reset_us(reset, headers, wall_us);
    return tighter(fields, pair);
}
