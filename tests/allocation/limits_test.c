/* The limits of doc/limits.md, met as under `ulimit -v` and `ulimit -t`. */
#include "support/pack.h"
#include "support/server.h"
#include "support/test.h"

#include <jansson.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>
#include <sys/resource.h>

#define OK "HTTP/1.1 200 OK\r\n"

enum {
    ADDRESS_SPACE_BYTES = 256 << 20,
    PROCESSOR_S = 5,
    MANY = 6000
};

void sanitizer_function(void) __asm__("__sanitizer_print_stack_trace") __attribute__((weak));

/* A sanitizer reserves terabytes, so under one the tests go without these limits. */
static void confine(void)
{
    if (sanitizer_function)
        return;
    mallopt(M_ARENA_MAX, 1); /* or each of the server's threads reserves 64 MiB */
    ck_assert_int_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){PROCESSOR_S, PROCESSOR_S}), 0);
    ck_assert_int_eq(
        setrlimit(RLIMIT_AS, &(struct rlimit){ADDRESS_SPACE_BYTES, ADDRESS_SPACE_BYTES}), 0);
}

/* For the caller to free(). */
static char *repeat(const char *text, size_t count)
{
    struct sy_buffer all = {0};
    while (count-- > 0)
        sy_buffer_append_text(&all, text);
    return sy_buffer_take(&all);
}

static steady_result *get_from(struct step step, size_t expected_requests)
{
    confine();
    struct server *server = SERVER(step);
    steady_client *client = steady_client_new(NULL, NULL);
    steady_request *request = steady_request_new("GET", server_url(server, "/"));
    steady_request_set_option(request, "compressed", "true");
    steady_request_set_option(request, "follow-redirects", "true");
    steady_result *result = steady_client_send(client, request);
    ck_assert_uint_eq(server_request_count(server), expected_requests);
    steady_request_free(request);
    steady_client_free(client);
    server_stop(server);
    return result;
}

static void assert_too_large(struct step step, const char *limit)
{
    steady_result *result = get_from(step, 1);
    assert_contains(steady_result_message(result), limit);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    ck_assert_int_eq(steady_result_fault(result), STEADY_FAULT_TOO_LARGE);
    steady_result_free(result);
}

static const struct {
    const char *start, *piece, *limit;
} floods[] = {
    {OK "X-Long: ", "a", ""}, /* libcurl's own limit, in its own words */
    {OK, "A: b\r\n", "1000 lines"},
    {OK "A: b\r\n", " folded\r\n", " line"}, /* libcurl 8 unfolds them into one long line */
    {"", "HTTP/1.1 103 Early Hints\r\n\r\n", "1000 lines"},
    {OK "Transfer-Encoding: chunked\r\n\r\n0\r\n", "Trailer: b\r\n", "1000 lines"},
    {OK "\r\n", "a", "max-response-size"},
    {OK "Content-Length: 1000000000000\r\n\r\n", "a", "max-response-size"},
};

TEST_EACH(an_endless_reply_is_cut_off, floods)
{
    char *pieces = repeat(floods[row].piece, 64 << 10);
    assert_too_large((struct step){STEP_ENDLESS, .headers = floods[row].start, .body = pieces},
                     floods[row].limit);
    free(pieces);
}

TEST(a_few_huge_headers_are_refused)
{
    char *value = repeat("a", 50000);
    struct sy_buffer headers = {0};
    for (int i = 0; i < 6; i++)
        sy_buffer_printf(&headers, "X-Long: %s\r\n", value);
    assert_too_large((struct step){.headers = headers.bytes}, "256 KiB");
    sy_buffer_free(&headers);
    free(value);
}

TEST(a_compressed_body_is_limited_by_its_decoded_size)
{
    static const char zeroes[1 << 20];
    struct sy_buffer member = {0};
    pack_stream(&member, PACK_GZIP, zeroes, sizeof zeroes);
    assert_too_large((struct step){STEP_ENDLESS, .headers = OK "Content-Encoding: gzip\r\n\r\n",
                                   .body = member.bytes, .length = member.length},
                     "max-response-size");
    sy_buffer_free(&member);
}

TEST(a_loop_of_redirects_ends_after_ten)
{
    steady_result *result =
        get_from((struct step){.status = 302, .headers = "Location: /\r\n"}, 11);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_FAILED);
    assert_contains(steady_result_message(result), "max-redirects");
    steady_result_free(result);
}

TEST(a_reply_that_nests_too_deeply_is_not_json)
{
    char *body = repeat("[", 200000);
    steady_result *result = get_from((struct step){.status = 400, .body = body}, 1);
    steady_error *error = NULL;
    ck_assert_ptr_null(steady_result_json(result, &error));
    assert_contains(steady_error_message(error), "depth");
    steady_error_free(error);
    steady_result_free(result);
    free(body);
}

TEST(a_value_that_nests_too_deeply_is_not_sent)
{
    confine();
    steady_request *request = steady_request_new("POST", "/");
    json_t *value = json_array();
    for (int levels = 1; levels <= 513; levels++, value = json_pack("[o]", value)) {
        ck_assert_ptr_null(steady_request_error(request));
        steady_request_set_json(request, value);
    }
    assert_contains(steady_request_error(request), "512 levels");
    json_decref(value);
    steady_request_free(request);
}

static steady_client *mock_client(const char *max_calls)
{
    confine();
    steady_mock *mock = steady_mock_new(test_seed());
    steady_mock_add_step(mock);
    steady_options *options = steady_options_new();
    steady_options_set_mock(options, mock);
    steady_options_set(options, "max-calls", max_calls);
    steady_client *client = steady_client_new(options, NULL);
    steady_options_free(options);
    steady_mock_free(mock);
    return client;
}

static void count_success(const steady_result *result, void *count)
{
    *(size_t *)count += steady_result_outcome(result) == STEADY_SUCCEEDED;
}

TEST(a_full_queue_refuses_calls_and_completes_those_that_it_has)
{
    steady_client *client = mock_client("20000");
    steady_request *request = steady_request_new("GET", "http://api.example/");
    size_t accepted = 0;
    size_t succeeded = 0;
    for (int i = 0; i < 2000000; i++)
        accepted += steady_client_submit(client, request, count_success, &succeeded);
    steady_client_run(client);
    ck_assert_uint_eq(accepted, 20000);
    ck_assert_uint_eq(succeeded, accepted);
    steady_request_free(request);
    steady_client_free(client);
}

TEST(past_the_limits_origins_take_an_untroubled_row_and_labels_share_one)
{
    steady_client *client = mock_client("1");
    size_t succeeded = 0;
    for (int i = 0; i < MANY; i++) {
        char text[1024];
        (void)snprintf(text, sizeof text, "http://host-%d.example/", i);
        steady_request *request = steady_request_new("GET", text);
        (void)snprintf(text, sizeof text, "%01000d", i);
        steady_request_set_option(request, "service", text);
        steady_client_submit(client, request, count_success, &succeeded);
        steady_client_run(client);
        steady_request_free(request);
    }
    ck_assert_uint_eq(succeeded, MANY);
    json_t *status = steady_group_status(steady_client_group(client));
    ck_assert_uint_eq(json_array_size(json_object_get(status, "origins")), 4096);
    ck_assert_uint_eq(json_array_size(json_object_get(status, "services")), 1024 + 1);
    char *metrics = steady_group_metrics(steady_client_group(client));
    assert_contains(metrics, "service=\"(other)\"");
    free(metrics);
    json_decref(status);
    steady_client_free(client);
}
