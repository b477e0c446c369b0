#include "policy/quota.h"

#include "base/text.h"
#include "policy/http_date.h"
#include "policy/retry_after.h"
#include "policy/window.h"

#include <string.h>

#define DEFAULT_RESET_US SY_SECOND

/* Some servers count several things, each with a pair of headers. A call uses at least one of each,
 * so every count bounds the calls that are left. */
enum counted {
    CALLS,
    REQUESTS,
    TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    COUNTED_KINDS
};

enum part {
    REMAINING,
    RESET,
    RESET_AFTER, /* preferred, as it needs no clock */
    PARTS
};

static const char *const prefixes[] = {"RateLimit", "X-RateLimit", "X-Rate-Limit",
                                       "Anthropic-RateLimit"};

static const struct {
    const char *suffix;
    enum counted counted;
    enum part part;
} suffixes[] = {
    {"-Remaining", CALLS, REMAINING},
    {"-Reset", CALLS, RESET},
    {"-Reset-After", CALLS, RESET_AFTER},
    {"-Remaining-Requests", REQUESTS, REMAINING},
    {"-Reset-Requests", REQUESTS, RESET},
    {"-Remaining-Tokens", TOKENS, REMAINING},
    {"-Reset-Tokens", TOKENS, RESET},
    {"-Requests-Remaining", REQUESTS, REMAINING},
    {"-Requests-Reset", REQUESTS, RESET},
    {"-Tokens-Remaining", TOKENS, REMAINING},
    {"-Tokens-Reset", TOKENS, RESET},
    {"-Input-Tokens-Remaining", INPUT_TOKENS, REMAINING},
    {"-Input-Tokens-Reset", INPUT_TOKENS, RESET},
    {"-Output-Tokens-Remaining", OUTPUT_TOKENS, REMAINING},
    {"-Output-Tokens-Reset", OUTPUT_TOKENS, RESET},
};

/* Until the end of the parse, a reset that was not given is negative. */
static const struct sy_quota no_quota = {.remaining = -1, .reset_us = -1};

/* A quota without a count yields to any that has one. */
static struct sy_quota tighter(struct sy_quota a, struct sy_quota b)
{
    if (a.remaining != b.remaining)
        return (uint64_t)a.remaining < (uint64_t)b.remaining ? a : b;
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

/* Shopify's `32/40`: what is used, of how much. */
static struct sy_quota parse_fraction(const char *text)
{
    struct sy_quota quota = no_quota;
    int64_t used = 0;
    if (sy_read_integer(&text, &used) && *text == '/' && read_number(text + 1, 1, &quota.remaining))
        quota.remaining = sy_max(quota.remaining - used, 0);
    return quota;
}

/* As Go writes one: `12ms` or `6m0.5s`. Negative for anything else. */
static int64_t parse_duration_us(const char *text)
{
    static const struct {
        const char *name;
        int64_t us;
    } units[] = {
        {"ms", SY_MILLISECOND}, {"h", 3600 * SY_SECOND}, {"m", 60 * SY_SECOND}, {"s", SY_SECOND}};
    int64_t total_us = 0;
    do {
        const char *name = text + strspn(text, "0123456789.");
        size_t unit = 0;
        while (unit < SY_COUNT(units) && !sy_has_prefix(name, units[unit].name))
            unit++;
        int64_t millionths = 0;
        if (unit == SY_COUNT(units) || !sy_read_decimal(&text, SY_SECOND, &millionths) ||
            text != name)
            return -1;
        total_us = sy_add(total_us, sy_multiply(millionths, units[unit].us / 1000) / 1000);
        text += strlen(units[unit].name);
    } while (*text);
    return total_us;
}

/* Providers send a delay, a Unix time in seconds or milliseconds, or a date under the same name. */
static int64_t parse_reset_us(const char *text, const steady_headers *headers, int64_t wall_us)
{
    int64_t at_us = 0;
    if (read_number(text, SY_SECOND, &at_us)) {
        if (at_us < SY_UNIX_TIME_US)
            return at_us;
        at_us /= at_us >= 1000 * SY_UNIX_TIME_US ? 1000 : 1;
    } else if (sy_http_date_parse(text, wall_us / SY_SECOND, &at_us)) {
        at_us *= SY_SECOND;
    } else if (!sy_rfc3339_parse(text, &at_us)) {
        return parse_duration_us(text);
    }
    return sy_span_us(sy_server_time_us(headers, wall_us), at_us);
}

static struct sy_quota parse_pair(const char *const parts[PARTS], const steady_headers *headers,
                                  int64_t wall_us)
{
    struct sy_quota quota = no_quota;
    const char *reset = parts[RESET_AFTER] ? parts[RESET_AFTER] : parts[RESET];
    if (parts[REMAINING])
        read_number(parts[REMAINING], 1, &quota.remaining);
    if (reset)
        quota.reset_us = parse_reset_us(reset, headers, wall_us);
    return quota;
}

/* What follows the name's RateLimit, or NULL if it is another header. */
static const char *quota_suffix(const char *name)
{
    for (size_t i = 0; i < SY_COUNT(prefixes); i++)
        if (sy_lower(*name) == sy_lower(*prefixes[i]) && sy_has_prefix(name, prefixes[i]))
            return name + strlen(prefixes[i]);
    return NULL;
}

struct sy_quota sy_quota_parse(const steady_headers *headers, int64_t wall_us)
{
    struct sy_quota quota = no_quota;
    const char *pairs[COUNTED_KINDS][PARTS] = {0};
    const char *name = NULL;
    const char *value = NULL;
    for (size_t cursor = 0; steady_headers_next(headers, &cursor, &name, &value);) {
        const char *suffix = quota_suffix(name);
        if (suffix && !*suffix)
            quota = tighter(quota, parse_field(value));
        else if (sy_same_name(name, "X-Shopify-Shop-Api-Call-Limit"))
            quota = tighter(quota, parse_fraction(value));
        for (size_t i = 0; suffix && i < SY_COUNT(suffixes); i++)
            if (sy_same_name(suffix, suffixes[i].suffix))
                pairs[suffixes[i].counted][suffixes[i].part] = value;
    }
    for (size_t i = 0; i < COUNTED_KINDS; i++)
        quota = tighter(quota, parse_pair(pairs[i], headers, wall_us));
    quota.has_reset = quota.reset_us >= 0;
    if (!quota.has_reset)
        quota.reset_us = DEFAULT_RESET_US;
    return quota;
}
