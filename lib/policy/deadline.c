#include "policy/deadline.h"

#include <string.h>

#define MAX_MILLISECONDS INT64_C(9999999999) /* the ten digits of Connect-Timeout-Ms */
#define MAX_GRPC_COUNT INT64_C(99999999)

/* Envoy is instructed under one name, and passes the time on under another. */
static const struct {
    const char *outgoing;
    const char *incoming;
} names[] = {
    [SY_DEADLINE_REQUEST_TIMEOUT] = {"X-Request-Timeout-Ms", "X-Request-Timeout-Ms"},
    [SY_DEADLINE_GRPC] = {"grpc-timeout", "grpc-timeout"},
    [SY_DEADLINE_CONNECT] = {"Connect-Timeout-Ms", "Connect-Timeout-Ms"},
    [SY_DEADLINE_ENVOY] = {"x-envoy-upstream-rq-timeout-ms", "x-envoy-expected-rq-timeout-ms"},
};

static const struct {
    char letter;
    int64_t us;
} grpc_units[] = {
    {'u', 1},
    {'m', SY_MILLISECOND},
    {'S', SY_SECOND},
    {'M', 60 * SY_SECOND},
    {'H', 3600 * SY_SECOND},
};

/* Rounds down, so that the server stops no later than we do, but never to 0, which some servers
 * take for no limit. */
static int64_t count_units(int64_t remaining_us, int64_t unit_us, int64_t most)
{
    return sy_min(sy_max(remaining_us / unit_us, 1), most);
}

/* In milliseconds, or the first larger unit that needs no more than eight digits. */
static void format_grpc(int64_t remaining_us, char value[SY_DEADLINE_VALUE_SIZE])
{
    size_t unit = 1;
    while (unit + 1 < SY_COUNT(grpc_units) && remaining_us / grpc_units[unit].us > MAX_GRPC_COUNT)
        unit++;
    const size_t length =
        sy_write_integer(value, count_units(remaining_us, grpc_units[unit].us, MAX_GRPC_COUNT));
    value[length] = grpc_units[unit].letter;
    value[length + 1] = '\0';
}

const char *sy_deadline_format(enum sy_deadline_header header, int64_t remaining_us,
                               char value[SY_DEADLINE_VALUE_SIZE])
{
    if (header == SY_DEADLINE_NO_HEADER || remaining_us == SY_NEVER)
        return NULL;
    if (header == SY_DEADLINE_GRPC)
        format_grpc(remaining_us, value);
    else
        sy_write_integer(value, count_units(remaining_us, SY_MILLISECOND, MAX_MILLISECONDS));
    return names[header].outgoing;
}

static bool read_grpc(const char **text, int64_t *time_us)
{
    int64_t count = 0;
    if (!sy_read_integer(text, &count))
        return false;
    const char letter = *(*text)++;
    for (size_t unit = 0; unit < SY_COUNT(grpc_units); unit++)
        if (letter == grpc_units[unit].letter) {
            *time_us = sy_multiply(count, grpc_units[unit].us);
            return true;
        }
    *time_us = count / 1000;
    return letter == 'n';
}

bool sy_deadline_parse(const char *name, const char *value, int64_t *remaining_us)
{
    size_t header = 0;
    while (!sy_same_name(name, names[header].incoming))
        if (++header == SY_COUNT(names))
            return false;
    value += strspn(value, " \t");
    /* A caller that is already late may say so. Ignoring it would lift the limit altogether. */
    const bool overdue = *value == '-';
    value += overdue;
    int64_t time_us = 0;
    const bool valid = header == SY_DEADLINE_GRPC
                           ? read_grpc(&value, &time_us)
                           : sy_read_decimal(&value, SY_MILLISECOND, &time_us);
    if (!valid || value[strspn(value, " \t")])
        return false;
    *remaining_us = overdue ? 0 : time_us;
    return true;
}

int64_t sy_min_attempt_us(int64_t configured_us, bool is_read, int64_t span_us)
{
    if (configured_us >= 0)
        return configured_us;
    return is_read ? 10 * SY_MILLISECOND : sy_min(SY_SECOND, span_us / 2);
}
