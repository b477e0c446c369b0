#include "guard/origin.h"

#define WALL_US (INT64_C(1735689600) * SY_SECOND)

static const struct {
    const char *headers[6];
    int64_t remaining;
    int64_t reset_ms;
} forms[] = {
    {{"RateLimit", "\"default\";r=50;t=30"}, 50, 30000},
    {{"ratelimit", "default; t=7; r=0; pk=:cHsdsRa894==:"}, 0, 7000},
    {{"RateLimit", "\"day\";r=50;t=900, \"hour\";r=5;t=9"}, 5, 9000},
    {{"RateLimit", "\"hour\";r=5;t=9", "RateLimit", "\"day\";r=50;t=900"}, 5, 9000},
    {{"RateLimit", "a;r=0;t=2, b;r=0;t=20, c;r=0;t=3"}, 0, 20000},
    {{"RateLimit", "\"a;r=0, \\\";r=1\";r=8;t=2"}, 8, 2000},
    {{"RateLimit", "\"default\";r=3"}, 3, 1000},
    {{"RateLimit", "limit=100, remaining=42, reset=5"}, 42, 5000},
    {{"RateLimit-Limit", "100", "RateLimit-Remaining", "9", "RateLimit-Reset", "12"}, 9, 12000},
    {{"RateLimit-Remaining", "76;w=21600"}, 76, 1000},
    {{"X-RateLimit-Remaining", "598.0", "X-RateLimit-Reset", "0.25"}, 598, 250},
    {{"x-rate-limit-reset", "1735689660", "x-rate-limit-remaining", "0"}, 0, 60000},
    {{"X-RateLimit-Remaining", "1", "X-RateLimit-Reset", "1735689601500"}, 1, 1500},
    {{"X-RateLimit-Remaining", "1", "X-RateLimit-Reset", "1735689000"}, 1, 0},
    {{"X-RateLimit-Remaining", "1", "X-RateLimit-Reset", "Wed, 01 Jan 2025 00:00:08 GMT"}, 1, 8000},
    {{"X-RateLimit-Remaining", "1", "X-RateLimit-Reset", "1735693210", "Date",
      "Wed, 01 Jan 2025 01:00:00 GMT"},
     1,
     10000},
    {{"X-RateLimit-Remaining", "2", "X-RateLimit-Reset", "1735689660", "X-RateLimit-Reset-After",
      "3"},
     2,
     3000},
    {{"X-RateLimit-Remaining", "2", "X-RateLimit-Reset-After", "3", "X-RateLimit-Reset",
      "1735689660"},
     2,
     3000},
    {{"X-RateLimit-Remaining", "4", "X-RateLimit-Reset", "soon"}, 4, 1000},
    {{"X-RateLimit-Remaining", "99999999999999999999999"}, INT64_MAX, 1000},
    {{"X-RateLimit-Remaining", "7", "RateLimit", "a;r=9;t=4"}, 7, 1000},
    {{"x-ratelimit-remaining-requests", "59", "x-ratelimit-reset-requests", "12ms"}, 59, 12},
    {{"x-ratelimit-remaining-requests", "0", "x-ratelimit-reset-requests", "1h6m0.5s"}, 0, 3960500},
    {{"x-ratelimit-remaining-requests", "1", "x-ratelimit-reset-requests", "6m0"}, 1, 1000},
    {{"x-ratelimit-remaining-requests", "9", "x-ratelimit-remaining-tokens", "0",
      "x-ratelimit-reset-tokens", "6m0s"},
     0,
     360000},
    {{"x-ratelimit-remaining-requests", "9", "x-ratelimit-remaining-tokens", "5000",
      "x-ratelimit-reset-tokens", "6m0s"},
     9,
     1000},
    {{"anthropic-ratelimit-requests-remaining", "3", "anthropic-ratelimit-requests-reset",
      "2025-01-01T00:00:42Z"},
     3,
     42000},
    {{"anthropic-ratelimit-tokens-remaining", "0", "anthropic-ratelimit-tokens-reset",
      "2024-12-31T18:30:01.25-05:30"},
     0,
     1250},
    {{"anthropic-ratelimit-output-tokens-remaining", "0", "anthropic-ratelimit-output-tokens-reset",
      "2025-01-01T01:01:00+01:00"},
     0,
     60000},
    {{"RateLimit-Remaining", "0", "RateLimit-Reset", "2025-02-30T00:00:00Z"}, 0, 1000},
    {{"RateLimit-Remaining", "0", "RateLimit-Reset", "2025-00-01T00:00:00Z"}, 0, 1000},
    {{"X-Shopify-Shop-Api-Call-Limit", "32/40"}, 8, 1000},
    {{"X-Shopify-Shop-Api-Call-Limit", "41/40"}, 0, 1000},
};

static const char *const no_quotas[][6] = {
    {NULL},
    {"Content-Type", "text/plain"},
    {"RateLimit-Policy", "\"default\";q=100;w=10"},
    {"RateLimit", ""},
    {"RateLimit", "\"open;r=0"},
    {"RateLimit", "a\\"},
    {"RateLimit", "a;r=-1;t=5"},
    {"RateLimit", "a;r=0x10"},
    {"X-RateLimit-Remaining", "-1"},
    {"X-RateLimit-Remaining", "unlimited", "X-RateLimit-Reset", "5"},
    {"X-RateLimit-Remaining-Storage", "0"},
    {"X-Shopify-Shop-Api-Call-Limit", "32"},
};

static struct sy_quota parse(const char *const pairs[6])
{
    steady_headers headers = {0};
    for (size_t i = 0; i < 6 && pairs[i]; i += 2)
        require(sy_headers_add(&headers, pairs[i], pairs[i + 1]));
    const struct sy_quota quota = sy_quota_parse(&headers, WALL_US);
    sy_headers_free(&headers);
    return quota;
}

TEST_EACH(the_usual_forms_are_read, forms)
{
    const struct sy_quota quota = parse(forms[row].headers);
    ck_assert_int_eq(quota.remaining, forms[row].remaining);
    ck_assert_int_eq(quota.reset_us, forms[row].reset_ms * SY_MILLISECOND);
}

TEST_EACH(junk_and_other_headers_announce_nothing, no_quotas)
{
    ck_assert_int_lt(parse(no_quotas[row]).remaining, 0);
}

static const struct {
    const char *headers[6];
    bool is_spent;
    int64_t hint_us;
} refusals[] = {
    {{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "7"}, true, 7 * SY_SECOND},
    {{"X-RateLimit-Reset", "7"}, false, 7 * SY_SECOND},
    {{"X-RateLimit-Remaining", "1", "X-RateLimit-Reset", "7"}, false, -1},
    {{"X-RateLimit-Remaining", "0"}, false, -1},
    {{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "soon"}, false, -1},
};

TEST_EACH(a_refusal_waits_for_the_reset_unless_calls_are_left_or_it_has_retry_after, refusals)
{
    const struct sy_quota quota = parse(refusals[row].headers);
    ck_assert_int_eq(sy_quota_is_spent(quota), refusals[row].is_spent);
    ck_assert_int_eq(sy_refusal_hint_us(-1, quota), refusals[row].hint_us);
    ck_assert_int_eq(sy_refusal_hint_us(0, quota), 0);
}

TEST(no_text_gives_a_negative_reset)
{
    static const char *const pieces[] = {"r=", "t=", "remaining=", "reset=", ";",
                                         ",",  "\"", "\\",         " ",      ".",
                                         "-",  "0",  "99999999999"};
    for (int i = 0; i < 10000; i++) {
        struct sy_buffer text = {0};
        for (uint64_t left = test_random_below(12); left > 0; left--)
            sy_buffer_append_text(&text, pieces[test_random_below(SY_COUNT(pieces))]);
        const char *value = sy_buffer_text(&text);
        const char *const pairs[] = {"RateLimit",       value, "RateLimit-Remaining", value,
                                     "RateLimit-Reset", value};
        require(parse(pairs).reset_us >= 0);
        sy_buffer_free(&text);
    }
}

static struct sy_observation announcing(int64_t remaining, int64_t reset_ms)
{
    struct sy_observation observation = ACCEPTED;
    observation.quota = (struct sy_quota){remaining, reset_ms * SY_MILLISECOND, true};
    return observation;
}

TEST(no_more_attempts_fly_than_the_quota_has_left)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, announcing(3, 5000), 1);
    ck_assert_int_eq(start_all(&origin), 3);
    ck_assert_int_eq(ask(&origin, SY_FIRST_ATTEMPT, NULL).verdict, SY_CROWDED);
}

TEST(a_spent_quota_holds_the_origin_until_its_reset_when_one_attempt_asks)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, announcing(4, 5000), 1);
    attempts(&origin, 1, announcing(0, 5000), 1);
    ck_assert_int_eq(ask(&origin, SY_FIRST_ATTEMPT, NULL).verdict, SY_HELD);
    ck_assert_int_eq(view(&origin).held_for_us, 5 * SY_SECOND);
    pass_ms(&origin, 5000);
    ck_assert_int_eq(start_all(&origin), 1);
}

TEST(a_distant_reset_is_asked_about_by_one_attempt_every_thirty_seconds)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, announcing(100, 3600000), 1);
    attempts(&origin, 1, announcing(0, 3600000), 1);
    ck_assert_int_eq(ask(&origin, SY_FIRST_ATTEMPT, NULL).until_us, origin.now_us + 30 * SY_SECOND);
    pass_ms(&origin, 30000);
    ck_assert_int_eq(start_all(&origin), 1);
}

TEST(a_quota_that_is_no_longer_announced_is_forgotten)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, announcing(1, 1000), 1);
    pass_ms(&origin, 31000);
    ck_assert_int_eq(start_all(&origin), 1000);
}

TEST(a_reply_that_was_overtaken_does_not_restore_the_quota)
{
    struct origin origin = new_origin();
    const struct sy_ticket slow = start(&origin);
    attempts(&origin, 1, announcing(0, 5000), 1);
    finish(&origin, slow, announcing(1, 5000));
    ck_assert_int_eq(ask(&origin, SY_FIRST_ATTEMPT, NULL).verdict, SY_HELD);
}

TEST(retry_after_outranks_the_reset)
{
    struct origin origin = new_origin();
    struct sy_observation refusal = pushed_back(2000);
    refusal.quota = announcing(0, 20000).quota;
    attempts(&origin, 1, refusal, 1);
    ck_assert_int_eq(view(&origin).held_for_us, 2 * SY_SECOND);
}

TEST(attempts_of_a_dead_member_stop_counting_after_ten_seconds)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, announcing(2, 25000), 1);
    ck_assert_int_eq(start_all(&origin), 2);
    pass_ms(&origin, 10000);
    ck_assert_int_eq(start_all(&origin), 2);
}

TEST(an_attempt_that_reached_the_guard_late_still_gives_back_its_place)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, announcing(1, 5000), 0);
    pass_ms(&origin, -1);
    attempts(&origin, 1, ACCEPTED, 2);
    ck_assert_int_eq(start_all(&origin), 1);
}

TEST(with_the_throttle_off_quotas_are_ignored)
{
    struct origin origin = new_origin();
    attempts(&origin, 1, announcing(0, 5000), 1);
    origin.rules.throttle = false;
    ck_assert_int_eq(start_all(&origin), 1000);
}
