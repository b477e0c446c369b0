/* Fails each allocation in turn: the library's own, and jansson's. */
#include "message/request.h"
#include "support/disk.h"
#include "support/scarcity.h"
#include "support/test.h"

#include <jansson.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>

static void add_json(steady_request *request, const json_t *value)
{
    steady_request_set_json(request, value);
}

static void add_form(steady_request *request, const json_t *value)
{
    steady_request_set_body_file(request, "text/plain", "up");
    steady_request_add_form(request, "a", "b c");
    steady_request_add_form_json(request, "m", value);
}

static void add_parts(steady_request *request, const json_t *value)
{
    (void)value;
    steady_request_add_part(request, "a", "b", "text/plain", "c", 1);
    steady_request_add_part(request, "d", NULL, NULL, "e", 1);
}

static void (*const bodies[])(steady_request *, const json_t *) = {add_json, add_form, add_parts};

static steady_request *build(int row, const json_t *value)
{
    steady_request *first = steady_request_new("POST", "/v1?x=1&y=2");
    steady_request_set_header(first, "Accept", NULL);
    steady_request_set_option(first, "scope", "tenant");
    steady_request_set_idempotency_key(first, "k");
    steady_request_set_output_file(first, "out");
    bodies[row](first, value);
    steady_request *request = steady_request_copy(first);
    steady_request_add_path(request, "a b");
    steady_request_add_query(request, "z", "3");
    steady_request_set_query(request, "x", "4");
    steady_request_set_header(request, "X-Note", "n");
    steady_request_free(first);
    return request;
}

static void assert_same(const struct sy_buffer *found, const struct sy_buffer *expected)
{
    ck_assert_uint_eq(found->length, expected->length);
    ck_assert_mem_eq(found->bytes, expected->bytes, expected->length);
}

TEST_EACH(a_request_is_built_whole_or_reports_a_lack_of_memory, bodies)
{
    disk_write_text("up", "bytes");
    json_t *value = json_pack("{s:[f,s],s:{s:i}}", "prices", 19.99, "free", "tax", "rate", 7);
    json_set_alloc_funcs(failing_malloc, free);
    steady_request *model = build(row, value);
    const struct sy_request *expected = sy_request_edit(model);
    long failures = 0;
    for (bool was_whole = false; !was_whole; failures++) {
        allocation_countdown = failures + 1;
        steady_request *request = build(row, value);
        was_whole = allocation_countdown > 0;
        allocation_countdown = 0;
        const struct sy_request *found = sy_request_edit(request);
        if (found) {
            assert_same(&found->url, &expected->url);
            assert_same(&found->headers.packed, &expected->headers.packed);
            assert_same(&found->body.bytes, &expected->body.bytes);
            ck_assert(found->extras->key && found->extras->output_path && found->extras->options);
        } else {
            ck_assert_str_eq(steady_request_error(request), "out of memory");
        }
        steady_request_free(request);
    }
    ck_assert_int_gt(failures, 30);
    steady_request_free(model);
    json_decref(value);
}

TEST(options_that_could_not_be_made_never_pass_for_the_defaults)
{
    allocation_countdown = 1;
    steady_options *options = steady_options_new();
    ck_assert(!steady_options_set(options, "pinned-pubkey", "sha256//AAAA"));
    ck_assert(!steady_options_set_header(options, "X-Account", "7"));
    steady_options_set_mock(options, NULL);
    steady_options *copy = steady_options_copy(options);
    ck_assert_str_eq(steady_options_error(copy), "out of memory");

    steady_error *error = NULL;
    ck_assert_ptr_null(steady_client_new(copy, &error));
    ck_assert_int_eq(steady_error_fault(error), STEADY_FAULT_NO_MEMORY);
    steady_request *request = steady_request_new("GET", "/");
    steady_request_set_options(request, options);
    ck_assert_str_eq(steady_request_error(request), "out of memory");
    steady_request_free(request);
    steady_error_free(error);
    steady_options_free(copy);
    steady_options_free(options);
}

TEST(a_secret_inside_a_value_is_not_shown_for_lack_of_memory)
{
    steady_request *request = steady_request_new("POST", "http://shop.test/");
    steady_request_add_form(request, "a", "{\"b\":\"<pin>77</pin>\"}");
    for (long failures = 0, left = 0; left == 0; failures++) {
        allocation_countdown = failures + 1;
        char *shown = steady_redact_body(request, NULL, NULL);
        left = allocation_countdown;
        allocation_countdown = 0;
        if (shown || left > 0)
            ck_assert_str_eq(shown, "a=%7B%22b%22%3A%22%3Cpin%3EREDACTED%3C%2Fpin%3E%22%7D");
        steady_free(shown);
    }
    steady_request_free(request);
}
