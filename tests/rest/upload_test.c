#include "rest/rest.h"
#include "support/disk.h"

#include <stdlib.h>
#include <string.h>

enum {
    LENGTH = 700 * 1000
};

struct source {
    char *bytes;
    size_t offset;
    size_t fail_at;
    int64_t progress;
};

static ptrdiff_t read_source(void *buffer, size_t size, void *user)
{
    struct source *source = user;
    if (source->fail_at > 0 && source->offset >= source->fail_at)
        return -1;
    const size_t count = LENGTH - source->offset < size ? LENGTH - source->offset : size;
    memcpy(buffer, source->bytes + source->offset, count);
    source->offset += count;
    return (ptrdiff_t)count;
}

static bool rewind_source(void *user)
{
    ((struct source *)user)->offset = 0;
    return true;
}

static bool fail_to_rewind(void *user)
{
    (void)user;
    return false;
}

static void note_progress(bool uploading, int64_t done, int64_t total, void *user)
{
    ck_assert(!uploading || total == LENGTH || total == -1);
    if (uploading)
        ((struct source *)user)->progress = done;
}

static const int64_t lengths[] = {LENGTH, -1, 0 /* a file */};

TEST_EACH(an_upload_is_sent_whole_on_every_retry_and_redirect, lengths)
{
    struct server *server = SERVER({.kind = STEP_DROP}, {.status = 503},
                                   {.status = 308, .headers = "Location: /moved\r\n"}, {0});
    struct source source = {.bytes = random_bytes(LENGTH)};
    steady_request *request = steady_request_new("PUT", server_url(server, "/"));
    if (lengths[row] == 0)
        steady_request_set_body_file(request, NULL, disk_write("up", source.bytes, LENGTH));
    else
        steady_request_set_body_reader(request, NULL, lengths[row], read_source, rewind_source,
                                       &source);
    steady_request_set_progress(request, note_progress, &source);
    expect(send_once(CLIENT("follow-redirects", "true"), request), "succeeded done 200 after 3");
    for (size_t i = 0; i < 4; i++) {
        ck_assert_uint_eq(server_request(server, i)->body_length, LENGTH);
        ck_assert(memcmp(server_request(server, i)->body, source.bytes, LENGTH) == 0);
    }
    ck_assert_pstr_eq(sent_header(server, 0, "Content-Type"), NULL);
    ck_assert_int_eq(source.progress, LENGTH);
    free(source.bytes);
    server_stop(server);
}

static const struct {
    struct step step;
    steady_rewind_fn *rewind;
    steady_outcome outcome;
} one_way[] = {
    {{.status = 429}, NULL, STEADY_FAILED},
    {{.kind = STEP_DROP}, NULL, STEADY_UNKNOWN},
    {{.status = 500}, fail_to_rewind, STEADY_UNKNOWN},
    {{.status = 307, .headers = "Location: /moved\r\n"}, NULL, STEADY_FAILED},
};

TEST_EACH(a_body_that_cannot_be_rewound_is_sent_once, one_way)
{
    struct server *server = SERVER(one_way[row].step, {0});
    struct source source = {.bytes = random_bytes(LENGTH)};
    steady_request *request = steady_request_new("PUT", server_url(server, "/"));
    steady_request_set_body_reader(request, NULL, -1, read_source, one_way[row].rewind, &source);
    steady_client *client = CLIENT("follow-redirects", "true");
    steady_result *result = steady_client_send(client, request);
    ck_assert_int_eq(steady_result_outcome(result), one_way[row].outcome);
    assert_contains(steady_result_message(result), "cannot be read again");
    steady_result_free(result);

    result = send_once(client, request);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    steady_result_free(result);
    ck_assert_uint_eq(server_request_count(server), 1);
    free(source.bytes);
    server_stop(server);
}

TEST(a_body_that_was_never_read_needs_no_rewind)
{
    struct source source = {0};
    steady_request *request = steady_request_new("POST", refusing_url());
    steady_request_set_body_reader(request, NULL, -1, read_source, NULL, &source);
    expect(send_once(CLIENT(NULL), request), "failed attempts 0 after 3");
}

TEST(a_reader_that_fails_never_completes_the_request)
{
    struct server *server = SERVER({0});
    struct source source = {.bytes = random_bytes(LENGTH), .fail_at = 1};
    steady_request *request = steady_request_new("PUT", server_url(server, "/"));
    steady_request_set_body_reader(request, NULL, -1, read_source, rewind_source, &source);
    steady_result *result = send_once(CLIENT(NULL), request);
    ck_assert_int_eq(steady_result_fault(result), STEADY_FAULT_LOCAL);
    assert_contains(steady_result_message(result), "reader failed");
    expect(result, "unknown permanent 0 after 1");
    ck_assert_uint_eq(server_request_count(server), 0);
    free(source.bytes);
    server_stop(server);
}

static struct step change_the_file(const struct http_request *request, size_t index, void *user)
{
    (void)request, (void)index, (void)user;
    disk_write_text("up", "another version");
    return (struct step){.status = 429};
}

TEST(a_file_that_changed_is_not_sent_again_under_the_same_key)
{
    steady_request *request = steady_request_new("POST", "");
    steady_request_set_body_file(request, NULL, disk_write_text("up", "first"));
    struct server *server = server_start_handler(change_the_file, NULL);
    steady_result *result = send_once(CLIENT("base-url", server_url(server, "/")), request);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    ck_assert_uint_eq(server_request_count(server), 1);
    steady_result_free(result);
    server_stop(server);
}

TEST(an_empty_file_is_an_empty_body)
{
    struct server *server = SERVER({0});
    steady_request *request = steady_request_new("PUT", server_url(server, "/"));
    steady_request_set_body_file(request, NULL, disk_write_text("up", ""));
    expect(send_once(CLIENT(NULL), request), "succeeded done 200 after 1");
    ck_assert_pstr_eq(sent_header(server, 0, "Content-Length"), "0");
    server_stop(server);
}
