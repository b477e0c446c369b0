/* What goes on the wire, and what must not. */
#include "transport/trial.h"

#include <signal.h>
#include <string.h>

static const struct {
    const char *name, *value;
} bad_headers[] = {
    {"X-Note", "a\r\nX-Injected: 1"},
    {"X-Note", "a\nb"},
    {"X-Note", "a\rb"},
    {"X-Note: a\r\nX-Injected", "1"},
    {"X-Note;", ""},
    {"", "a"},
    {"Expect", "100-continue"},
    {"Transfer-Encoding", "chunked"},
    {"Content-Length", "3"},
};

TEST_EACH(a_header_that_would_change_the_framing_is_refused_unsent, bad_headers)
{
    struct trial trial = trial_begin(SERVER({0}), "POST", "");
    steady_request_set_header(trial.request, bad_headers[row].name, bad_headers[row].value);
    trial_send(&trial);
    assert_ended(&trial, "failed permanent invalid 0");
    ck_assert_uint_eq(server_connection_count(trial.server), 0);
    trial_end(&trial);
}

static const char *const blanks[] = {"", " ", "\t"};

TEST_EACH(a_header_with_a_blank_value_is_sent_empty, blanks)
{
    struct trial trial = trial_begin(SERVER({0}), "GET", "");
    steady_request_set_header(trial.request, "X-Note", blanks[row]);
    trial_send(&trial);
    ck_assert_pstr_eq(http_request_header(server_request(trial.server, 0), "X-Note"), "");
    trial_end(&trial);
}

static const char *const schemes[] = {"", "//", "ftp://", "gopher://", "dict://", "file://"};

TEST_EACH(a_url_that_is_not_http_is_refused_unsent, schemes)
{
    struct trial trial = trial_begin(SERVER({0}), "GET", "");
    char url[64];
    (void)snprintf(url, sizeof url, "%s%s", schemes[row],
                   server_url(trial.server, "/") + strlen("http://"));
    steady_request_set_url(trial.request, url);
    trial_send(&trial);
    assert_ended(&trial, "failed permanent invalid 0");
    ck_assert_uint_eq(server_connection_count(trial.server), 0);
    trial_end(&trial);
}

TEST(a_body_gets_no_content_type_that_was_not_set)
{
    struct trial trial = trial_begin(SERVER({0}), "POST", "");
    trial_send(&trial);
    ck_assert_ptr_null(http_request_header(server_request(trial.server, 0), "Content-Type"));
    trial_end(&trial);
}

TEST(a_request_carries_nothing_over_from_the_one_before)
{
    static const char *const methods[] = {"POST",   "GET", "PUT",  "HEAD", "PATCH",
                                          "DELETE", "GET", "HEAD", "POST"};
    struct trial trial = trial_begin(SERVER({.body = "reply"}), "GET", "");
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        const bool is_write = methods[i][0] == 'P';
        steady_request_free(trial.request);
        trial.request = steady_request_new(methods[i], server_url(trial.server, "/"));
        if (is_write) {
            steady_request_set_body(trial.request, "text/plain", "a\0b", 3);
            steady_request_set_option(trial.request, "user", "a:b");
        }
        trial_send(&trial);
        assert_succeeded(&trial);
        ck_assert_str_eq(steady_result_body(trial.result, NULL),
                         methods[i][0] == 'H' ? "" : "reply");
        const struct http_request *request = server_request(trial.server, i);
        ck_assert_str_eq(request->method, methods[i]);
        ck_assert_uint_eq(request->body_length, is_write ? 3 : 0);
        ck_assert((http_request_header(request, "Authorization") != NULL) == is_write);
        ck_assert((http_request_header(request, "Idempotency-Key") != NULL) == is_write);
    }
    trial_end(&trial);
}

static struct trial begin_redirect(const char *method, int status, const char *url)
{
    static char location[128];
    (void)snprintf(location, sizeof location, "Location: %s\r\n", url);
    struct trial trial = trial_begin(SERVER({.status = status, .headers = location}), method,
                                     "follow-redirects bearer=secret");
    steady_request_set_header(trial.request, "X-Api-Key", "secret");
    steady_request_set_idempotency_key(trial.request, "secret");
    return trial;
}

TEST(a_redirect_takes_no_header_to_another_origin)
{
    struct server *other = SERVER({0});
    struct trial trial = begin_redirect("GET", 302, server_url(other, "/"));
    trial_send(&trial);
    assert_succeeded(&trial);
    const struct http_request *request = server_request(other, 0);
    for (size_t i = 0; i < request->header_count; i++)
        ck_assert_pstr_eq(strstr(request->headers[i], "secret"), NULL);
    trial_end(&trial);
    server_stop(other);
}

TEST(a_redirect_takes_no_body_to_another_origin)
{
    struct server *other = SERVER({0});
    struct trial trial = begin_redirect("POST", 307, server_url(other, "/"));
    trial_send(&trial);
    assert_ended(&trial, "failed permanent * 1");
    ck_assert_uint_eq(server_connection_count(other), 0);
    trial_end(&trial);
    server_stop(other);
}

TEST(a_redirect_never_reads_a_local_file)
{
    char url[100];
    (void)snprintf(url, sizeof url, "file://%s/file", test_folder());
    FILE *file = fopen(url + strlen("file://"), "w");
    ck_assert(file && fputs("private", file) >= 0 && fclose(file) == 0);
    struct trial trial = begin_redirect("GET", 302, url);
    trial_send(&trial);
    assert_ended(&trial, "failed permanent * 1");
    ck_assert_str_eq(steady_result_body(trial.result, NULL), "");
    trial_end(&trial);
}

/* Runs inside libcurl, which would be ignoring the signal by now. */
static ptrdiff_t upload_to_a_server_that_leaves(void *buffer, size_t size, void *user)
{
    struct sigaction action;
    sigaction(SIGPIPE, NULL, &action);
    ck_assert(action.sa_handler == SIG_DFL);
    server_hang_up(user);
    memset(buffer, 'x', size);
    return (ptrdiff_t)size;
}

TEST(sigpipe_is_neither_ignored_nor_raised)
{
    ck_assert(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    struct trial trial = trial_begin(SERVER({0}), "POST", "");
    trial_send(&trial);
    steady_request_set_body_reader(trial.request, NULL, -1, upload_to_a_server_that_leaves, NULL,
                                   trial.server);
    trial_send(&trial);
    assert_ended(&trial, "unknown * lost 1");
    trial_end(&trial);
}
