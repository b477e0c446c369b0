#include "policy/deadline.h"

#include "support/test.h"

static const struct {
    enum sy_deadline_header header;
    int64_t remaining_us;
    const char *name, *value;
} outgoing[] = {
    {SY_DEADLINE_REQUEST_TIMEOUT, 29999999, "X-Request-Timeout-Ms", "29999"},
    {SY_DEADLINE_REQUEST_TIMEOUT, 999, "X-Request-Timeout-Ms", "1"},
    {SY_DEADLINE_CONNECT, -5000, "Connect-Timeout-Ms", "1"},
    {SY_DEADLINE_CONNECT, SY_NEVER - 1, "Connect-Timeout-Ms", "9999999999"},
    {SY_DEADLINE_ENVOY, 0, "x-envoy-upstream-rq-timeout-ms", "1"},
    {SY_DEADLINE_GRPC, 0, "grpc-timeout", "1m"},
    {SY_DEADLINE_GRPC, 99999999999, "grpc-timeout", "99999999m"},
    {SY_DEADLINE_GRPC, 100000000000, "grpc-timeout", "100000S"},
    {SY_DEADLINE_GRPC, 100000000 * SY_SECOND, "grpc-timeout", "1666666M"},
    {SY_DEADLINE_GRPC, SY_NEVER - 1, "grpc-timeout", "99999999H"},
};

TEST_EACH(the_time_is_sent_rounded_down_but_never_as_zero, outgoing)
{
    char value[SY_DEADLINE_VALUE_SIZE];
    const char *name = sy_deadline_format(outgoing[row].header, outgoing[row].remaining_us, value);
    ck_assert_str_eq(name, outgoing[row].name);
    ck_assert_str_eq(value, outgoing[row].value);
}

TEST(nothing_is_sent_without_a_header_or_a_deadline)
{
    char value[SY_DEADLINE_VALUE_SIZE];
    ck_assert_ptr_null(sy_deadline_format(SY_DEADLINE_NO_HEADER, SY_SECOND, value));
    ck_assert_ptr_null(sy_deadline_format(SY_DEADLINE_GRPC, SY_NEVER, value));
}

enum {
    REFUSED = -1
};

static const struct {
    const char *name, *value;
    int64_t remaining_us;
} incoming[] = {
    {"x-request-timeout-ms", "250", 250000},
    {"X-Request-Timeout-Ms", " 2.5\t", 2500},
    {"X-Request-Timeout-Ms", "0", 0},
    {"X-Request-Timeout-Ms", "-20", 0},
    {"X-Request-Timeout-Ms", "99999999999999999999", SY_NEVER},
    {"Connect-Timeout-Ms", "7", 7000},
    {"X-Envoy-Expected-Rq-Timeout-Ms", "0", 0},
    {"grpc-timeout", "2H", 7200 * SY_SECOND},
    {"grpc-timeout", "2M", 120 * SY_SECOND},
    {"grpc-timeout", "2S", 2 * SY_SECOND},
    {"grpc-timeout", "2m", 2000},
    {"grpc-timeout", "2u", 2},
    {"grpc-timeout", "2999n", 2},
    {"grpc-timeout", "1n", 0},
    {"grpc-timeout", "99999999999999999999H", SY_NEVER},
    {"grpc-timeout", "2", REFUSED},
    {"grpc-timeout", "S", REFUSED},
    {"grpc-timeout", "2s", REFUSED},
    {"grpc-timeout", "2ms", REFUSED},
    {"X-Request-Timeout-Ms", "", REFUSED},
    {"X-Request-Timeout-Ms", "-", REFUSED},
    {"X-Request-Timeout-Ms", "5s", REFUSED},
    {"X-Request-Timeout-Ms", "5 6", REFUSED},
    {"x-envoy-upstream-rq-timeout-ms", "5", REFUSED},
    {"Content-Length", "5", REFUSED},
};

TEST_EACH(an_incoming_header_gives_its_time_or_is_refused, incoming)
{
    int64_t remaining_us = REFUSED;
    const bool parsed = sy_deadline_parse(incoming[row].name, incoming[row].value, &remaining_us);
    ck_assert(parsed == (incoming[row].remaining_us != REFUSED));
    ck_assert_int_eq(remaining_us, incoming[row].remaining_us);
}

static const enum sy_deadline_header read_back[] = {SY_DEADLINE_REQUEST_TIMEOUT, SY_DEADLINE_GRPC,
                                                    SY_DEADLINE_CONNECT};

TEST_EACH(a_deadline_that_is_passed_on_neither_grows_nor_expires, read_back)
{
    for (int round = 0; round < 20000; round++) {
        const int64_t sent_us = 1000 + (int64_t)(test_random() >> (2 + test_random_below(62)));
        char value[SY_DEADLINE_VALUE_SIZE];
        const char *name = sy_deadline_format(read_back[row], sent_us, value);
        int64_t read_us = 0;
        if (!sy_deadline_parse(name, value, &read_us) || read_us <= 0 || read_us > sent_us)
            ck_abort_msg("%jd us became %s", (intmax_t)sent_us, value);
    }
}

TEST(a_write_needs_more_time_left_than_a_read)
{
    ck_assert_int_eq(sy_min_attempt_us(-1, true, 30 * SY_SECOND), 10 * SY_MILLISECOND);
    ck_assert_int_eq(sy_min_attempt_us(-1, false, 30 * SY_SECOND), SY_SECOND);
    ck_assert_int_eq(sy_min_attempt_us(-1, false, SY_SECOND), SY_SECOND / 2);
}

TEST(a_configured_minimum_is_used_as_it_is)
{
    ck_assert_int_eq(sy_min_attempt_us(0, false, 30 * SY_SECOND), 0);
    ck_assert_int_eq(sy_min_attempt_us(5 * SY_SECOND, true, SY_SECOND), 5 * SY_SECOND);
}
