#include "rest/rest.h"
#include "support/disk.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *base, *url, *target;
} joins[] = {
    {"/v1", "/charges", "/v1/charges"},
    {"/v1/", "/charges", "/v1/charges"},
    {"/v1", "charges", "/v1/charges"},
    {"/v1/", "charges?a=b", "/v1/charges?a=b"},
    {"/v1", "", "/v1"},
    {"/v1", "?a=b", "/v1?a=b"},
    {"", "jobs/7:cancel", "/jobs/7:cancel"},
    {"/v1", "go?to=http://b", "/v1/go?to=http://b"},
};

TEST_EACH(a_relative_url_is_appended_to_the_base_url, joins)
{
    struct server *server = SERVER({0});
    steady_client *client = CLIENT("base-url", server_url(server, joins[row].base));
    expect(send_once(client, new_get(joins[row].url)), "succeeded done 200 after 1");
    ck_assert_str_eq(server_request(server, 0)->target, joins[row].target);
    server_stop(server);
}

TEST(default_headers_give_way_to_the_requests_own)
{
    struct server *server = SERVER({0});
    steady_options *options = OPTIONS("user-agent", "shop/1");
    steady_options_set_header(options, "X-Kept", "client");
    steady_options_set_header(options, "X-Replaced", "client");
    steady_options_set_header(options, "X-Omitted", "client");
    steady_request *request = new_get(server_url(server, "/"));
    steady_request_set_header(request, "x-replaced", "request");
    steady_request_set_header(request, "x-omitted", NULL);
    steady_request_set_header(request, "Accept", NULL);
    steady_request_set_header(request, "User-Agent", NULL);
    steady_request_set_header(request, "X-Empty", "");
    expect(send_once(client_of(options), request), "succeeded done 200 after 1");
    ck_assert_pstr_eq(sent_header(server, 0, "X-Kept"), "client");
    ck_assert_pstr_eq(sent_header(server, 0, "X-Replaced"), "request");
    ck_assert_pstr_eq(sent_header(server, 0, "X-Empty"), "");
    ck_assert_pstr_eq(sent_header(server, 0, "X-Omitted"), NULL);
    ck_assert_pstr_eq(sent_header(server, 0, "Accept"), NULL);
    ck_assert_pstr_eq(sent_header(server, 0, "User-Agent"), NULL);
    server_stop(server);
}

TEST(a_clients_headers_and_credentials_stay_on_its_base_urls_origin)
{
    struct server *home = SERVER({0});
    struct server *other = SERVER({0});
    steady_options *options = OPTIONS("base-url", server_url(home, ""), "bearer", "hush");
    steady_options_set_header(options, "X-Account", "7");
    expect(send_once(client_of(options), new_get(server_url(other, "/"))),
           "succeeded done 200 after 1");
    ck_assert_pstr_eq(sent_header(other, 0, "Authorization"), NULL);
    ck_assert_pstr_eq(sent_header(other, 0, "X-Account"), NULL);
    server_stop(home);
    server_stop(other);
}

TEST(a_callers_text_stays_text_on_the_wire)
{
    struct server *server = SERVER({0});
    steady_request *request = steady_request_new("POST", server_url(server, "/customers"));
    steady_request_add_path(request, "../a?b#c%2e");
    steady_request_add_query(request, "q", "x&y=\r\n\xc3\xa9+");
    steady_request_add_form(request, "metadata[note]", "a&amount=1");
    expect(send_once(CLIENT(NULL), request), "succeeded done 200 after 1");
    ck_assert_str_eq(server_request(server, 0)->target,
                     "/customers/..%2Fa%3Fb%23c%252e?q=x%26y%3D%0D%0A%C3%A9%2B");
    ck_assert_str_eq(server_request(server, 0)->body, "metadata%5Bnote%5D=a%26amount%3D1");
    ck_assert_pstr_eq(sent_header(server, 0, "Content-Type"), "application/x-www-form-urlencoded");
    server_stop(server);
}

TEST(a_retried_multipart_body_is_the_same_bytes)
{
    struct server *server = SERVER({.status = 429}, {0});
    steady_request *request = steady_request_new("POST", server_url(server, "/files"));
    steady_request_add_part(request, "purpose", NULL, NULL, "dispute", 7);
    steady_request_add_part_file(request, "file", NULL, NULL, disk_write_text("a.pdf", "%PDF"));
    expect(send_once(CLIENT(NULL), request), "succeeded done 200 after 2");
    const char *body = server_request(server, 1)->body;
    ck_assert_str_eq(server_request(server, 0)->body, body);
    assert_contains(body, "\r\n\r\n%PDF\r\n--");
    assert_contains(body, strchr(sent_header(server, 1, "Content-Type"), '=') + 1);
    server_stop(server);
}

TEST(json_goes_out_and_comes_back_as_values)
{
    struct server *server = SERVER({.body = "{\"id\":\"ch_1\"}"}, {.body = "<html>"});
    steady_client *client = CLIENT(NULL);
    steady_request *request = steady_request_new("POST", server_url(server, "/"));
    json_t *value = json_pack("{s:f}", "amount", 19.99);
    steady_request_set_json(request, value);
    json_decref(value);
    steady_result *result = steady_client_send(client, request);
    ck_assert_str_eq(server_request(server, 0)->body, "{\"amount\":19.99}");
    value = steady_result_json(result, NULL);
    ck_assert_pstr_eq(json_string_value(json_object_get(value, "id")), "ch_1");
    json_decref(value);
    steady_result_free(result);

    result = send_once(client, request);
    steady_error *error = NULL;
    ck_assert_ptr_null(steady_result_json(result, &error));
    assert_contains(steady_error_message(error), "JSON");
    steady_error_free(error);
    steady_result_free(result);
    server_stop(server);
}

TEST(a_replys_headers_are_found_in_any_case_and_in_order)
{
    struct server *server = SERVER({.headers = "X-Tag:  one \r\nx-TAG: two\r\n"});
    steady_result *result = send_once(CLIENT(NULL), new_get(server_url(server, "/")));
    const steady_headers *headers = steady_result_headers(result);
    size_t cursor = 0;
    ck_assert_pstr_eq(steady_headers_find(headers, "x-tag", &cursor), "one");
    ck_assert_pstr_eq(steady_headers_find(headers, "x-tag", &cursor), "two");
    ck_assert_pstr_eq(steady_headers_find(headers, "x-tag", &cursor), NULL);
    steady_result_free(result);
    server_stop(server);
}

TEST(a_servers_explanation_is_in_the_message)
{
    struct server *server = SERVER({.status = 402,
                                    .headers = "Content-Type: application/problem+json\r\n",
                                    .body = "{\"title\":\"No credit\",\"detail\":\"Add 20.\"}"});
    steady_result *result = send_once(CLIENT(NULL), new_charge(server_url(server, "/")));
    assert_contains(steady_result_message(result), "No credit: Add 20.");
    expect(result, "failed permanent 402 after 1");
    server_stop(server);
}

static const struct {
    const char *name, *value;
} bad_headers[] = {
    {"X-Note", "a\r\nX-Admin: 1"},
    {"Content-Length", "3"},
    {"Transfer-Encoding", "chunked"},
    {"Expect", "100-continue"},
};

TEST_EACH(a_header_that_would_break_the_request_is_named_and_nothing_is_sent, bad_headers)
{
    struct server *server = SERVER({0});
    steady_request *request = new_charge(server_url(server, "/"));
    steady_request_set_header(request, bad_headers[row].name, bad_headers[row].value);
    steady_result *result = send_once(CLIENT(NULL), request);
    assert_contains(steady_result_message(result), bad_headers[row].name);
    ck_assert_int_eq(steady_result_fault(result), STEADY_FAULT_INVALID);
    expect(result, "failed permanent 0 after 0");
    ck_assert_uint_eq(server_connection_count(server), 0);
    server_stop(server);
}
