#include "message/request.h"

#include "support/test.h"

#include <jansson.h>
#include <malloc.h>
#include <steady/steady.h>
#include <string.h>

static const char *type_of(const steady_request *request)
{
    return steady_headers_get(steady_request_headers(request), "content-type");
}

static void assert_refused(steady_request *request, const char *words)
{
    steady_error *error = NULL;
    ck_assert_ptr_null(sy_request_share(request, &error));
    assert_contains(steady_error_message(error), words);
    ck_assert_str_eq(steady_request_error(request), steady_error_message(error));
    steady_error_free(error);
    steady_request_free(request);
}

static const struct {
    const char *url, *with_path, *with_query, *with_only;
} urls[] = {
    {"", "/a%2Fb%3F", "?k%5B%5D=x%20%26", "?k%5B%5D=2"},
    {"/v1/", "/v1/a%2Fb%3F", "/v1/?k%5B%5D=x%20%26", "/v1/?k%5B%5D=2"},
    {"/v1?", "/v1/a%2Fb%3F?", "/v1?k%5B%5D=x%20%26", "/v1?k%5B%5D=2"},
    {"/v1#f?g", "/v1/a%2Fb%3F#f?g", "/v1?k%5B%5D=x%20%26#f?g", "/v1?k%5B%5D=2#f?g"},
    {"/v1?k[]=1&z=/&k%5b]#f", "/v1/a%2Fb%3F?k[]=1&z=/&k%5b]#f",
     "/v1?k[]=1&z=/&k%5b]&k%5B%5D=x%20%26#f", "/v1?z=/&k%5B%5D=2#f"},
    {"http://", "http:///a%2Fb%3F", "http://?k%5B%5D=x%20%26", "http://?k%5B%5D=2"},
};

TEST_EACH(segments_and_parameters_are_escaped_into_their_place, urls)
{
    steady_request *request = steady_request_new("get", urls[row].url);
    ck_assert_str_eq(steady_request_method(request), "GET");
    steady_request_add_path(request, "a/b?");
    ck_assert_str_eq(steady_request_url(request), urls[row].with_path);
    steady_request_set_url(request, urls[row].url);
    steady_request_add_query(request, "k[]", "x &");
    ck_assert_str_eq(steady_request_url(request), urls[row].with_query);
    steady_request_set_query(request, "k[]", "2");
    ck_assert_str_eq(steady_request_url(request), urls[row].with_only);
    steady_request_free(request);
}

TEST(a_null_value_removes_a_parameter)
{
    steady_request *request = steady_request_new("GET", "/x?a+b=1&a%20b=2");
    steady_request_set_query(request, "a b", NULL);
    ck_assert_str_eq(steady_request_url(request), "/x");
    steady_request_free(request);
}

static const char *const bad_segments[] = {"", ".", "..", NULL};

TEST_EACH(a_segment_that_would_name_another_resource_is_refused, bad_segments)
{
    steady_request *request = steady_request_new("DELETE", "/customers");
    steady_request_add_path(request, bad_segments[row]);
    assert_refused(request, "path segment");
}

TEST(the_first_error_is_kept_also_by_a_copy)
{
    steady_request *request = steady_request_new("GET", "/");
    steady_request_set_header(request, "X-Note", "a\r\nb: c");
    steady_request_set_option(request, "deadline", "soon");
    assert_refused(steady_request_copy(request), "X-Note");
    assert_refused(request, "X-Note");
}

TEST(bad_methods_keys_options_and_work_are_named)
{
    assert_refused(steady_request_new("GET / HTTP/1.1\r\n", "/"), "bad method");
    assert_refused(steady_request_new(NULL, "/"), "bad method");
    assert_refused(steady_request_new("GET", NULL), "URL");
    assert_refused(steady_request_new_work("ledger", NULL, NULL), "function");
    steady_request *request = steady_request_new("POST", "/");
    steady_request_set_idempotency_key(request, " ");
    assert_refused(request, "idempotency key");
    request = steady_request_new("POST", "/");
    steady_request_set_option(request, "deadline", "soon");
    assert_refused(request, "deadline");
}

TEST(a_request_that_was_never_allocated_takes_setters_and_reports_no_memory)
{
    steady_request *const requests[] = {NULL, sy_request_no_memory()};
    for (size_t i = 0; i < SY_COUNT(requests); i++) {
        steady_request_add_path(requests[i], "a");
        steady_request_set_header(requests[i], "A", "b");
        steady_request_set_body(requests[i], "text/plain", "a", 1);
        steady_request_set_option(requests[i], "deadline", "1s");
        ck_assert_str_eq(steady_request_url(requests[i]), "");
        assert_refused(requests[i], "out of memory");
    }
}

TEST(a_call_keeps_the_contents_that_it_was_given)
{
    steady_request *request = steady_request_new("REPORT", "/a");
    steady_request_add_form(request, "n", "1");
    steady_request_set_idempotency_key(request, "first");
    struct sy_request *call = sy_request_share(request, NULL);
    steady_request_add_path(request, "b");
    steady_request_add_form(request, "n", "2");
    steady_request_restore_key(request, "second");
    ck_assert_str_eq(steady_request_method(request), "REPORT");
    ck_assert_str_eq(steady_request_body(request, NULL), "n=1&n=2");
    ck_assert_ptr_null(steady_request_idempotency_key(request));
    steady_request_free(request);
    ck_assert_str_eq(call->url.bytes, "/a");
    ck_assert_str_eq(call->body.bytes.bytes, "n=1");
    ck_assert_str_eq(call->extras->key, "first");
    sy_request_release(call);
}

TEST(a_setter_takes_what_a_getter_lent)
{
    steady_request *request = steady_request_new("POST", "/a");
    steady_request_set_url(request, steady_request_url(request));
    steady_request_add_query(request, "from", steady_request_url(request));
    steady_request_add_form(request, "a", "b");
    steady_request_add_form(request, "c", steady_request_body(request, NULL));
    steady_request_set_body(request, type_of(request), steady_request_body(request, NULL), 9);
    ck_assert_str_eq(steady_request_url(request), "/a?from=%2Fa");
    ck_assert_str_eq(steady_request_body(request, NULL), "a=b&c=a%3");
    steady_request_free(request);
}

TEST(a_body_brings_its_type_unless_the_caller_chose_one)
{
    steady_request *request = steady_request_new("PATCH", "/");
    steady_request_add_form(request, "a", "b");
    ck_assert_str_eq(type_of(request), "application/x-www-form-urlencoded");
    steady_request_set_json(request, json_true());
    ck_assert_str_eq(type_of(request), "application/json");
    ck_assert_str_eq(steady_request_body(request, NULL), "true");
    steady_request_add_header(request, "Content-Type", "application/merge-patch+json");
    steady_request_set_json(request, json_null());
    ck_assert_str_eq(type_of(request), "application/merge-patch+json");
    steady_request_set_header(request, "Content-Type", NULL);
    steady_request_set_json(request, json_null());
    ck_assert_ptr_null(type_of(request));
    steady_request_set_body(request, "text/csv", "a", 1);
    ck_assert_str_eq(type_of(request), "text/csv");
    steady_request_free(request);
}

TEST(nested_values_become_bracketed_form_fields)
{
    json_t *fields = json_pack("{s:f,s:{s:s#,s:n},s:[{s:i},b],s:[]}", "amount", 19.99, "metadata",
                               "a&b", "=\0", 2, "gone", "items", "n", 2, 1, "tags");
    steady_request *request = steady_request_new("POST", "/");
    steady_request_add_form_json(request, NULL, fields);
    steady_request_add_form_json(request, "x[y]", json_false());
    ck_assert_str_eq(steady_request_body(request, NULL),
                     "amount=19.99&metadata%5Ba%26b%5D=%3D%00&metadata%5Bgone%5D="
                     "&items%5B0%5D%5Bn%5D=2&items%5B1%5D=true&tags=&x%5By%5D=false");
    json_object_set_new(fields, "a][admin", json_true());
    steady_request_add_form_json(request, "user", fields);
    assert_refused(request, "bracket");
    json_decref(fields);
}

TEST(a_bad_trace_header_is_dropped_without_an_error)
{
    static const char parent[] = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    steady_request *request = steady_request_new("GET", "/");
    steady_request_adopt_trace(request, parent, "a=b\r\nX: y");
    const struct sy_extras *extras = sy_request_edit_extras(request);
    ck_assert(extras && sy_trace_is_set(&extras->trace) && !extras->tracestate);
    steady_request_adopt_trace(request, "junk", "a=b");
    ck_assert(!sy_trace_is_set(&extras->trace) && !extras->tracestate);
    ck_assert_ptr_null(steady_request_error(request));
    steady_request_free(request);
}

TEST(a_queued_payment_holds_under_400_bytes_of_request)
{
    steady_request *request = steady_request_new("POST", "https://api.example.com/v1/charges");
    json_t *charge = json_pack("{s:i,s:s,s:s}", "amount", 500, "currency", "usd", "order", "71234");
    steady_request_set_json(request, charge);
    struct sy_request *call = sy_request_share(request, NULL);
    void *const blocks[] = {call, call->url.bytes, call->headers.packed.bytes,
                            call->body.bytes.bytes, call->body.stream};
    size_t size = 0;
    for (size_t i = 0; i < SY_COUNT(blocks); i++)
        size += malloc_usable_size(blocks[i]) + sizeof(size_t);
    ck_assert_uint_lt(size, 400);
    sy_request_release(call);
    json_decref(charge);
    steady_request_free(request);
}
