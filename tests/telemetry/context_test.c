#include "support/test.h"
#include "telemetry/context.h"

#include <stdlib.h>
#include <string.h>

#define TRACE "0123456789abcdef00000000000000ff"
#define SPAN "00fedcba98765432"
#define PARENT "00-" TRACE "-" SPAN "-01"

static const struct {
    const char *given;
    const char *passed_on;
} valid[] = {
    {PARENT, PARENT},
    {" \t" PARENT " ", PARENT},
    {"00-" TRACE "-" SPAN "-00", "00-" TRACE "-" SPAN "-00"},
    {"00-" TRACE "-" SPAN "-ff", "00-" TRACE "-" SPAN "-03"},
    {"7a-" TRACE "-" SPAN "-01-more", PARENT},
};

TEST_EACH(a_traceparent_is_passed_on_in_the_version_we_know, valid)
{
    struct sy_trace trace = {0};
    char text[SY_TRACEPARENT_SIZE];
    ck_assert(sy_trace_parse(&trace, valid[row].given));
    sy_trace_format(&trace, 2, text);
    ck_assert_str_eq(text, valid[row].passed_on);
}

static const char *const invalid[] = {
    NULL,
    "ff-" TRACE "-" SPAN "-01",
    (PARENT "-more"),
    (PARENT "\r\nX: y"),
    (PARENT "," PARENT),
    "01-" TRACE "-" SPAN "-01x",
    "00-00000000000000000000000000000000-" SPAN "-01",
    "00-" TRACE "-0000000000000000-01",
    "00-0123456789ABCDEF00000000000000FF-" SPAN "-01",
    "00_" TRACE "_" SPAN "_01",
};

TEST_EACH(an_invalid_traceparent_is_ignored, invalid)
{
    struct sy_trace trace = {0};
    ck_assert(!sy_trace_parse(&trace, invalid[row]));
    ck_assert(!sy_trace_is_set(&trace));
}

TEST(no_prefix_of_a_traceparent_parses)
{
    for (size_t length = 0; length < strlen(PARENT); length++) {
        char *prefix = strndup(PARENT, length);
        ck_assert(!sy_trace_parse(&(struct sy_trace){0}, prefix));
        free(prefix);
    }
}

TEST(ids_are_valid_whatever_the_random_numbers)
{
    for (int round = 0; round < 100; round++) {
        const uint64_t any = round == 0 ? 0 : test_random();
        struct sy_trace trace = {0};
        struct sy_trace sent = {0};
        char text[SY_TRACEPARENT_SIZE];
        sy_trace_begin(&trace, (const uint64_t[]){any, any, any});
        sy_trace_format(&trace, 1, text);
        ck_assert(sy_trace_parse(&sent, text));
        ck_assert_mem_eq(sent.id, trace.id, sizeof sent.id);
        ck_assert(sent.parent_span != trace.call_span);
        ck_assert(sent.parent_span != sy_trace_attempt_span(&trace, 2));
    }
}
