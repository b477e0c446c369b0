/* Other tests trust the scripted server, so it is checked here against plain libcurl. */
#include "support/server.h"
#include "support/test.h"

#include <curl/curl.h>

static size_t discard(const char *bytes, size_t size, size_t count, const void *user)
{
    (void)bytes, (void)user;
    return size * count;
}

static CURL *handle_for(const char *url)
{
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, (curl_write_callback)discard);
    return curl;
}

TEST(steps_play_in_order_and_the_last_repeats)
{
    static const long expected[] = {503, 201, 201};
    struct server *server = SERVER({.status = 503}, {.status = 201, .body = "paid"});
    CURL *curl = handle_for(server_url(server, "/"));
    for (size_t i = 0; i < 3; i++) {
        long status = 0;
        ck_assert_int_eq(curl_easy_perform(curl), CURLE_OK);
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
        ck_assert_int_eq(status, expected[i]);
    }
    ck_assert_uint_eq(server_request_count(server), 3);
    ck_assert_uint_eq(server_connection_count(server), 1);
    curl_easy_cleanup(curl);
    server_stop(server);
}

TEST(a_chunked_request_is_recorded_whole)
{
    struct server *server = SERVER({.status = 200});
    CURL *curl = handle_for(server_url(server, "/charges?x=1"));
    struct curl_slist *headers = curl_slist_append(NULL, "Transfer-Encoding: chunked");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, "amount=5");
    ck_assert_int_eq(curl_easy_perform(curl), CURLE_OK);
    const struct http_request *request = server_request(server, 0);
    ck_assert_str_eq(request->method, "POST");
    ck_assert_str_eq(request->target, "/charges?x=1");
    ck_assert_str_eq(http_request_header(request, "transfer-encoding"), "chunked");
    ck_assert_str_eq(request->body, "amount=5");
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    server_stop(server);
}

static const struct {
    struct step step;
    CURLcode code;
} faults[] = {
    {{.kind = STEP_DROP}, CURLE_GOT_NOTHING},
    {{.kind = STEP_RESET}, CURLE_RECV_ERROR},
    {{.kind = STEP_HANG}, CURLE_OPERATION_TIMEDOUT},
    {{.delay_ms = 60000}, CURLE_OPERATION_TIMEDOUT},
    {{.kind = STEP_ENDLESS, .headers = "HTTP/1.1 200 OK\r\n\r\n", .body = "x", .delay_ms = 1},
     CURLE_OPERATION_TIMEDOUT},
    {{.kind = STEP_RAW, .body = "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nx", .close = true},
     CURLE_PARTIAL_FILE},
};

TEST_EACH(each_fault_reaches_the_client, faults)
{
    struct server *server = server_start(&faults[row].step, 1);
    CURL *curl = handle_for(server_url(server, "/"));
    if (faults[row].code == CURLE_OPERATION_TIMEDOUT)
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, 30L);
    ck_assert_int_eq(curl_easy_perform(curl), faults[row].code);
    curl_easy_cleanup(curl);
    server_stop(server);
}

TEST(the_refusing_url_refuses)
{
    CURL *curl = handle_for(refusing_url());
    ck_assert_int_eq(curl_easy_perform(curl), CURLE_COULDNT_CONNECT);
    curl_easy_cleanup(curl);
}
