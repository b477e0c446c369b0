#include "transport/url.h"

#include "base/text.h"
#include "support/disk.h"
#include "support/test.h"

#include <stdlib.h>
#include <steady/error.h>
#include <string.h>

static const struct {
    const char *text, *origin, *target;
} absolute[] = {
    {"http://a.test", "http://a.test:80", "/"},
    {"HTTPS://API.Test/Pay?Q=1#part", "https://api.test:443", "/Pay?Q=1"},
    {"https://a.test:443/", "https://a.test:443", "/"},
    {"http://a.test:0080/", "http://a.test:80", "/"},
    {"http://a.test:/x", "http://a.test:80", "/x"},
    {"http://a.test?q=/", "http://a.test:80", "/?q=/"},
    {"http://a.test/x?", "http://a.test:80", "/x"},
    {"http://me:pw@a.test:81/x@y", "http://a.test:81", "/x@y"},
    {"http://B\303\274cher.test/", "http://xn--bcher-kva.test:80", "/"},
    {"https://fa%C3%9F.test:8/", "https://xn--fa-hia.test:8", "/"},
    {"http://[::1]/", "http://[::1]:80", "/"},
    {"http://[::1]:8080/", "http://[::1]:8080", "/"},
    {"http://a.test/a/../b/%2F%20", "http://a.test:80", "/b/%2F%20"},
};

TEST_EACH(a_url_has_an_origin_and_a_target, absolute)
{
    struct sy_url *url = sy_url_parse(absolute[row].text, NULL, NULL);
    ck_assert_ptr_nonnull(url);
    ck_assert_str_eq(url->origin, absolute[row].origin);
    ck_assert_str_eq(url->target, absolute[row].target);
    ck_assert(url->is_https == (url->origin[4] == 's'));
    sy_url_release(url);
}

TEST(text_beyond_ascii_is_escaped_as_it_will_be_sent)
{
    struct sy_url *url = sy_url_parse("http://a.test/caf\xc3\xa9?q=\xc3\xa9", NULL, NULL);
    ck_assert_int_eq(strcasecmp(url->target, "/caf%C3%A9?q=%C3%A9"), 0);
    sy_url_release(url);
}

static const struct {
    const char *reference, *text;
} references[] = {
    {"g", "https://a.test/b/c/g"},
    {"../g?y", "https://a.test/b/g?y"},
    {"../../../g", "https://a.test/g"},
    {"/g#s", "https://a.test/g"},
    {"?y=/z", "https://a.test/b/c/d?y=/z"},
    {"?", "https://a.test/b/c/d"},
    {"", "https://a.test/b/c/d?q=/r"},
    {"#s", "https://a.test/b/c/d?q=/r"},
    {"/my file", "https://a.test/my%20file"},
    {"/go?to=http://b.test/", "https://a.test/go?to=http://b.test/"},
    {"//b.test/g", "https://b.test/g"},
    {"http://b.test", "http://b.test/"},
};

TEST_EACH(a_reference_is_resolved_against_its_base, references)
{
    struct sy_url *base = sy_url_parse("https://a.test/b/c/d?q=/r#f", NULL, NULL);
    struct sy_url *url = sy_url_parse(references[row].reference, base, NULL);
    ck_assert_ptr_nonnull(url);
    ck_assert_str_eq(url->text, references[row].text);
    sy_url_release(url);
    sy_url_release(base);
}

static const char *const bad_anywhere[] = {
    "file:///dev/null",         "ftp://me:hush@a.test/",
    "mailto:me@a.test",         "http:/a.test",
    "http:///a.test",           "http://",
    "http://a.test:99999/",     "http://[::1/?k=hush",
    "http://a.test/\r\nX: y",   "http://me:hush/x@a.test/",
    "http://me:hush#x@a.test/", "///a.test",
};

TEST_EACH(a_bad_url_is_refused_without_showing_its_secrets, bad_anywhere)
{
    struct sy_url *base = sy_url_parse("http://base.test/", NULL, NULL);
    ck_assert_ptr_null(sy_url_parse(bad_anywhere[row], base, NULL));
    steady_error *error = NULL;
    ck_assert_ptr_null(sy_url_parse(bad_anywhere[row], NULL, &error));
    ck_assert_int_eq(steady_error_fault(error), STEADY_FAULT_INVALID);
    assert_contains(steady_error_message(error), "bad URL");
    ck_assert_ptr_null(strstr(steady_error_message(error), "hush"));
    steady_error_free(error);
    sy_url_release(base);
}

TEST(only_a_reference_may_be_relative_or_hold_a_space)
{
    static const char *const texts[] = {"", "/x", "a.test/x", "//a.test", "http://a.test/a b"};
    for (size_t i = 0; i < SY_COUNT(texts); i++)
        ck_assert_ptr_null(sy_url_parse(texts[i], NULL, NULL));
}

TEST(escaped_bytes_are_unreserved_and_read_back_the_same)
{
    for (int round = 0; round < 200; round++) {
        const size_t length = round == 0 ? 1100000 : test_random_below(40);
        char *bytes = random_bytes(length);
        struct sy_buffer escaped = {0};
        struct sy_buffer plain = {0};
        ck_assert(sy_url_escape(&escaped, bytes, length));
        ck_assert_ptr_null(strpbrk(sy_buffer_text(&escaped), "/?#&=+;:@[] \r\n"));
        const char *end = sy_buffer_text(&escaped) + escaped.length;
        for (const char *at = sy_buffer_text(&escaped); at < end;)
            sy_buffer_append(&plain, (char[]){sy_form_decode(&at, end)}, 1);
        ck_assert(plain.length == length && memcmp(sy_buffer_text(&plain), bytes, length) == 0);
        sy_buffer_free(&escaped);
        sy_buffer_free(&plain);
        free(bytes);
    }
}

TEST(no_reference_reaches_another_origin_than_its_text_names)
{
    static const char *const pieces[] = {"/", "//", "\\", ".", "..", "@",     ":",      "?",
                                         "#", "%",  " ",  "[", "]",  "http:", "b.test", "81"};
    struct sy_url *base = sy_url_parse("http://a.test/x", NULL, NULL);
    ck_assert_ptr_null(sy_url_parse("// @b.test", base, NULL));
    for (int round = 0; round < 5000; round++) {
        struct sy_buffer text = {0};
        for (uint64_t count = test_random_below(7); count > 0; count--)
            sy_buffer_append_text(&text, pieces[test_random_below(SY_COUNT(pieces))]);
        struct sy_url *url = sy_url_parse(sy_buffer_text(&text), base, NULL);
        struct sy_url *again = url ? sy_url_parse(url->text, NULL, NULL) : NULL;
        ck_assert_msg(
            !url || (again && strcmp(url->origin, again->origin) == 0 && url->target[0] == '/'),
            "%s", sy_buffer_text(&text));
        sy_url_release(again);
        sy_url_release(url);
        sy_buffer_free(&text);
    }
    sy_url_release(base);
}

TEST(a_login_is_kept_within_its_origin_and_never_leaves_it)
{
    static const char *const hops[][2] = {
        {"http://a.test//x?y=1", "http://me:pw@a.test//x?y=1"},
        {"//A.test:80/x", "http://me:pw@a.test/x"},
        {"http://you:too@a.test/x", "http://you:too@a.test/x"},
        {"//b.test/x", "http://b.test/x"},
        {"http://a.test:81/x", "http://a.test:81/x"},
        {"https://a.test/x", "https://a.test/x"},
    };
    struct sy_url *base = sy_url_parse("http://me:pw@a.test/", NULL, NULL);
    for (size_t i = 0; i < SY_COUNT(hops); i++) {
        struct sy_url *url = sy_url_parse(hops[i][0], base, NULL);
        ck_assert_str_eq(url->text, hops[i][1]);
        sy_url_release(url);
    }
    sy_url_release(base);
}
