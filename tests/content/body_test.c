#include "message/request.h"
#include "support/disk.h"
#include "support/test.h"

#include <fcntl.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One attempt's reading of a request's body. */
struct reading {
    struct sy_body_cursor cursor;
    struct sy_buffer bytes;
    steady_error *error;
};

static const struct sy_body *body_of(steady_request *request)
{
    ck_assert_pstr_eq(steady_request_error(request), NULL);
    return &sy_request_edit(request)->body;
}

static bool read_rest(steady_request *request, struct reading *reading)
{
    const struct sy_body *body = body_of(request);
    char piece[64];
    ptrdiff_t count = 0;
    while ((count = sy_body_read(body, &reading->cursor, piece, 1 + test_random_below(sizeof piece),
                                 &reading->error)) > 0)
        sy_buffer_append(&reading->bytes, piece, (size_t)count);
    return count == 0;
}

static void finish(steady_request *request, struct reading *reading)
{
    sy_buffer_free(&reading->bytes);
    steady_error_free(reading->error);
    steady_request_free(request);
}

static const char *boundary_of(const steady_request *request)
{
    return strchr(steady_headers_get(steady_request_headers(request), "Content-Type"), '=') + 1;
}

TEST(parts_and_files_read_as_one_multipart_body_every_time)
{
    steady_request *request = steady_request_new("POST", "/");
    steady_request_add_part(request, "a\"\r\nb", NULL, NULL, "text", 4);
    steady_request_add_part_file(request, "f", NULL, NULL, disk_write_text("./one.txt", "first"));
    steady_request_add_part_file(request, "g", "x\\", "text/csv", disk_write_text("empty", ""));
    const char *boundary = boundary_of(request);
    struct sy_buffer expected = {0};
    sy_buffer_printf(
        &expected,
        "--%s\r\nContent-Disposition: form-data; name=\"a%%22%%0D%%0Ab\"\r\n\r\ntext\r\n"
        "--%s\r\nContent-Disposition: form-data; name=\"f\"; filename=\"one.txt\"\r\n"
        "Content-Type: application/octet-stream\r\n\r\nfirst\r\n"
        "--%s\r\nContent-Disposition: form-data; name=\"g\"; filename=\"x\\\\\"\r\n"
        "Content-Type: text/csv\r\n\r\n\r\n--%s--\r\n",
        boundary, boundary, boundary, boundary);
    ck_assert_ptr_null(steady_request_body(request, NULL));
    ck_assert_int_eq(sy_body_length(body_of(request)), (int64_t)expected.length);
    struct reading reading = {0};
    for (int round = 0; round < 50; round++) {
        ck_assert(read_rest(request, &reading));
        ck_assert_str_eq(reading.bytes.bytes, expected.bytes);
        ck_assert(sy_body_rewind(body_of(request), &reading.cursor));
        sy_buffer_truncate(&reading.bytes, 0);
    }
    sy_buffer_free(&expected);
    finish(request, &reading);
}

TEST(the_same_parts_give_the_same_bytes_and_no_part_can_forge_a_boundary)
{
    steady_request *first = steady_request_new("POST", "/");
    steady_request *second = steady_request_new("POST", "/");
    steady_request_add_part(first, "a", NULL, NULL, "1", 1);
    steady_request_add_part(second, "a", NULL, NULL, "1", 1);
    size_t length = 0;
    const char *forgery = steady_request_body(first, &length);
    ck_assert_str_eq(steady_request_body(second, NULL), forgery);
    steady_request_add_part(second, "b", NULL, NULL, forgery, length);
    int boundaries = 0;
    const char *body = steady_request_body(second, NULL);
    for (const char *at = body; (at = strstr(at, boundary_of(second))); at++)
        boundaries++;
    ck_assert_int_eq(boundaries, 3);
    assert_contains(body, forgery);
    steady_request_free(first);
    steady_request_free(second);
}

TEST(the_callers_multipart_type_gets_the_real_boundary)
{
    steady_request *request = steady_request_new("POST", "/");
    steady_request_add_part(request, "a", NULL, NULL, "1", 1);
    steady_request_set_header(request, "content-type", "multipart/related; boundary=mine");
    assert_contains(steady_headers_get(steady_request_headers(request), "Content-Type"), "related");
    assert_contains(steady_request_body(request, NULL), boundary_of(request));
    steady_request_add_part(request, "b", NULL, "text/plain\r\nX: y", "1", 1);
    assert_contains(steady_request_error(request), "part \"b\"");
    steady_request_free(request);
}

TEST(a_file_outlives_its_name_and_the_callers_descriptor)
{
    const int fd = open(disk_write_text("up", "whole"), O_RDONLY | O_CLOEXEC);
    ck_assert_int_eq(lseek(fd, 2, SEEK_SET), 2);
    steady_request *first = steady_request_new("PUT", "/");
    steady_request_set_body_fd(first, NULL, fd);
    steady_request *request = steady_request_copy(first);
    steady_request_add_path(request, "copied");
    steady_request_free(first);
    ck_assert(close(fd) == 0 && unlink("up") == 0);
    struct reading reading = {0};
    ck_assert(read_rest(request, &reading));
    ck_assert_str_eq(reading.bytes.bytes, "whole");
    finish(request, &reading);
}

static const char *const changes[] = {"same size", "short", "longer than before"};

TEST_EACH(a_file_that_changes_is_never_read_to_its_end, changes)
{
    const struct timespec long_ago[] = {{.tv_sec = 1}, {.tv_sec = 1}};
    ck_assert_int_eq(utimensat(AT_FDCWD, disk_write_text("up", "old bytes"), long_ago, 0), 0);
    steady_request *request = steady_request_new("PUT", "/");
    steady_request_set_body_file(request, NULL, "up");
    struct reading reading = {0};
    char first = 0;
    ck_assert_int_eq(sy_body_read(body_of(request), &reading.cursor, &first, 1, NULL), 1);
    disk_write_text("up", changes[row]);
    ck_assert(!read_rest(request, &reading));
    ck_assert_int_lt(reading.cursor.offset, 9);
    assert_contains(steady_error_message(reading.error), "up changed");
    ck_assert(!sy_body_rewind(body_of(request), &reading.cursor));
    finish(request, &reading);
}

static const char *const unreadable[] = {"missing", ".", "pipe", "/proc/self/status"};

TEST_EACH(an_upload_that_cannot_be_sent_whole_is_named_at_once, unreadable)
{
    disk_enter();
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    steady_request *request = steady_request_new("PUT", "/");
    steady_request_set_body_file(request, NULL, unreadable[row]);
    assert_contains(steady_request_error(request), unreadable[row]);
    steady_request_free(request);
}

static ptrdiff_t read_five(void *buffer, size_t size, void *user)
{
    int *given = user;
    (void)size;
    if (*given == 5)
        return 0;
    *(char *)buffer = (char)('a' + (*given)++);
    return 1;
}

static bool start_again(void *user)
{
    *(int *)user = 0;
    return true;
}

static const struct {
    int64_t length;
    const char *bytes, *error;
} readers[] = {
    {-1, "abcde", "no error"},
    {5, "abcde", "no error"},
    {9, "abcde", "ended after 5 of its 9 bytes"},
    {3, "ab", "did not end after its stated 3 bytes"},
    {0, "", "did not end after its stated 0 bytes"},
};

TEST_EACH(a_reader_is_held_to_its_stated_length, readers)
{
    int given = 0;
    steady_request *request = steady_request_new("PUT", "/");
    steady_request_set_body_reader(request, NULL, readers[row].length, read_five, NULL, &given);
    struct reading reading = {0};
    read_rest(request, &reading);
    ck_assert_str_eq(sy_buffer_text(&reading.bytes), readers[row].bytes);
    assert_contains(steady_error_message(reading.error), readers[row].error);
    finish(request, &reading);
}

static steady_rewind_fn *const rewinds[] = {start_again, NULL};

TEST_EACH(a_second_call_reads_from_the_start_or_not_at_all, rewinds)
{
    int given = 0;
    steady_request *request = steady_request_new("PUT", "/");
    steady_request_set_body_reader(request, NULL, -1, read_five, rewinds[row], &given);
    struct reading reading = {0};
    ck_assert(sy_body_rewind(body_of(request), &reading.cursor));
    ck_assert(read_rest(request, &reading));
    reading.cursor = (struct sy_body_cursor){0};
    ck_assert(read_rest(request, &reading) == (rewinds[row] != NULL));
    ck_assert_str_eq(reading.bytes.bytes, rewinds[row] ? "abcdeabcde" : "abcde");
    finish(request, &reading);
}
