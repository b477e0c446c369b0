#include "telemetry/context.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    INVALID_VERSION = 0xFF,
    RANDOM_ID = 2
};

static const char digits[] = "0123456789abcdef";

/* Reads exactly this many lower-case digits. */
static bool read_hex(const char **text, int count, uint64_t *value)
{
    for (*value = 0; count-- > 0; ++*text) {
        const char *digit = memchr(digits, **text, sizeof digits - 1);
        if (!digit)
            return false;
        *value = *value << 4U | (uint64_t)(digit - digits);
    }
    return true;
}

static bool read_field(const char **text, int count, uint64_t *value)
{
    return *(*text)++ == '-' && read_hex(text, count, value);
}

bool sy_trace_parse(struct sy_trace *trace, const char *traceparent)
{
    if (!traceparent)
        return false;
    const char *text = traceparent + strspn(traceparent, " \t");
    struct sy_trace found = {0};
    uint64_t version = 0;
    uint64_t flags = 0;
    if (!read_hex(&text, 2, &version) || !read_field(&text, 16, &found.id[0]) ||
        !read_hex(&text, 16, &found.id[1]) || !read_field(&text, 16, &found.parent_span) ||
        !read_field(&text, 2, &flags))
        return false;
    /* Later versions may add fields. */
    const bool ends = text[strspn(text, " \t")] == '\0' || (version > 0 && *text == '-');
    if (!ends || version == INVALID_VERSION || !sy_trace_is_set(&found) || found.parent_span == 0)
        return false;
    found.flags = (uint8_t)(flags & (SY_TRACE_SAMPLED | RANDOM_ID));
    *trace = found;
    return true;
}

static uint64_t valid_id(uint64_t random)
{
    return random ? random : 1;
}

void sy_trace_begin(struct sy_trace *trace, const uint64_t random[3])
{
    if (!sy_trace_is_set(trace))
        *trace =
            (struct sy_trace){.id = {random[0], valid_id(random[1])}, .flags = SY_TRACE_SAMPLED};
    trace->call_span = valid_id(random[2]);
}

uint64_t sy_trace_attempt_span(const struct sy_trace *trace, size_t attempt)
{
    uint64_t state = trace->call_span + attempt;
    return trace->call_span ? valid_id(sy_random_next(&state)) : trace->parent_span;
}

char *sy_trace_write_hex(char *text, int count, uint64_t value)
{
    for (int at = count; at-- > 0; value >>= 4U)
        text[at] = digits[value % 16];
    return text + count;
}

void sy_trace_format(const struct sy_trace *trace, size_t attempt, char text[SY_TRACEPARENT_SIZE])
{
    (void)snprintf(text, SY_TRACEPARENT_SIZE, "00-%016" PRIx64 "%016" PRIx64 "-%016" PRIx64 "-%02x",
                   trace->id[0], trace->id[1], sy_trace_attempt_span(trace, attempt), trace->flags);
}
