/* Replies that are broken, endless or too large end the attempt and are never a success. */
#include "transport/trial.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"
#define EMPTY "Content-Length: 0\r\n\r\n"

static struct trial send_for_raw(const char *method, const char *reply, size_t length)
{
    struct trial trial = trial_begin(
        SERVER({.kind = STEP_RAW, .body = reply, .length = length, .close = true}), method, "");
    trial_send(&trial);
    return trial;
}

static const char *const whole_replies[] = {
    OK "Content-Length: 4\r\n\r\npaid",
    CHUNKED "2\r\npa\r\n2;note=1\r\nid\r\n0\r\nTrailer: 1\r\n\r\n",
    "HTTP/1.1 100 Continue\r\n\r\n" OK "Content-Length: 4\r\n\r\npaid",
    "HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nX-Early: 1\r\n\r\n" CHUNKED
    "4\r\npaid\r\n0\r\n\r\n",
    "HTTP/1.1 200\nContent-Length: 4\n\npaid",
};

TEST_EACH(a_whole_reply_succeeds_without_its_interim_headers, whole_replies)
{
    struct trial trial = send_for_raw("POST", whole_replies[row], 0);
    assert_succeeded(&trial);
    ck_assert_int_eq(steady_result_status(trial.result), 200);
    ck_assert_str_eq(steady_result_body(trial.result, NULL), "paid");
    ck_assert_ptr_null(steady_result_header(trial.result, "X-Early"));
    trial_end(&trial);
}

static struct step cut_after_index(const struct http_request *request, size_t index, void *user)
{
    (void)request;
    return (struct step){.kind = STEP_RAW, .body = user, .length = index + 1, .close = true};
}

TEST_EACH(a_reply_cut_at_any_byte_leaves_a_post_unknown, whole_replies)
{
    char *reply = strdup(whole_replies[row]);
    struct trial trial =
        trial_begin(server_start_handler(cut_after_index, reply), "POST", "breaker=false");
    /* After the last chunk, the final line feed adds nothing, and libcurl 7 does not wait for it.
     */
    const size_t needed = strlen(reply) - (strstr(reply, "chunked") ? 1 : 0);
    for (size_t length = 1; length < needed; length++) {
        trial_send(&trial);
        ck_assert_msg(steady_result_outcome(trial.result) == STEADY_UNKNOWN, "cut after \"%.*s\"",
                      (int)length, reply);
        ck_assert_int_eq(steady_result_status(trial.result), 0);
        ck_assert_str_eq(steady_result_body(trial.result, NULL), "");
        assert_received(&trial, length);
    }
    trial_end(&trial);
    free(reply);
}

static const char *const truncated_replies[] = {
    OK,
    OK "Content-Le",
    OK "Content-Length: 0\r\n",
    OK "Content-Length: 9\r\n\r\npa",
    CHUNKED "4\r\npaid\r\n",
    "HTTP/1.1 100 Continue\r\n\r\n",
};

TEST_EACH(a_truncated_reply_to_a_read_is_retried, truncated_replies)
{
    struct trial trial = send_for_raw("GET", truncated_replies[row], 0);
    assert_ended(&trial, "failed attempts @(truncated|lost) 3");
    trial_end(&trial);
}

static const char *const malformed_replies[] = {
    "<html>Welcome to the hotel</html>\r\n\r\n",
    "SSH-2.0-OpenSSH_9.2\r\n",
    "HTTP/1.1 OK\r\n" EMPTY,
    "HTTP/1.1 20 OK\r\n" EMPTY,
    "HTTP/1.1 2000 OK\r\n" EMPTY,
    "HTTP/9.9 200 OK\r\n" EMPTY,
    OK "no colon\r\n" EMPTY,
    OK "Content-Length: -1\r\n\r\n",
    OK "Content-Length: four\r\n\r\npaid",
    OK "Content-Length: 4\r\nContent-Length: 2\r\n\r\npaid",
    OK "Content-Length : 9\r\n\r\npa",
    OK "Transfer-Encoding : chunked\r\n\r\n9\r\npa",
    OK "Transfer-Encoding: identity\r\nContent-Length: 9\r\n\r\npa",
    OK "Transfer-Encoding: gzip, chunked\r\n\r\n2\r\n\x1f\x8b\r\n0\r\n\r\n",
    CHUNKED "zz\r\npaid\r\n0\r\n\r\n",
    CHUNKED "fffffffffffffffff\r\npaid\r\n0\r\n\r\n",
};

TEST_EACH(a_malformed_reply_is_permanent_and_leaves_a_post_unknown, malformed_replies)
{
    struct trial trial = send_for_raw("POST", malformed_replies[row], 0);
    assert_ended(&trial, "unknown permanent malformed 1");
    trial_end(&trial);
}

TEST(a_folded_framing_header_cannot_hide_a_cut)
{
    /* libcurl 8 unfolds the header and finds the cut; libcurl 7 would overlook both. */
    struct trial trial =
        send_for_raw("POST", OK "Transfer-Encoding:\r\n chunked\r\n\r\n9\r\npa", 0);
    assert_ended(&trial, "unknown @(permanent malformed|unsafe truncated) 1");
    trial_end(&trial);
}

static const char *const early_folds[] = {
    OK " Folded: first\r\n" EMPTY,
    "HTTP/1.1 100 Continue\r\n\r\n" OK "\tFolded: first\r\n" EMPTY,
};

TEST_EACH(a_folded_first_header_does_not_touch_the_previous_reply, early_folds)
{
    struct trial trial =
        trial_begin(SERVER({0}, {.kind = STEP_RAW, .body = OK "A: b\r\n c\r\n" EMPTY},
                           {.kind = STEP_RAW, .body = early_folds[row]}),
                    "GET", "");
    trial_send(&trial);
    trial_send(&trial);
    ck_assert_pstr_eq(steady_result_header(trial.result, "A"), "b c");
    trial_send(&trial);
    assert_ended(&trial, "failed permanent malformed 1");
    trial_end(&trial);
}

TEST(a_blank_after_another_headers_name_does_not_hide_it)
{
    struct trial trial = send_for_raw("GET", OK "Request-Id : 7\r\n" EMPTY, 0);
    ck_assert_pstr_eq(steady_result_header(trial.result, "Request-Id"), "7");
    trial_end(&trial);
}

TEST(a_nul_in_a_header_is_malformed)
{
    static const char reply[] = OK "X-Note: a\0b\r\n" EMPTY;
    struct trial trial = send_for_raw("GET", reply, sizeof reply - 1);
    assert_ended(&trial, "failed permanent malformed 1");
    trial_end(&trial);
}

TEST(an_upgrade_that_nobody_asked_for_is_no_success)
{
    struct trial trial =
        send_for_raw("POST", "HTTP/1.1 101 Switching Protocols\r\nUpgrade: x\r\n\r\n" OK EMPTY, 0);
    assert_ended(&trial, "unknown * * 1");
    trial_end(&trial);
}

TEST(a_body_that_ends_with_the_connection_needs_a_clean_close)
{
    static const char reply[] = "HTTP/1.0 200 OK\r\n\r\npaid";
    struct trial trial = trial_begin(SERVER({.kind = STEP_RAW, .body = reply, .close = true},
                                            {.kind = STEP_RESET, .body = reply}),
                                     "POST", "");
    trial_send(&trial);
    assert_succeeded(&trial);
    trial_send(&trial);
    assert_ended(&trial, "unknown unsafe @(truncated|lost) 1");
    trial_end(&trial);
}

#define TEN(text) text text text text text text text text text text
#define HUNDRED(text) TEN(TEN(text))

static const struct {
    const char *start, *repeated;
} endless_replies[] = {
    {OK "\r\n", HUNDRED("0123456789")},
    {CHUNKED, HUNDRED("5\r\nabcde\r\n")},
    {OK, HUNDRED("X-Note:1\r\n")},
    {OK "X-Note: ", HUNDRED("0123456789")},
    {OK "X-Note: 1\r\n", HUNDRED(" 1234567\r\n")},
    {CHUNKED "0\r\n", HUNDRED("X-Note:1\r\n")},
    {"", "HTTP/1.1 102 Processing\r\n\r\n"},
    {OK "Content-Length: 99999999999\r\n\r\n", HUNDRED("0123456789")},
};

TEST_EACH(an_endless_reply_meets_a_limit_before_the_deadline, endless_replies)
{
    struct trial trial = trial_begin(SERVER({.kind = STEP_ENDLESS,
                                             .headers = endless_replies[row].start,
                                             .body = endless_replies[row].repeated}),
                                     "POST", "server-dedupes max-response-size=100k deadline=20s");
    trial_send(&trial);
    assert_ended(&trial, "unknown permanent too_large 1");
    trial_end(&trial);
}

TEST(a_body_may_be_exactly_as_large_as_the_limit)
{
    struct trial trial =
        trial_begin(SERVER({.body = "1234"}, {.body = "12345"}), "GET", "max-response-size=4");
    trial_send(&trial);
    assert_succeeded(&trial);
    trial_send(&trial);
    assert_ended(&trial, "failed permanent too_large 1");
    trial_end(&trial);
}

static const struct {
    size_t missing_bytes;
    const char *options, *ending;
} compressed_replies[] = {
    {0, "compressed", "succeeded done none 1"},
    {1, "compressed", "failed attempts truncated 3"},
    {100, "compressed", "failed attempts truncated 3"},
    {0, "compressed max-response-size=100k", "failed permanent too_large 1"},
};

TEST_EACH(gzip_must_reach_its_end_and_counts_as_decoded, compressed_replies)
{
    static Bytef plain[1000000];
    Bytef packed[4096];
    z_stream stream = {
        .next_in = plain, .avail_in = sizeof plain, .next_out = packed, .avail_out = sizeof packed};
    ck_assert_int_eq(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    const struct step step = {.headers = "Content-Encoding: gzip\r\n",
                              .body = (const char *)packed,
                              .length = stream.total_out - compressed_replies[row].missing_bytes};
    deflateEnd(&stream);
    struct trial trial = trial_begin(SERVER(step), "GET", compressed_replies[row].options);
    trial_send(&trial);
    assert_ended(&trial, compressed_replies[row].ending);
    size_t length = 0;
    steady_result_body(trial.result, &length);
    ck_assert_uint_eq(length, row == 0 ? sizeof plain : 0);
    trial_end(&trial);
}

#define DATED "Date: Sun, 06 Nov 1994 08:49:37 GMT\r\nRetry-After: "

static const struct {
    const char *headers;
    double hint_ms;
} hints[] = {
    {"", -1},
    {"Retry-After: 0\r\n", 0},
    {"Retry-After: 120abc\r\n", -1},
    {"Retry-After: 86400\r\n", 86400000},
    {DATED "Sun, 06 Nov 1994 08:50:37 GMT\r\n", 60000},
    {DATED "Sun, 06 Nov 1994 08:48:37 GMT\r\n", 0},
    {DATED "Fri, 31 Feb 1995 08:49:37 GMT\r\n", -1},
    {DATED "19950105T00:00\r\n", -1},
};

TEST_EACH(retry_after_is_read_strictly_and_against_the_servers_clock, hints)
{
    struct trial trial = trial_begin(SERVER({.status = 503, .headers = hints[row].headers}), "GET",
                                     "max-attempts=1");
    trial_send(&trial);
    ck_assert_double_eq(steady_result_retry_after_ms(trial.result), hints[row].hint_ms);
    trial_end(&trial);
}
