#include "base/buffer.h"
#include "support/test.h"

#include <steady/headers.h>
#include <string.h>

TEST(credentials_are_known_by_their_names)
{
    static const char *const names[] = {
        "Authorization",
        "proxy-authorization",
        "Cookie",
        "Set-Cookie",
        "X-API-KEY",
        "apikey",
        "X-Auth-Token",
        "X-Auth",
        "accessToken",
        "client_secret",
        "Stripe-Signature",
        "password",
        "Ocp-Apim-Subscription-Key",
        "X-Amz-Security-Token",
        "accessKeyId",
        "X-Session-Id",
        "sig",
        "card[cvc]",
        "PRIVATE-TOKEN",
        "X-CSRFToken",
    };
    for (size_t i = 0; i < SY_COUNT(names); i++)
        ck_assert_msg(steady_name_is_secret(names[i]), "%s", names[i]);
}

TEST(ordinary_names_and_the_idempotency_key_are_not_secret)
{
    static const char *const names[] = {
        "",
        "Content-Type",
        "Idempotency-Key",
        "idempotency_key",
        "WWW-Authenticate",
        "author",
        "keyword",
        "shipping",
        "max_tokens",
        "design",
        "passenger",
        "Keep-Alive",
        "Access-Control-Allow-Credentials",
    };
    for (size_t i = 0; i < SY_COUNT(names); i++)
        ck_assert_msg(!steady_name_is_secret(names[i]), "%s", names[i]);
}

static const struct {
    const char *url, *shown;
} urls[] = {
    {"https://a.test/x", "https://a.test/x"},
    {"https://me:hush@a.test:81/x#hush", "https://a.test:81/x"},
    {"https://hush@a.test", "https://a.test"},
    {"https://me:hu@sh@a.test/", "https://a.test/"},
    {"https://me:hu/sh@a.test/", "https://REDACTED"},
    {"me:hush@a.test/x", "a.test/x"},
    {"//me:hush@a.test/x", "//a.test/x"},
    {"http://[::1]:81/to/me@b.test", "http://[::1]:81/to/me@b.test"},
    {"/to/me@b.test?a=1&&b=x=y", "/to/me@b.test?a=REDACTED&&b=REDACTED"},
    {"/?hush&aHVzaA==", "/?REDACTED&REDACTED"},
    {"/a\r\nb", "/a  b"},
    {"", ""},
};

TEST_EACH(a_url_loses_its_login_query_values_and_fragment, urls)
{
    char text[100];
    ck_assert_uint_eq(steady_redact_url(urls[row].url, text, sizeof text), strlen(urls[row].shown));
    ck_assert_str_eq(text, urls[row].shown);
}

static const struct {
    const char *name, *value, *shown;
} headers[] = {
    {"Accept", "text/html; q=0.9", "text/html; q=0.9"},
    {"authorization", "Bearer hush", "Bearer REDACTED"},
    {"Authorization", "hush hush", "REDACTED"},
    {"Set-Cookie", "id=hush; Path=/", "REDACTED"},
    {"Location", "/in?code=hu sh#hush", "/in?code=REDACTED"},
    {"Link", "</p?c=hush>; rel=\"next\", <//a.test/?c=hush>",
     "</p?c=REDACTED>; rel=\"next\", <//a.test/?c=REDACTED>"},
    {"Refresh", "0; url=https://me:hush@a.test/", "0; url=https://a.test/"},
};

TEST_EACH(a_header_loses_its_secrets_and_those_of_its_urls, headers)
{
    char text[100];
    steady_redact_header(headers[row].name, headers[row].value, text, sizeof text);
    ck_assert_str_eq(text, headers[row].shown);
}

TEST(redaction_writes_like_snprintf)
{
    char text[5];
    ck_assert_uint_eq(steady_redact_url("/a?b=c", NULL, 0), strlen("/a?b=REDACTED"));
    ck_assert_uint_eq(steady_redact_url("/a?b=c", text, sizeof text), strlen("/a?b=REDACTED"));
    ck_assert_str_eq(text, "/a?b");
}

TEST(no_punctuation_in_a_password_or_query_value_uncovers_it)
{
    static const char marks[] = ":/?#@=[]%;";
    for (int round = 0; round < 2000; round++) {
        char secret[] = "Z.Z.Z";
        secret[1] = marks[test_random_below(sizeof marks - 1)];
        secret[3] = marks[test_random_below(sizeof marks - 1)];
        struct sy_buffer url = {0};
        if (round % 2 == 0)
            sy_buffer_printf(&url, "https://me:%s@a.test/x", secret);
        else
            sy_buffer_printf(&url, "https://a.test/x?k=%s", secret);
        char text[100];
        steady_redact_url(url.bytes, text, sizeof text);
        ck_assert_msg(!strchr(text, 'Z'), "%s became %s", url.bytes, text);
        sy_buffer_free(&url);
    }
}
