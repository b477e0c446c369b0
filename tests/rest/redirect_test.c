#include "rest/rest.h"
#include "support/disk.h"

#include <stdio.h>
#include <string.h>

#define MOVED(code)                                                                    \
    {                                                                                  \
        .status = (code), .headers = "Location: ../moved?a=b\r\n", .body = "see there" \
    }

static steady_client *follower(void)
{
    return CLIENT("follow-redirects", "true", "max-redirects", "3");
}

static const struct {
    const char *method;
    int status;
    const char *then; /* the second request's method, if there is one */
    const char *ending;
} rules[] = {
    {"GET", 301, "GET", "succeeded done 200 after 1"},
    {"GET", 302, "GET", "succeeded done 200 after 1"},
    {"OPTIONS", 302, "OPTIONS", "succeeded done 200 after 1"},
    {"OPTIONS", 303, "GET", "succeeded done 200 after 1"},
    {"HEAD", 303, "HEAD", "succeeded done 200 after 1"},
    {"GET", 300, NULL, "failed permanent 300 after 1"},
    {"POST", 301, NULL, "unknown permanent 301 after 1"},
    {"POST", 302, NULL, "unknown permanent 302 after 1"},
    {"PUT", 302, NULL, "unknown permanent 302 after 1"},
    {"DELETE", 301, NULL, "unknown permanent 301 after 1"},
    {"POST", 303, "GET", "succeeded done 200 after 1"},
    {"POST", 307, "POST", "succeeded done 200 after 1"},
    {"PATCH", 308, "PATCH", "succeeded done 200 after 1"},
};

TEST_EACH(a_write_follows_only_303_307_and_308, rules)
{
    struct server *server = SERVER(MOVED(rules[row].status), {0});
    steady_request *request = steady_request_new(rules[row].method, server_url(server, "/v1/x/y"));
    if (rules[row].method[0] == 'P')
        steady_request_set_body(request, "text/plain", "body", 4);
    steady_result *result = send_once(follower(), request);
    assert_ending(result, rules[row].ending);
    ck_assert_uint_eq(server_request_count(server), rules[row].then ? 2 : 1);
    if (rules[row].then) {
        const bool is_resent = rules[row].then[0] == 'P';
        ck_assert_str_eq(steady_result_url(result), server_url(server, "/v1/moved?a=b"));
        ck_assert_str_eq(server_request(server, 1)->method, rules[row].then);
        ck_assert_str_eq(server_request(server, 1)->body, is_resent ? "body" : "");
        ck_assert_pstr_eq(sent_header(server, 1, "Content-Type"), is_resent ? "text/plain" : NULL);
        ck_assert_pstr_eq(sent_header(server, 1, "Idempotency-Key"),
                          is_resent ? sent_header(server, 0, "Idempotency-Key") : NULL);
    }
    steady_result_free(result);
    server_stop(server);
}

TEST(redirects_are_followed_only_when_asked)
{
    struct server *server = SERVER(MOVED(307));
    expect(send_once(CLIENT(NULL), new_charge(server_url(server, "/"))),
           "failed permanent 307 after 1");
    ck_assert_uint_eq(server_request_count(server), 1);
    server_stop(server);
}

static const struct {
    struct step second, third;
    const char *ending;
} receipts[] = {
    {{.status = 503}, {0}, "succeeded done 200 after 2"},
    {{.kind = STEP_DROP}, {0}, "succeeded done 200 after 2"},
    {{.status = 404}, {0}, "unknown permanent 404 after 1"},
    {{.status = 402}, {0}, "unknown permanent 402 after 1"},
    {MOVED(302), {0}, "unknown permanent 302 after 1"},
    {{.status = 304}, {0}, "unknown permanent 304 after 1"},
    {{.status = 400, .headers = "Idempotent-Replayed: true\r\n"},
     {0},
     "unknown permanent 400 after 1"},
    {{.status = 408}, {.status = 408}, "unknown attempts 408 after 3"},
};

TEST_EACH(after_a_303_only_the_get_is_retried_and_only_a_2xx_settles, receipts)
{
    struct server *server = SERVER(MOVED(303), receipts[row].second, receipts[row].third);
    expect(
        send_once(CLIENT("follow-redirects", "true", "server-dedupes", row % 2 ? "true" : "false"),
                  new_charge(server_url(server, "/"))),
        receipts[row].ending);
    for (size_t i = 1; i < server_request_count(server); i++)
        ck_assert_str_eq(server_request(server, i)->method, "GET");
    server_stop(server);
}

static bool sign(steady_outgoing *outgoing, void *user)
{
    (void)user;
    steady_outgoing_set_header(outgoing, "X-Signature", "hush");
    return true;
}

static const struct {
    const char *method;
    int status;
    size_t arrivals;
    const char *ending;
} crossings[] = {
    {"GET", 302, 2, "succeeded done 200 after 1"},
    {"GET", 307, 0, "failed permanent 307 after 1"},
    {"POST", 303, 2, "succeeded done 200 after 1"},
    {"POST", 307, 0, "failed permanent 307 after 1"},
    {"DELETE", 308, 0, "failed permanent 308 after 1"},
};

TEST_EACH(no_header_key_or_body_leaves_its_origin, crossings)
{
    struct server *other = SERVER(MOVED(307), {0});
    char location[100];
    (void)snprintf(location, sizeof location, "Location: %s\r\n", server_url(other, "/"));
    struct server *home = SERVER({.status = crossings[row].status, .headers = location});
    steady_options *options = OPTIONS("follow-redirects", "true", "user", "me:hush");
    steady_options_set_header(options, "X-Default", "hush");
    steady_options_set_signer(options, sign, NULL);
    steady_request *request = steady_request_new(crossings[row].method, server_url(home, "/"));
    steady_request_set_header(request, "X-Own", "hush");
    steady_request_set_idempotency_key(request, "hush");
    steady_request_set_body(request, "text/hush", "hush", 4);
    steady_result *result = send_once(client_of(options), request);
    assert_ending(result, crossings[row].ending);
    ck_assert_uint_eq(server_request_count(other), crossings[row].arrivals);
    for (size_t i = 0; i < crossings[row].arrivals; i++) {
        const struct http_request *arrival = server_request(other, i);
        ck_assert_str_eq(arrival->body, "");
        ck_assert_pstr_eq(http_request_header(arrival, "Authorization"), NULL);
        for (size_t line = 0; line < arrival->header_count; line++)
            ck_assert_msg(!strstr(arrival->headers[line], "hush"), "%s", arrival->headers[line]);
    }
    steady_result_free(result);
    server_stop(home);
    server_stop(other);
}

TEST(a_loop_ends_at_the_limit)
{
    struct server *server = SERVER(MOVED(302));
    steady_result *result = send_once(follower(), new_get(server_url(server, "/")));
    assert_contains(steady_result_message(result), "max-redirects");
    expect(result, "failed permanent 302 after 1");
    ck_assert_uint_eq(server_request_count(server), 4);
    server_stop(server);
}

static const char *const dead_ends[] = {"", "Location: file:///dev/null\r\n",
                                        "Location: http://[\r\n"};

TEST_EACH(a_redirect_to_nowhere_is_the_last_reply, dead_ends)
{
    struct server *server = SERVER({.status = 302, .headers = dead_ends[row]});
    steady_result *result = send_once(follower(), new_get(server_url(server, "/")));
    ck_assert_int_ne(steady_result_fault(result), STEADY_FAULT_INVALID);
    expect(result, "failed permanent 302 after 1");
    server_stop(server);
}

TEST(a_redirects_own_body_stays_out_of_a_download)
{
    struct server *server = SERVER(MOVED(302), {.body = "the file"});
    steady_request *request = new_get(server_url(server, "/"));
    steady_request_set_output_file(request, disk_write_text("out", "old"));
    expect(send_once(follower(), request), "succeeded done 200 after 1");
    assert_file_text("out", "the file");
    server_stop(server);
}

/* Every reply of the mock is a redirect, after 400 ms. Returns how many requests arrived. */
static size_t wander(const char *location, steady_stop stop)
{
    steady_mock *mock = steady_mock_new(test_seed());
    steady_mock_step *step = steady_mock_add_step(mock);
    steady_mock_step_reply(step, 302, NULL, 0);
    steady_mock_step_header(step, "Location", location);
    steady_mock_step_delay_ms(step, 400);
    steady_options *options =
        OPTIONS("follow-redirects", "true", "deadline", "1s", "max-attempts", "1");
    steady_options_set_mock(options, mock);
    steady_result *result = send_once(client_of(options), new_get("https://shop.test/"));
    ck_assert_int_eq(steady_result_stop(result), stop);
    ck_assert_double_le(steady_mock_now_ms(mock), 1000);
    const size_t count = steady_mock_request_count(mock);
    steady_result_free(result);
    steady_mock_free(mock);
    return count;
}

TEST(https_is_never_downgraded)
{
    ck_assert_uint_eq(wander("http://shop.test/", STEADY_STOP_PERMANENT), 1);
}

TEST(one_deadline_covers_every_hop)
{
    ck_assert_uint_eq(wander("/again", STEADY_STOP_DEADLINE), 3);
}

TEST(another_origin_gets_only_the_headers_that_choose_the_bytes)
{
    static const char *const kept[] = {"Range", "If-Range", "Accept", "Accept-Encoding",
                                       "User-Agent"};
    struct server *there = SERVER({0});
    char location[100];
    (void)snprintf(location, sizeof location, "Location: %s\r\n", server_url(there, "/"));
    struct server *here = SERVER({.status = 302, .headers = location});
    steady_options *options = OPTIONS("follow-redirects", "true");
    steady_options_set_header(options, "Accept-Language", "nl");
    steady_options_set_header(options, "X-Team", "7");
    steady_request *request = new_get(server_url(here, "/"));
    steady_request_set_header(request, "Accept-Secret", "hush");
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        steady_request_set_header(request, kept[i], "mine");
    expect(send_once(client_of(options), request), "succeeded done 200 after 1");
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        ck_assert_pstr_eq(sent_header(there, 0, kept[i]), "mine");
    ck_assert_pstr_eq(sent_header(there, 0, "Accept-Language"), "nl");
    ck_assert_pstr_eq(sent_header(there, 0, "X-Team"), NULL);
    ck_assert_pstr_eq(sent_header(there, 0, "Accept-Secret"), NULL);
    server_stop(here);
    server_stop(there);
}

TEST(a_read_only_post_is_never_sent_on_without_its_body)
{
    struct server *server = SERVER(MOVED(302), {0});
    expect(send_once(CLIENT("follow-redirects", "true", "read-only", "true"),
                     new_charge(server_url(server, "/"))),
           "failed permanent 302 after 1");
    server_stop(server);
}
