#include "content/problem.h"

#include "support/test.h"

#include <string.h>

static void assert_words(const char *json, const char *expected)
{
    steady_outgoing sent = {.url =
                                sy_url_parse("http://a.test/?limit=1000&q=a%20b%2Fc", NULL, NULL),
                            .body = "client_secret=b0dy&to=Anna&ssn=1234",
                            .body_length = 35,
                            .basic_credentials = "me:pa55 word"};
    sy_headers_add(&sent.headers, "Authorization", "Bearer sk_live_1");
    sy_headers_add(&sent.headers, "Cookie", "theme=c00kie; id=YWJjZA==");
    sy_headers_add(&sent.headers, "Accept", "application/json");
    const struct sy_buffer body = {.bytes = sy_unconst(json), .length = strlen(json)};
    struct sy_buffer text = {0};
    ck_assert(sy_problem_describe(&text, &body, &sent, "ssn") == (expected != NULL));
    ck_assert_pstr_eq(text.bytes, expected);
    sy_buffer_free(&text);
    sy_headers_free(&sent.headers);
    sy_url_release(sent.url);
}

static const struct {
    const char *body, *words;
} problems[] = {
    {"{\"title\":\"No credit\",\"detail\":\"It costs 50.\",\"status\":403}",
     "No credit: It costs 50."},
    {"{\"error\":{\"code\":\"card_declined\",\"decline_code\":\"lost_card\",\"message\":\"No.\"}}",
     "No. (lost_card)"},
    {"{\"error\":\"invalid_grant\",\"error_description\":\"Expired\"}", "Expired (invalid_grant)"},
    {"{\"error\":\"Not found\"}", "Not found"},
    {"{\"errors\":[{\"code\":\"BAD\",\"detail\":\"Too low\"}]}", "Too low (BAD)"},
    {"{\"message\":\"Invalid\",\"errors\":[\"amount\"]}", "Invalid: amount"},
    {"[{\"message\":\"Locked\",\"errorCode\":\"L1\"}]", "Locked (L1)"},
    {"{\"message\":\"a\\nb\\u001b[2J\"}", "a b?[2J"},
    {"{\"message\":\"Bearer token sk_live_1 is not application/json\"}",
     "Bearer token REDACTED is not application/json"},
    {"{\"message\":\"theme c00kie, YWJjZA==, \\u0070a55 word\"}",
     "theme REDACTED, REDACTED==, REDACTED"},
    {"{\"message\":\"limit 1000, q a b/c or a%20b%2Fc\"}", "limit 1000, q REDACTED or REDACTED"},
    {"{\"message\":\"b0dy or 1234 is not Anna's\"}", "REDACTED or REDACTED is not Anna's"},
    {"\xEF\xBB\xBF{\"message\":\"No.\",\"n\":1e999,\"s\":\"\\ud83d\"}", "No."},
    {"{\"message\":\"Basic auth failed: Basic bWU6cGE1NSB3b3Jk.\"}",
     "Basic auth failed: Basic REDACTED."},
    {"{\"id\":7,\"message\":null}", NULL},
    {"<html>Bad Gateway</html>", NULL},
    {"", NULL},
};

TEST_EACH(a_servers_words_become_one_line_without_our_secrets, problems)
{
    assert_words(problems[row].body, problems[row].words);
}

TEST(a_secret_is_hidden_before_a_long_message_is_cut)
{
    struct sy_buffer body = {0};
    struct sy_buffer words = {0};
    sy_buffer_printf(&body, "{\"message\":\"%0295dsk_live_1%05000d\"}", 0, 0);
    sy_buffer_printf(&words, "%0295dREDAC...", 0);
    assert_words(body.bytes, words.bytes);
    sy_buffer_free(&body);
    sy_buffer_free(&words);
}
