#include "rest/rest.h"
#include "support/disk.h"
#include "support/pack.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first four of the ten bytes "0123456789". */
#define CUT(headers)                                                           \
    {                                                                          \
        .kind = STEP_RAW, .close = true,                                       \
        .body = "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n" headers "\r\n0123" \
    }
#define V1 "ETag: \"v1\"\r\n"
#define V2 "ETag: \"v2\"\r\n"
#define WHOLE "0123456789"

static steady_result *download(struct server *server, struct sy_buffer *received)
{
    steady_request *request = new_get(server_url(server, "/"));
    if (received)
        steady_request_set_output(request, write_to_buffer, received);
    else
        steady_request_set_output_file(request, "out");
    return send_once(CLIENT("max-response-size", "5"), request);
}

static const struct step rests[] = {
    {.status = 206, .headers = V1 "Content-Range: bytes 4-9/10\r\n", .body = "456789"},
    {.status = 206, .headers = V1 "Content-Range: bytes 3-9/10\r\n", .body = "3456789"},
    {.headers = V1, .body = WHOLE},
};

TEST_EACH(a_cut_download_resumes_under_a_strong_etag_with_no_byte_twice, rests)
{
    struct server *server = SERVER(CUT(V1), {.status = 503, .body = "busy"}, rests[row]);
    struct sy_buffer received = {0};
    steady_result *result = download(server, &received);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_SUCCEEDED);
    ck_assert_str_eq(steady_result_body(result, NULL), "");
    ck_assert_str_eq(received.bytes, WHOLE);
    ck_assert_pstr_eq(sent_header(server, 0, "Range"), NULL);
    ck_assert_pstr_eq(sent_header(server, 2, "Range"), "bytes=4-");
    ck_assert_pstr_eq(sent_header(server, 2, "If-Range"), "\"v1\"");
    steady_result_free(result);
    sy_buffer_free(&received);
    server_stop(server);
}

static const struct step unresumable[] = {
    CUT(""),
    CUT("ETag: W/\"v1\"\r\n"),
    CUT("ETag: v1\r\n"),
    CUT("Last-Modified: Sun, 06 Nov 2022 08:49:37 GMT\r\nDate: Sun, 06 Nov 2022 08:49:37 GMT\r\n"),
};

TEST_EACH(without_a_strong_etag_a_file_starts_again_and_a_callback_stops, unresumable)
{
    struct server *server = SERVER(unresumable[row], {.body = "new"}, unresumable[row]);
    disk_enter();
    expect(download(server, NULL), "succeeded done 200 after 2");
    ck_assert_pstr_eq(sent_header(server, 1, "Range"), NULL);
    assert_file_text("out", "new");

    struct sy_buffer received = {0};
    steady_result *result = download(server, &received);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    ck_assert_uint_eq(server_request_count(server), 3);
    ck_assert_str_eq(received.bytes, "0123");
    assert_contains(steady_result_message(result), "download was delivered");
    steady_result_free(result);
    sy_buffer_free(&received);
    server_stop(server);
}

static const struct step misfits[] = {
    {.status = 206, .headers = V2 "Content-Range: bytes 4-9/10\r\n", .body = "efghij"},
    {.status = 206, .headers = V1 "Content-Range: bytes 5-9/10\r\n", .body = "56789"},
    {.status = 206, .headers = V1 "Content-Range: bytes 4-11/12\r\n", .body = "efghijkl"},
    {.status = 206, .headers = V1 "Content-Range: bytes 4-6/10\r\n", .body = "456"},
    {.status = 206, .headers = V1 "Content-Range: bytes 4-9/10\r\n", .body = "456"},
    {.status = 206, .headers = V1 "Content-Range: bytes 4-9/10\r\n", .body = "456789xx"},
    {.status = 206, .headers = V1, .body = "efghij"},
    {.status = 206,
     .headers = V1 "Content-Range: bytes 4-9/10\r\nContent-Encoding: gzip\r\n",
     .body = "efghij"},
    {.status = 416, .headers = "Content-Range: bytes */3\r\n"},
    {.status = 204},
    {.status = 304},
};

TEST_EACH(a_part_that_does_not_fit_is_never_spliced_into_a_success, misfits)
{
    struct server *server = SERVER(CUT(V1), misfits[row], {.status = 500});
    disk_write_text("out", "old");
    steady_result *result = download(server, NULL);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    assert_file_text("out", "old");
    steady_result_free(result);
    server_stop(server);

    server = SERVER(CUT(V1), misfits[row], {.status = 500});
    struct sy_buffer received = {0};
    result = download(server, &received);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    ck_assert_msg(strncmp(received.bytes, WHOLE, received.length) == 0, "%s", received.bytes);
    steady_result_free(result);
    sy_buffer_free(&received);
    server_stop(server);
}

TEST(a_new_version_replaces_a_files_start_but_never_follows_a_callbacks)
{
    struct server *server = SERVER(CUT(V1), {.headers = V2, .body = "abc"}, CUT(V1),
                                   {.headers = V2, .body = "abcdefghij"});
    disk_enter();
    expect(download(server, NULL), "succeeded done 200 after 2");
    assert_file_text("out", "abc");
    struct sy_buffer received = {0};
    steady_result *result = download(server, &received);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    ck_assert_str_eq(received.bytes, "0123");
    steady_result_free(result);
    sy_buffer_free(&received);
    server_stop(server);
}

TEST(an_error_reply_stays_out_of_the_output)
{
    struct server *server = SERVER({.status = 404, .body = "gone"});
    disk_write_text("out", "old");
    steady_result *result = download(server, NULL);
    ck_assert_str_eq(steady_result_body(result, NULL), "gone");
    expect(result, "failed permanent 404 after 1");
    assert_file_text("out", "old");
    ck_assert_uint_eq(disk_entry_count(), 1);
    server_stop(server);
}

TEST(a_304_keeps_the_file_and_an_empty_200_empties_it)
{
    struct server *server = SERVER({.status = 304}, {0});
    disk_write_text("out", "old");
    expect(download(server, NULL), "succeeded done 304 after 1");
    assert_file_text("out", "old");
    expect(download(server, NULL), "succeeded done 200 after 1");
    assert_file_text("out", "");
    server_stop(server);
}

TEST(an_unwritable_output_is_named_before_anything_is_sent)
{
    struct server *server = SERVER({0});
    disk_enter();
    steady_request *request = new_charge(server_url(server, "/"));
    steady_request_set_output_file(request, "missing/receipt");
    steady_result *result = send_once(CLIENT(NULL), request);
    assert_contains(steady_result_message(result), "missing/receipt");
    ck_assert_int_eq(steady_result_fault(result), STEADY_FAULT_INVALID);
    expect(result, "failed permanent 0 after 0");
    server_stop(server);
}

static const struct {
    const char *method;
    size_t length;
} overflows[] = {{"GET", 900000}, {"GET", 70000}, {"POST", 900000}, {"POST", 70000}};

TEST_EACH(a_full_disk_keeps_the_old_file_and_does_not_undo_a_write, overflows)
{
    char *bytes = random_bytes(overflows[row].length);
    struct server *server = SERVER({.body = bytes, .length = overflows[row].length});
    steady_request *request = steady_request_new(overflows[row].method, server_url(server, "/"));
    steady_request_set_output_file(request, disk_write_text("out", "old"));
    disk_limit_file_size(65536);
    steady_result *result = send_once(CLIENT(NULL), request);
    disk_limit_file_size(SIZE_MAX);
    ck_assert_int_eq(steady_result_outcome(result), row < 2 ? STEADY_FAILED : STEADY_UNKNOWN);
    ck_assert_int_eq(steady_result_fault(result), STEADY_FAULT_LOCAL);
    assert_contains(steady_result_message(result), "\"out\"");
    ck_assert_uint_eq(server_request_count(server), 1);
    assert_file_text("out", "old");
    ck_assert_uint_eq(disk_entry_count(), 1);
    steady_result_free(result);
    free(bytes);
    server_stop(server);
}

static const bool has_reader[] = {false, true};

TEST_EACH(a_pipe_that_nobody_reads_does_not_outlast_the_deadline, has_reader)
{
    struct server *server =
        SERVER({.kind = STEP_ENDLESS,
                .headers = "HTTP/1.1 200 OK\r\n\r\n",
                .body = "a line that goes on and on and on and on and on and on and on and on"});
    disk_enter();
    ck_assert_int_eq(mkfifo("out", 0600), 0);
    const int reader = has_reader[row] ? open("out", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    steady_request *request = new_get(server_url(server, "/"));
    steady_request_set_output_file(request, "out");
    steady_result *result = send_once(CLIENT("deadline", "100ms"), request);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    ck_assert_int_eq(steady_result_stop(result), STEADY_STOP_DEADLINE);
    steady_result_free(result);
    if (reader >= 0)
        close(reader);
    server_stop(server);
}

TEST(a_callers_own_range_is_not_mistaken_for_the_whole)
{
    struct server *server =
        SERVER({.kind = STEP_RAW,
                .close = true,
                .body = "HTTP/1.1 206 X\r\n" V1
                        "Content-Range: bytes 5-9/10\r\nContent-Length: 5\r\n\r\n56"},
               {.status = 206, .headers = V1 "Content-Range: bytes 5-9/10\r\n", .body = "56789"});
    steady_request *request = new_get(server_url(server, "/"));
    steady_request_set_header(request, "Range", "bytes=5-");
    steady_request_set_output_file(request, disk_write_text("out", "old"));
    expect(send_once(CLIENT(NULL), request), "succeeded done 206 after 2");
    ck_assert_pstr_eq(sent_header(server, 1, "Range"), "bytes=5-");
    assert_file_text("out", "56789");
    server_stop(server);
}

enum {
    VERSION_BYTES = 3000
};

/* A server that cuts replies anywhere, sometimes ignores Range, and sometimes has a new version. */
struct origin {
    char *versions[2];
    size_t current;
    struct sy_buffer reply;
};

static struct step serve_badly(const struct http_request *request, size_t index, void *user)
{
    (void)index;
    struct origin *origin = user;
    origin->current ^= test_random_below(5) == 0;
    const char *tag = origin->current ? "\"v2\"" : "\"v1\"";
    const char *range = http_request_header(request, "Range");
    const char *condition = http_request_header(request, "If-Range");
    const bool is_part = range && condition && strcmp(condition, tag) == 0 && test_random_below(4);
    const size_t start = is_part ? strtoul(range + strlen("bytes="), NULL, 10) : 0;
    const size_t length = VERSION_BYTES - start;
    struct sy_buffer *reply = &origin->reply;
    sy_buffer_truncate(reply, 0);
    sy_buffer_printf(reply, "HTTP/1.1 %d X\r\nETag: %s\r\nConnection: close\r\n",
                     is_part ? 206 : 200, tag);
    if (is_part)
        sy_buffer_printf(reply, "Content-Range: bytes %zu-%d/%d\r\n", start, VERSION_BYTES - 1,
                         VERSION_BYTES);
    sy_buffer_printf(reply, "Content-Length: %zu\r\n\r\n", length);
    sy_buffer_append(reply, origin->versions[origin->current] + start,
                     test_random_below(3) == 0 ? length : test_random_below(length + 1));
    return (struct step){
        .kind = STEP_RAW, .body = reply->bytes, .length = reply->length, .close = true};
}

TEST(whatever_goes_wrong_the_output_is_one_version_with_each_byte_once)
{
    struct origin origin = {.versions = {random_bytes(VERSION_BYTES), random_bytes(VERSION_BYTES)}};
    struct server *server = server_start_handler(serve_badly, &origin);
    int recoveries = 0;
    for (int round = 0; round < 100; round++) {
        struct sy_buffer received = {0};
        disk_write_text("out", "old");
        steady_result *result = download(server, round % 2 ? &received : NULL);
        const bool succeeded = steady_result_outcome(result) == STEADY_SUCCEEDED;
        recoveries += succeeded && steady_result_attempt_count(result) > 1;
        const char *bytes = sy_buffer_text(&received);
        ck_assert(received.length <= VERSION_BYTES);
        ck_assert(memcmp(bytes, origin.versions[0], received.length) == 0 ||
                  memcmp(bytes, origin.versions[1], received.length) == 0);
        if (round % 2)
            ck_assert(succeeded == (received.length == VERSION_BYTES));
        else if (succeeded)
            assert_file_holds("out", origin.versions[origin.current], VERSION_BYTES);
        else
            assert_file_text("out", "old");
        steady_result_free(result);
        sy_buffer_free(&received);
    }
    ck_assert_int_gt(recoveries, 10);
    server_stop(server);
    sy_buffer_free(&origin.reply);
    free(origin.versions[0]);
    free(origin.versions[1]);
}
