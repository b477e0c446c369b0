#include "options/options.h"
#include "support/test.h"

#include <string.h>

static const struct {
    const char *name;
    const char *given;
    const char *read_back;
} accepted[] = {
    {"deadline", "250ms", "250ms"},
    {"deadline", "1.5s", "1500ms"},
    {"deadline", "120", "2m"},
    {"deadline", ".5", "500ms"},
    {"deadline", "0", "0ms"},
    {"deadline", "0.0000001", "0.001ms"},
    {"key-retention", "48h", "2d"},
    {"attempt-timeout", "NONE", "none"},
    {"hedge", "auto", "auto"},
    {"max-response-size", "1K", "1k"},
    {"max-response-size", "1.5M", "1536k"},
    {"max-response-size", "0", "0"},
    {"budget-ratio", "0.25", "0.25"},
    {"budget-reserve", "0", "0"},
    {"rate", "200/s", "200/s"},
    {"rate", "90/m", "1.5/s"},
    {"rate", "7200/h", "2/s"},
    {"breaker", "Off", "false"},
    {"server-dedupes", "1", "true"},
    {"jitter", "Decorrelated", "decorrelated"},
    {"scope", "", ""},
    {"proxy", "", ""},
};

TEST_EACH(a_value_reads_back_in_its_plainest_form, accepted)
{
    steady_options *options = steady_options_new();
    ck_assert(steady_options_set(options, accepted[row].name, accepted[row].given));
    char text[64];
    ck_assert_uint_eq(steady_options_get(options, accepted[row].name, text, sizeof text),
                      strlen(accepted[row].read_back));
    ck_assert_str_eq(text, accepted[row].read_back);
    steady_options_free(options);
}

static const char *const refused[][2] = {
    {"deadline", "soon"},
    {"deadline", ""},
    {"deadline", "-1"},
    {"deadline", "1e3"},
    {"deadline", "1,5s"},
    {"deadline", "1M"},
    {"deadline", "1.2.3"},
    {"deadline", "."},
    {"deadline", "nan"},
    {"base-delay", "none"},
    {"deadline", "99999999999999999999999h"},
    {"deadline", NULL},
    {"attempt-timeout", "0"},
    {"max-attempts", "0"},
    {"max-attempts", "2.5"},
    {"max-attempts", "3x"},
    {"max-attempts", "18446744073709551619"},
    {"max-response-size", "99999999999G"},
    {"rate", "0/s"},
    {"rate", "5/day"},
    {"concurrency", "0"},
    {"breaker", "maybe"},
    {"jitter", "ful"},
    {"jitter", "full|equal"},
    {"profile", "acme"},
    {"key-header", "Two Words"},
    {"bearer", ""},
    {"service", "a\r\nb"},
    {"in-flight-status", "200"},
    {"dedupe-endpoints", "/charges"},
    {"dedupe-endpoints", "POST charges"},
    {"dedupe-endpoints", "POST /a/*/b"},
    {"dedupe-endpoints", "POST /a*"},
    {"dedupe-endpoints", "POST /a?b=c"},
    {"no-such-option", "1"},
};

TEST_EACH(a_bad_value_is_named_and_changes_nothing, refused)
{
    steady_options *options = steady_options_new();
    ck_assert(!steady_options_set(options, refused[row][0], refused[row][1]));
    assert_contains(steady_options_error(options), refused[row][0]);
    ck_assert(!steady_options_is_set(options, refused[row][0]));
    steady_options_free(options);
}

TEST(an_error_never_shows_a_secret)
{
    static const char *const slips[][2] = {{"bearer", "hush\n"}, {"bearer=hush", "x"}};
    for (size_t i = 0; i < SY_COUNT(slips); i++) {
        steady_options *options = steady_options_new();
        ck_assert(!steady_options_set(options, slips[i][0], slips[i][1]));
        ck_assert_ptr_null(strstr(steady_options_error(options), "hush"));
        steady_options_free(options);
    }
}

TEST(typed_setters_agree_with_text)
{
    steady_options *options = steady_options_new();
    ck_assert(steady_options_set_bool(options, "breaker", false));
    ck_assert(steady_options_set_integer(options, "max-response-size", 2048));
    ck_assert(steady_options_set_number(options, "rate", 2.5));
    ck_assert(steady_options_set_duration_ms(options, "deadline", 1500));
    struct sy_settings settings;
    sy_settings_resolve(&settings, options, NULL);
    ck_assert(!settings.guard.breaker);
    ck_assert_int_eq(settings.max_response_size, 2048);
    ck_assert_double_eq(settings.guard.rate_per_s, 2.5);
    ck_assert_int_eq(settings.deadline_us, 1500000);
    steady_options_free(options);
}

TEST(typed_setters_refuse_another_type_or_a_value_out_of_range)
{
    steady_options *options = steady_options_new();
    ck_assert(!steady_options_set_integer(options, "deadline", 5));
    ck_assert(!steady_options_set_bool(options, "scope", true));
    ck_assert(!steady_options_set_integer(options, "concurrency", -1));
    ck_assert(!steady_options_set_duration_ms(options, "hedge", -1));
    ck_assert(!steady_options_set_duration_ms(options, "attempt-timeout", INT64_MAX));
    ck_assert(!steady_options_set_number(options, "budget-ratio", __builtin_nan("")));
    ck_assert(!steady_options_set_number(options, "rate", 1e300));
    assert_contains(steady_options_error(options), "deadline");
    steady_options_free(options);
}

TEST(whatever_is_accepted_reads_back_as_text_that_means_the_same)
{
    static const char *const pieces[] = {"0", "1", "7",  "25", "999999", ".",    "ms",   "s",
                                         "m", "k", "/s", "/h", "-",      "none", "auto", "on"};
    int round_trips = 0;
    for (int i = 0; i < 5000; i++) {
        const char *name =
            steady_option_describe(test_random_below(steady_option_count()), STEADY_OPTION_NAME);
        char given[64];
        char *end = given;
        for (uint64_t count = 1 + test_random_below(4); count > 0; count--)
            end = stpcpy(end, pieces[test_random_below(SY_COUNT(pieces))]);
        steady_options *options = steady_options_new();
        if (steady_options_set(options, name, given)) {
            char first[64];
            char second[64];
            steady_options_get(options, name, first, sizeof first);
            ck_assert_msg(steady_options_set(options, name, first), "%s=%s", name, given);
            steady_options_get(options, name, second, sizeof second);
            ck_assert_str_eq(first, second);
            round_trips++;
        }
        steady_options_free(options);
    }
    ck_assert_int_gt(round_trips, 500);
}
