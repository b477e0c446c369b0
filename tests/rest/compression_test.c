#include "rest/rest.h"
#include "support/disk.h"
#include "support/pack.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GZIP "Content-Encoding: gzip\r\n"

static struct step reply_with(const char *headers, const struct sy_buffer *packed, size_t missing)
{
    return (struct step){
        .headers = headers, .body = packed->bytes, .length = packed->length - missing};
}

static const struct {
    const char *headers;
    enum packing packing;
} formats[] = {
    {GZIP, PACK_GZIP},
    {"content-encoding: Deflate\r\n", PACK_ZLIB},
    {"Content-Encoding: deflate\r\n", PACK_RAW},
};

TEST_EACH(a_cut_stream_in_whole_framing_is_a_truncated_reply, formats)
{
    struct sy_buffer packed = {0};
    pack_stream(&packed, formats[row].packing, "the whole text", 14);
    struct server *server = SERVER(reply_with(formats[row].headers, &packed, 2),
                                   reply_with(formats[row].headers, &packed, 0));
    steady_result *result =
        send_once(CLIENT("compressed", "true"), new_get(server_url(server, "/")));
    ck_assert_str_eq(steady_result_body(result, NULL), "the whole text");
    ck_assert_int_eq(steady_attempt_fault(steady_result_attempt(result, 0)),
                     STEADY_FAULT_TRUNCATED);
    expect(result, "succeeded done 200 after 2");
    assert_contains(sent_header(server, 0, "Accept-Encoding"), "gzip");
    server_stop(server);
    sy_buffer_free(&packed);
}

TEST(a_compressed_download_starts_again_since_ranges_count_encoded_bytes)
{
    char *text = random_bytes(50000);
    struct sy_buffer packed = {0};
    pack_stream(&packed, PACK_GZIP, text, 20000);
    pack_stream(&packed, PACK_GZIP, text + 20000, 30000);
    struct server *server = SERVER(reply_with(GZIP "ETag: \"v1\"\r\n", &packed, 9000),
                                   reply_with(GZIP "ETag: \"v1\"\r\n", &packed, 0));
    steady_request *request = new_get(server_url(server, "/"));
    steady_request_set_output_file(request, disk_write_text("out", "old"));
    expect(send_once(CLIENT("compressed", "true"), request), "succeeded done 200 after 2");
    ck_assert_pstr_eq(sent_header(server, 1, "Range"), NULL);
    assert_file_holds("out", text, 50000);
    server_stop(server);
    sy_buffer_free(&packed);
    free(text);
}

static const struct {
    const char *limit, *ending;
} limits[] = {{"100000", "succeeded done 200 after 1"}, {"99999", "failed permanent 0 after 1"}};

TEST_EACH(the_size_limit_counts_decoded_bytes, limits)
{
    static const char zeros[100000];
    struct sy_buffer packed = {0};
    pack_stream(&packed, PACK_GZIP, zeros, sizeof zeros);
    struct server *server = SERVER(reply_with(GZIP, &packed, 0));
    expect(send_once(CLIENT("compressed", "true", "max-response-size", limits[row].limit),
                     new_get(server_url(server, "/"))),
           limits[row].ending);
    server_stop(server);
    sy_buffer_free(&packed);
}

static const struct {
    const char *method, *compressed;
    struct step step;
    const char *ending;
} oddities[] = {
    {"GET", "true", {.headers = GZIP, .body = "not gzip"}, "failed permanent 0 after 1"},
    {"POST", "true", {.headers = GZIP, .body = "not gzip"}, "unknown permanent 0 after 1"},
    {"GET",
     "true",
     {.headers = "Content-Encoding: br\r\n", .body = "?"},
     "failed permanent 0 after 1"},
    {"GET", "false", {.headers = GZIP, .body = "left alone"}, "succeeded done 200 after 1"},
    {"HEAD", "true", {.headers = GZIP, .body = "not sent"}, "succeeded done 200 after 1"},
    {"POST",
     "true",
     {.status = 204, .headers = "Content-Encoding: br\r\n"},
     "succeeded done 204 after 1"},
};

TEST_EACH(only_a_body_that_is_there_and_asked_for_is_decoded, oddities)
{
    struct server *server = SERVER(oddities[row].step);
    expect(send_once(CLIENT("compressed", oddities[row].compressed),
                     steady_request_new(oddities[row].method, server_url(server, "/"))),
           oddities[row].ending);
    server_stop(server);
}

static const struct {
    const char *option, *time;
    steady_fault fault;
} interruptions[] = {
    {"deadline", "100ms", STEADY_FAULT_TIMEOUT},
    {"attempt-timeout", "100ms", STEADY_FAULT_TIMEOUT},
    {"deadline", "1m", STEADY_FAULT_CANCELLED},
};

struct slow_output {
    steady_client *cancels;
    int pieces;
};

static bool take_slowly(const void *bytes, size_t length, void *user)
{
    (void)bytes, (void)length;
    struct slow_output *output = user;
    if (output->cancels)
        steady_client_cancel_all(output->cancels);
    if (output->pieces++ < 20)
        usleep(20 * 1000);
    return true;
}

TEST_EACH(a_little_that_inflates_to_much_does_not_outlast_the_call, interruptions)
{
    enum {
        PLAIN_BYTES = 4 * 1024 * 1024
    };
    char *zeros = calloc(PLAIN_BYTES, 1);
    struct sy_buffer packed = {0};
    pack_stream(&packed, PACK_GZIP, zeros, PLAIN_BYTES);
    struct server *server = SERVER(reply_with(GZIP, &packed, 0));
    steady_client *client =
        CLIENT("compressed", "true", interruptions[row].option, interruptions[row].time);
    struct slow_output output = {
        .cancels = interruptions[row].fault == STEADY_FAULT_CANCELLED ? client : NULL};
    steady_request *request = new_get(server_url(server, "/"));
    steady_request_set_output(request, take_slowly, &output);
    steady_request_set_option(request, "max-attempts", "1");
    steady_result *result = send_once(client, request);
    ck_assert_int_lt(output.pieces, 20);
    ck_assert_int_eq(steady_result_fault(result), interruptions[row].fault);
    ck_assert((steady_result_stop(result) == STEADY_STOP_DEADLINE) == (row == 0));
    ck_assert((steady_result_stop(result) == STEADY_STOP_CANCELLED) == (output.cancels != NULL));
    steady_result_free(result);
    server_stop(server);
    sy_buffer_free(&packed);
    free(zeros);
}

TEST(each_content_encoding_line_is_undone)
{
    struct sy_buffer once = {0};
    struct sy_buffer twice = {0};
    pack_stream(&once, PACK_GZIP, "plain", 5);
    pack_stream(&twice, PACK_GZIP, once.bytes, once.length);
    struct server *server = SERVER(reply_with(GZIP GZIP, &twice, 0));
    steady_result *result =
        send_once(CLIENT("compressed", "true"), new_get(server_url(server, "/")));
    ck_assert_str_eq(steady_result_body(result, NULL), "plain");
    expect(result, "succeeded done 200 after 1");
    server_stop(server);
    sy_buffer_free(&once);
    sy_buffer_free(&twice);
}

static const char *const undecodable[] = {GZIP "Location: /\r\n",
                                          "Content-Encoding: br\r\nLocation: /\r\n"};

TEST_EACH(a_body_that_cannot_be_decoded_does_not_hide_a_status, undecodable)
{
    struct server *server = SERVER({.status = 503, .headers = undecodable[row], .body = "<html>"},
                                   {.status = 302, .headers = undecodable[row], .body = "<html>"},
                                   {.status = 404, .headers = undecodable[row], .body = "<html>"});
    steady_result *result = send_once(CLIENT("compressed", "true", "follow-redirects", "true"),
                                      new_get(server_url(server, "/")));
    ck_assert_str_eq(steady_result_body(result, NULL), "");
    expect(result, "failed permanent 404 after 2");
    server_stop(server);
}

static const struct {
    const char *headers, *body;
    bool is_packed;
    const char *ending;
} verdicts[] = {
    {GZIP, "{\"paid\":false}", true, "failed permanent 200 after 1"},
    {GZIP, "{\"paid\":true}", true, "succeeded done 200 after 1"},
    {GZIP, "Thank you", true, "succeeded done 200 after 1"},
    {GZIP, "{\"paid\":false}", false, "failed permanent 200 after 1"},
    {GZIP, "corrupt", false, "unknown permanent 200 after 1"},
    {"Content-Encoding: br\r\n", "{\"paid\":false}", true, "unknown permanent 200 after 1"},
    {"Content-Encoding: br\r\n", "", false, "succeeded done 200 after 1"},
    {"Content-Encoding: identity\r\n", "Thank you", false, "succeeded done 200 after 1"},
};

TEST_EACH(a_rule_reads_a_body_that_is_left_encoded_or_the_call_is_in_doubt, verdicts)
{
    struct sy_buffer body = {0};
    if (verdicts[row].is_packed)
        pack_stream(&body, PACK_GZIP, verdicts[row].body, strlen(verdicts[row].body));
    else
        sy_buffer_append_text(&body, verdicts[row].body);
    struct server *server = SERVER(reply_with(verdicts[row].headers, &body, 0));
    for (int is_streamed = 0; is_streamed < 2; is_streamed++) {
        steady_request *request = new_charge(server_url(server, "/"));
        steady_request_set_header(request, "Accept-Encoding", "gzip, br");
        if (is_streamed)
            steady_request_set_output_file(request, "/dev/null");
        steady_result *result = send_once(CLIENT("rules", "200 paid=false declined"), request);
        size_t length = 0;
        steady_result_body(result, &length);
        ck_assert_uint_eq(length, is_streamed ? 0 : body.length);
        if (steady_result_outcome(result) == STEADY_UNKNOWN)
            assert_contains(steady_result_message(result), "Content-Encoding");
        expect(result, verdicts[row].ending);
    }
    server_stop(server);
    sy_buffer_free(&body);
}
