/* Requests from rows of JSON, and the strings of JSON. */
#include "base/buffer.h"
#include "support/test.h"

#include <jansson.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>

static steady_request *read_row(const char *text)
{
    steady_error *error = NULL;
    steady_request *request = steady_request_from_json(text, strlen(text), &error);
    ck_assert_msg(request, "%s", steady_error_message(error));
    return request;
}

static void assert_refused(const char *text, const char *cause)
{
    steady_error *error = NULL;
    ck_assert_ptr_null(steady_request_from_json(text, strlen(text), &error));
    ck_assert_int_eq(steady_error_fault(error), STEADY_FAULT_INVALID);
    assert_contains(steady_error_message(error), cause);
    ck_assert_ptr_null(strstr(steady_error_message(error), "hush"));
    steady_error_free(error);
}

static const struct {
    const char *text, *method, *type, *body;
} good_rows[] = {
    {"{\"url\":\"/\",\"id\":1,\"meta\":{\"url\":[]},\"queue\":\"q\",\"json\":null}", "GET", NULL,
     ""},
    {"{\"\\u0075rl\":\"\\/\", \"json\": [ 19.90,\n1E+2, \"a b\\u0041\" ] }", "POST",
     "application/json", "[19.90,1E+2,\"a b\\u0041\"]"},
    {"{\"url\":\"/\",\"json\":{\"a\":{\"a\":1,\"b\":1},\"b\":[{\"a\":1},{\"a\":1}]}}", "POST",
     "application/json", "{\"a\":{\"a\":1,\"b\":1},\"b\":[{\"a\":1},{\"a\":1}]}"},
    {"{\"url\":\"/\",\"form\":{\"a\":0.10,\"b\":{\"c\":[true,null]},\"d\":[]}}", "POST",
     "application/x-www-form-urlencoded", "a=0.10&b%5Bc%5D%5B0%5D=true&b%5Bc%5D%5B1%5D=&d="},
    {"{\"url\":\"/\",\"method\":\"put\",\"body\":\"\\ud83d\\ude00\\ufffd\\n\"}", "PUT", NULL,
     "\xF0\x9F\x98\x80\xEF\xBF\xBD\n"},
    {"{\"headers\":{\"content-type\":\"a/b\"},\"url\":\"/\",\"json\":1}", "POST", "a/b", "1"},
    {"{\"headers\":{\"Content-Type\":null},\"url\":\"/\",\"json\":1}", "POST", NULL, "1"},
};

TEST_EACH(a_row_gives_its_request_with_numbers_as_typed, good_rows)
{
    steady_request *request = read_row(good_rows[row].text);
    ck_assert_str_eq(steady_request_url(request), "/");
    ck_assert_str_eq(steady_request_method(request), good_rows[row].method);
    ck_assert_pstr_eq(steady_headers_get(steady_request_headers(request), "Content-Type"),
                      good_rows[row].type);
    ck_assert_str_eq(steady_request_body(request, NULL), good_rows[row].body);
    steady_request_free(request);
}

TEST(a_row_may_give_a_key_and_a_scope)
{
    steady_request *request = read_row("{\"url\":\"/\",\"idempotency_key\":70.0,\"scope\":\"eu\"}");
    char scope[8];
    steady_options_get(steady_request_options(request), "scope", scope, sizeof scope);
    ck_assert_str_eq(scope, "eu");
    ck_assert_str_eq(steady_request_idempotency_key(request), "70");
    steady_request_free(request);
}

static const char *const bad_rows[][2] = {
    {"", "not JSON"},
    {"[\"hush\"]", "not a JSON object"},
    {"{\"url\" \"hush\"}", "at byte 8"},
    {"{\"url\":null}", "\"url\" is missing"},
    {"{\"url\\u0000\":\"hush\"}", "unknown field \"url\\u0000\""},
    {"{\"url\":\"hush\\u0000\"}", "\"url\" holds a NUL"},
    {"{\"url\":\"/\",\"scope\":[\"hush\"]}", "\"scope\" must be a string or a number"},
    {"{\"url\":\"/\",\"idempotency_key\":\"\"}", "\"idempotency_key\" is empty"},
    {"{\"url\":\"/\",\"idempotency_key\":1e3}", "exponent"},
    {"{\"url\":\"/\",\"form\":{},\"body\":\"hush\"}", "only one of"},
    {"{\"url\":\"/\",\"form\":{\"a\\u0000\":\"hush\"}}", "NUL"},
    {"{\"url\":\"/\",\"headers\":{\"A\":\"hush\\n\"}}", "A"},
    {"{\"url\":\"/\",\"json\":{\"a\":{},\"\\u0061\":\"hush\"}}", "duplicate object key"},
    {"{\"url\":\"/\",\"meta\":\"hush\\ud800\"}", "surrogate pair at byte 24"},
    {"{\"url\":\"/\",\"json\":\"hush\\x\"}", "bad escape"},
    {"{\"url\":\"/\",\"json\":\"hush\\u12\"}", "bad escape"},
    {"{\"url\":\"/\",\"json\":\"hush\t\"}", "control character"},
    {"{\"url\":\"/\",\"json\":\"hush\xC3\"}", "byte 24 is not UTF-8"},
};

TEST_EACH(a_bad_row_is_refused_with_its_cause_and_without_its_values, bad_rows)
{
    assert_refused(bad_rows[row][0], bad_rows[row][1]);
}

TEST(a_repeated_name_is_found_in_an_object_of_any_size)
{
    struct sy_buffer text = {0};
    sy_buffer_append_text(&text, "{\"url\":\"/\",\"json\":{");
    for (unsigned count = 1; count < 40; count++) {
        sy_buffer_printf(&text, "\"n%u\":0,", count);
        const size_t open_length = text.length;
        sy_buffer_append_text(&text, "\"other\":0}}");
        steady_request_free(read_row(text.bytes));
        sy_buffer_truncate(&text, open_length);
        sy_buffer_printf(&text, "\"n%u\":0}}", 1 + (unsigned)test_random_below(count));
        assert_refused(text.bytes, "duplicate object key \"n");
        sy_buffer_truncate(&text, open_length);
    }
    sy_buffer_free(&text);
}

TEST(quoted_bytes_read_back_the_same_if_and_only_if_they_are_utf_8)
{
    static const char alphabet[] = "a\"\\\n\x01\x7F\0\x80\x9F\xA0\xBF\xC0\xC2\xE0\xED\xF0\xF4";
    for (int round = 0; round < 5000; round++) {
        char bytes[4];
        const size_t length = test_random_below(sizeof bytes + 1);
        for (size_t i = 0; i < length; i++)
            bytes[i] = alphabet[test_random_below(sizeof alphabet - 1)];
        bool is_exact = false;
        char *quoted = steady_json_quote(bytes, length, &is_exact);
        json_t *read_back = json_loads(quoted, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        json_t *expected = json_stringn(bytes, length);
        ck_assert(read_back && is_exact == (expected != NULL));
        ck_assert(is_exact ? json_equal(read_back, expected) : !!strstr(quoted, "\xEF\xBF\xBD"));
        json_decref(expected);
        json_decref(read_back);
        free(quoted);
    }
}
