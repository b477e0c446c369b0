/* The input is a batch file. Its rows are checked against jansson's reading, and never sent. */
#include "batch/lines.h"
#include "batch/split.h"
#include "fuzz/fuzz.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static json_t *load(const char *text, size_t length)
{
    return json_loadb(text, length, JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL,
                      NULL);
}

static void require_text(const char *text, size_t length, const json_t *string)
{
    require(text && length == json_string_length(string));
    require(memcmp(text, json_string_value(string), length) == 0);
}

static void require_json(const char *text, size_t length, const json_t *expected)
{
    json_t *found = load(text, length);
    require(json_equal(found, expected));
    json_decref(found);
}

static void require_field(const char *text, const json_t *value)
{
    require(text || !value || json_is_null(value));
    if (json_is_string(value))
        require_text(text, strlen(text), value);
    else if (json_is_number(value))
        require_json(text, strlen(text), value);
}

/* jansson cannot hold every number or name that a row may. */
static void check_fields(const struct row *row, const char *line, size_t length)
{
    json_error_t error;
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
    const char *brace = memchr(line, '{', length);
    json_t *object = json_loadb(brace, (size_t)(line + length - brace), flags, &error);
    if (!object) {
        require(json_error_code(&error) == json_error_numeric_overflow ||
                json_error_code(&error) == json_error_null_byte_in_key ||
                json_error_code(&error) == json_error_stack_overflow);
        return;
    }
    steady_request *request = row_request(row);
    require_field(row->id, json_object_get(object, "id"));
    require_field(steady_request_url(request), json_object_get(object, "url"));
    require_field(steady_request_idempotency_key(request),
                  json_object_get(object, "idempotency_key"));
    const json_t *body = json_object_get(object, "body");
    const json_t *json = json_object_get(object, "json");
    if (json_is_string(body))
        require_text(row->body, row->body_length, body);
    if (json && !json_is_null(json))
        require_json(row->body, row->body_length, json);
    steady_request_free(request);
    json_decref(object);
}

static void describe(struct sy_buffer *text, const steady_request *request)
{
    sy_buffer_printf(text, "%s %s\n", steady_request_method(request), steady_request_url(request));
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_request_headers(request), &at, &name, &value);)
        sy_buffer_printf(text, "%s: %s\n", name, value);
    size_t length = 0;
    const char *body = steady_request_body(request, &length);
    sy_buffer_append(text, body, length);
}

static void require_same(const struct sy_buffer *a, const struct sy_buffer *b)
{
    require(a->length == b->length && memcmp(sy_buffer_text(a), sy_buffer_text(b), a->length) == 0);
}

/* The request that is sent, from the row's columns, is the one that was checked. */
static void check_request(const struct row *row, const steady_request *checked)
{
    struct sy_buffer expected = {0};
    struct sy_buffer found = {0};
    steady_request *request = row_request(row);
    describe(&expected, checked);
    describe(&found, request);
    require_same(&expected, &found);
    steady_request_free(request);
    sy_buffer_free(&found);
    sy_buffer_free(&expected);
}

static steady_client *client(void)
{
    static steady_client *made;
    if (!made) {
        steady_mock *mock = steady_mock_new(1);
        made = fuzz_mock_client(mock, NULL);
        steady_mock_free(mock);
    }
    return made;
}

/* Appends what the line comes to, for comparison with another spelling of the file. */
static bool take_line(const char *line, size_t length, int64_t number, void *user)
{
    struct splitter splitter;
    splitter_start(&splitter, client());

    strcpy(splitter.key_field, "key");
    strcpy(splitter.key_field_origin, "https://api.example");
    splitter.room = malloc(SPLIT_ROOM_BYTES(length));
    struct row row;
    steady_error *error = NULL;
    steady_request *request = split_row(&splitter, line, length, &row, &error);
    if (request) {
        check_fields(&row, line, length);
        check_request(&row, request);
        describe(user, request);
    } else {
        require(steady_error_fault(error) == STEADY_FAULT_INVALID);
    }
    sy_buffer_printf(user, "line %" PRId64, number);
    steady_error_free(error);
    steady_request_free(request);
    free(splitter.room);
    return true;
}

static struct sy_buffer read_file(const char *bytes, size_t size)
{
    struct sy_buffer rows = {0};
    const int fd = memfd_create("batch", MFD_CLOEXEC);
    require(pwrite(fd, bytes, size, 0) == (ssize_t)size);
    require(read_lines(fd, "batch", take_line, &rows));
    return rows;
}

void fuzz_batch(struct input input)
{
    struct sy_buffer with_crlf = {0};
    for (size_t i = 0; i < input.size; i++) {
        sy_buffer_append_text(&with_crlf, input.text[i] == '\n' ? "\r" : "");
        sy_buffer_append(&with_crlf, input.text + i, 1);
    }
    struct sy_buffer rows = read_file(input.text, input.size);
    struct sy_buffer same = read_file(sy_buffer_text(&with_crlf), with_crlf.length);
    require_same(&rows, &same);
    sy_buffer_free(&same);
    sy_buffer_free(&rows);
    sy_buffer_free(&with_crlf);
}
