/* Reading JSON in place. */
#include "content/json_scan.h"
#include "support/test.h"

#include <jansson.h>
#include <stdlib.h>
#include <steady/error.h>
#include <string.h>

static steady_json read_text(const char *text)
{
    return steady_json_read(text, strlen(text), NULL);
}

static const char *const members[][3] = {
    {"{\"data\":[{\"id\":\"a\"},{\"id\":\"b\"}]}", "data.-1.id", "b"},
    {"{\"data\":[{\"id\":\"a\"},{\"id\":\"b\"}]}", "data.0", "{\"id\":\"a\"}"},
    {"[1, 2]", "-2", "1"},
    {"[1, 2]", "-3", NULL},
    {"[1, 2]", "2", NULL},
    {"[1, 2]", "1x", NULL},
    {"[1, 2]", "", NULL},
    {"[ ]", "-1", NULL},
    {"{\"0\":19.90}", "0", "19.90"},
    {"{\"@odata.nextLink\":\"x\"}", "@odata.nextLink", "x"},
    {"{\"a.b\":{\"c.d\":[7]}}", "a.b.c.d.0", "7"},
    {"{\"a\":{\"c\":1},\"a.b\":2}", "a.b", "2"},
    {"{\"a.b\":2,\"a\":{\"b\":1}}", "a.b", "1"},
    {"{\"a\":1,\"a\":2}", "a", "2"},
    {"{\"a\":1}", "a.", NULL},
    {"{\"ab\":1}", "a", NULL},
    {"{\"\\u0061\\/\\\"\":true}", "a/\"", "true"},
    {"{\"x\":\"}\\\\\",\"y\":[\"]\\\"\"],\"a\":null}", "a", "null"},
    {"\xEF\xBB\xBF {\"n\":123456789012345678901234567890}\n", "n",
     "123456789012345678901234567890"},
    {"{\"n\":1e999,\"half\":\"\\ud83d!\"}", "half", "\xEF\xBF\xBD!"},
    {"{\"s\":\"\\ud83d\\ude00\\u00e9\\n\"}", "s", "\xF0\x9F\x98\x80\xC3\xA9\n"},
    {"{\"s\":\"\"}", "s", ""},
};

TEST_EACH(a_member_is_found_by_its_path, members)
{
    const steady_json whole = read_text(members[row][0]);
    const steady_json member = steady_json_member(whole, members[row][1]);
    const char *expected = members[row][2];
    char text[64];
    ck_assert_int_ne(whole.type, STEADY_JSON_NONE);
    ck_assert_int_eq(member.type != STEADY_JSON_NONE, expected != NULL);
    ck_assert_uint_eq(steady_json_text(member, text, sizeof text), expected ? strlen(expected) : 0);
    ck_assert_str_eq(text, expected ? expected : "");
    ck_assert_int_eq(sy_json_equals(member, text, strlen(text)), expected != NULL);
    ck_assert(!sy_json_equals(member, "other", 5));
}

TEST(text_is_cut_like_snprintf)
{
    char text[4];
    ck_assert_uint_eq(steady_json_text(read_text("\"a\\nbcd\""), text, sizeof text), 5);
    ck_assert_str_eq(text, "a\nb");
    ck_assert_uint_eq(steady_json_text(read_text("12"), NULL, 0), 2);
}

static const char *const flawed[][2] = {
    {"", "a value is expected at byte 1"},
    {"<html>", "a value is expected at byte 1"},
    {"{\"a\":\"cut", "a value is expected at byte 6"},
    {"[1 2]", "a comma or closing bracket is expected at byte 4"},
    {"{\"a\":1,}", "a name and a colon are expected at byte 8"},
    {"{} {}", "the end is expected at byte 4"},
};

TEST_EACH(a_flaw_is_named_with_its_place, flawed)
{
    steady_error *error = NULL;
    const char *text = flawed[row][0];
    ck_assert_int_eq(steady_json_read(text, strlen(text), &error).type, STEADY_JSON_NONE);
    assert_contains(steady_error_message(error), flawed[row][1]);
    steady_error_free(error);
}

TEST(nesting_is_limited)
{
    char text[2 * 2049];
    memset(text, '[', 2049);
    memset(text + 2049, ']', 2049);
    ck_assert_int_eq(steady_json_read(text + 1, sizeof text - 2, NULL).type, STEADY_JSON_ARRAY);
    ck_assert_int_eq(steady_json_read(text, sizeof text, NULL).type, STEADY_JSON_NONE);
}

TEST(the_grammar_is_that_of_jansson)
{
    static const char *const pieces[] = {"[", "]", "{",  "}",    "[",      "]",        ",", ":",
                                         "0", "1", "-",  ".5",   "e",      "E-1",      " ", "null",
                                         "t", ",", "[]", "true", "\"a\":", "\"]\\\"\""};
    int valid = 0;
    for (int i = 0; i < 100000; i++) {
        char text[128];
        char *end = text;
        for (uint64_t count = 1 + test_random_below(7); count > 0; count--)
            end = stpcpy(end, pieces[test_random_below(SY_COUNT(pieces))]);
        json_error_t cause;
        json_t *parsed = json_loads(text, JSON_DECODE_ANY, &cause);
        const steady_json value = read_text(text);
        size_t count = 0;
        steady_json element;
        for (size_t cursor = 0; steady_json_next(value, &cursor, NULL, &element);)
            count++;
        if ((parsed || json_error_code(&cause) != json_error_numeric_overflow) &&
            (!parsed != (value.type == STEADY_JSON_NONE) ||
             count != json_array_size(parsed) + json_object_size(parsed)))
            ck_abort_msg("they disagree on %s", text);
        valid += parsed != NULL;
        json_decref(parsed);
    }
    ck_assert_int_gt(valid, 1000);
}
