#include "content/json.h"

#include "content/key_field.h"
#include "support/disk.h"
#include "support/test.h"

#include <jansson.h>
#include <locale.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_dump(json_t *value, const char *expected)
{
    size_t length = 0;
    char *text = steady_json_dump(value, &length);
    ck_assert_pstr_eq(text, expected);
    ck_assert_uint_eq(length, expected ? strlen(expected) : 0);
    free(text);
    json_decref(value);
}

static json_t *load(const char *text)
{
    return sy_json_load(steady_json_read(text, strlen(text), NULL), NULL);
}

static const char *const loaded[][2] = {
    {" {\"a\" : [1, {\"b\":{}, \"\":[]}], \"c\":null,\"c\":true} ",
     "{\"a\":[1,{\"b\":{},\"\":[]}],\"c\":true}"},
    {"[-9223372036854775808,18446744073709551616,-1e999,1E2]",
     "[-9223372036854775808,1.8446744073709552e+19,-1.7976931348623157e+308,100.0]"},
    {"\xEF\xBB\xBF{\"a\\u0000b\":\"\\ud83d\\u0000\"}", "{\"a\\u0000b\":\"\xEF\xBF\xBD\\u0000\"}"},
    {"false", "false"},
    {"[\"\xFF\"]", NULL},
};

TEST_EACH(any_valid_json_can_be_loaded, loaded)
{
    assert_dump(load(loaded[row][0]), loaded[row][1]);
}

TEST(each_real_takes_its_own_fewest_digits)
{
    assert_dump(json_pack("[f,f,f,f,f,f,f]", 19.99, 0.1 + 0.2, -0.07, 5.0, -0.0, 1e22, 5e-324),
                "[19.99,0.30000000000000004,-0.07,5.0,-0.0,1e+22,5e-324]");
    assert_dump(json_real(19.99), "19.99");
}

TEST(text_and_integers_beside_a_real_stay_as_they_are)
{
    assert_dump(json_pack("{s:s,s:I,s:b,s:f}", "0.10\\", "\"19.989999999999998", "n",
                          (json_int_t)INT64_MAX, "e", 0, "r", 0.1),
                "{\"0.10\\\\\":\"\\\"19.989999999999998\",\"n\":9223372036854775807,\"e\":false,"
                "\"r\":0.1}");
}

TEST(shortening_a_real_leaves_digits_in_text_alone)
{
    assert_dump(json_pack("{s:s,s:i,s:f,s:f}", "0.10\\", "\"19.989999999999998", "n", -10, "r",
                          -0.0001, "1e2", 19.99),
                "{\"0.10\\\\\":\"\\\"19.989999999999998\",\"n\":-10,\"r\":-0.0001,\"1e2\":19.99}");
}

TEST(all_but_reals_is_written_as_jansson_writes_it)
{
    for (int round = 0; round < 1000; round++) {
        char string[] = "...\xC3\xA9";
        for (size_t i = 0; i < 3; i++)
            string[i] = (char)test_random_below(128);
        const size_t length = round % 4 == 0 ? 5 : test_random_below(4);
        json_t *value = json_pack("{s%:[s%,I,{},[],n,b]}", string, length, string, length,
                                  (json_int_t)test_random(), round % 2);
        char *expected = json_dumps(value, JSON_COMPACT);
        ck_assert_ptr_nonnull(expected);
        assert_dump(value, expected);
        free(expected);
    }
}

TEST(thousandths_lose_their_trailing_zeros_and_nothing_else)
{
    assert_dump(json_pack("[f,f,f,f,f,f]", 0.0, 0.001, 0.0005, 10.05, 999999999999.999, 1e12),
                "[0.0,0.001,0.0005,10.05,999999999999.999,1000000000000.0]");
}

TEST(any_real_reads_back_the_same)
{
    for (int round = 0; round < 3000; round++) {
        const uint64_t bits = test_random();
        double real = 0;
        memcpy(&real, &bits, sizeof real);
        json_t *value = json_real(isfinite(real) ? real : 0);
        char *text = steady_json_dump(value, NULL);
        json_t *again = json_loads(text, JSON_DECODE_ANY, NULL);
        ck_assert_msg(json_equal(value, again), "%s", text);
        json_decref(again);
        json_decref(value);
        free(text);
    }
}

TEST(any_price_keeps_its_cents)
{
    for (int round = 0; round < 2000; round++) {
        const int cents = (int)test_random_below(100000000) * 10 + 1 + (int)test_random_below(9);
        char price[20];
        (void)snprintf(price, sizeof price, "%d.%02d", cents / 100, cents % 100);
        assert_dump(json_real(cents / 100.0), price);
    }
}

/* The machine may have no such locale, so one is compiled. */
static void use_decimal_comma(void)
{
    disk_write_text("map", "<code_set_name> TINY\n<escape_char> /\nCHARMAP\n<U002C> /x2c\n"
                           "END CHARMAP\n");
    disk_write_text("source", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\n"
                              "grouping -1\nEND LC_NUMERIC\n");
    const char *command[] = {"localedef", "--quiet", "-cfmap", "-isource", "./comma", NULL};
    pid_t child = 0;
    ck_assert_int_eq(posix_spawnp(&child, command[0], NULL, NULL, sy_unconst(command), environ), 0);
    waitpid(child, NULL, 0);
    setenv("LOCPATH", test_folder(), 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));
    unsetenv("LOCPATH");
}

TEST(a_locale_with_a_decimal_comma_changes_nothing)
{
    use_decimal_comma();
    assert_dump(json_pack("[f,f]", 19.99, -0.5), "[19.99,-0.5]");
    assert_dump(load("[19.99,-5e-1]"), "[19.99,-0.5]");
    ck_assert_str_eq(localeconv()->decimal_point, ",");
}

TEST(deep_nesting_and_broken_text_give_no_dump)
{
    json_t *value = json_array();
    for (int depth = 1; depth < 512; depth++)
        value = json_pack("[o]", value);
    char *text = steady_json_dump(value, NULL);
    ck_assert_uint_eq(strlen(text), 1024);
    free(text);
    assert_dump(json_pack("{so}", "deeper", value), NULL);
    assert_dump(json_string_nocheck("\xff"), NULL);
    value = json_object();
    json_object_set_new_nocheck(value, "name\xff", json_true());
    assert_dump(value, NULL);
    assert_dump(NULL, NULL);
}

static struct sy_buffer lend(const char *text)
{
    return (struct sy_buffer){.bytes = sy_unconst(text), .length = strlen(text)};
}

static const struct {
    const char *body, *keyed;
} bodies[] = {
    {"{}", "{\"key\":\"a\\\"b\"}"},
    {"{\"s\":\"\\ud83d\"}", "{\"key\":\"a\\\"b\",\"s\":\"\\ud83d\"}"},
    {" \r\n{ }\n", " \r\n{\"key\":\"a\\\"b\" }\n"},
    {"{\"n\": 1.10, \"big\":123456789012345678901, \"o\":{\"key\":1}}",
     "{\"key\":\"a\\\"b\",\"n\": 1.10, \"big\":123456789012345678901, \"o\":{\"key\":1}}"},
};

TEST_EACH(a_key_joins_a_body_whose_other_bytes_stay, bodies)
{
    const struct sy_buffer body = lend(bodies[row].body);
    struct sy_buffer keyed = {0};
    char *key = NULL;
    ck_assert(sy_key_field_find(&body, "key", &key, NULL));
    ck_assert_ptr_null(key);
    ck_assert(sy_key_field_insert(&keyed, &body, "key", "a\"b"));
    ck_assert_str_eq(keyed.bytes, bodies[row].keyed);
    ck_assert(sy_key_field_find(&keyed, "key", &key, NULL));
    ck_assert_str_eq(key, "a\"b");
    free(key);
    sy_buffer_free(&keyed);
}

static const char *const keyless[] = {"",  "[]",          "a=1",
                                      "{", "{\"key\":7}", "{\"key\":\"a\\u0000\"}"};

TEST_EACH(a_body_that_cannot_carry_a_key_is_refused, keyless)
{
    const struct sy_buffer body = lend(keyless[row]);
    steady_error *error = NULL;
    char *key = NULL;
    ck_assert(!sy_key_field_find(&body, "key", &key, &error));
    ck_assert_int_eq(steady_error_fault(error), STEADY_FAULT_INVALID);
    assert_contains(steady_error_message(error), "\"key\"");
    steady_error_free(error);
}
