/* The input is a batch file. Its rows are checked against jansson's reading, and never sent. */
#include "batch/lines.h"
#include "batch/pack.h"
#include "batch/row.h"
#include "fuzz/fuzz.h"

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

static void check_fields(const struct row *row, const json_t *object)
{
    static const struct {
        enum row_part part;
        const char *field;
    } names[] = {
        {ROW_URL, "url"}, {ROW_ID, "id"}, {ROW_METHOD, "method"}, {ROW_KEY, "idempotency_key"}};
    for (size_t i = 0; i < SY_COUNT(names); i++) {
        const char *text = row->parts[names[i].part];
        const json_t *value = json_object_get(object, names[i].field);
        require(text || !value || json_is_null(value));
        if (json_is_string(value))
            require_text(text, strlen(text), value);
        else if (json_is_number(value))
            require_json(text, strlen(text), value);
    }
    const json_t *body = json_object_get(object, "body");
    const json_t *json = json_object_get(object, "json");
    if (json_is_string(body))
        require_text(row->parts[ROW_BODY], row->body_length, body);
    if (json && !json_is_null(json))
        require_json(row->parts[ROW_BODY], row->body_length, json);
}

static void check_request(const struct row *row)
{
    static steady_client *client;
    if (!client) {
        steady_mock *mock = steady_mock_new(1);
        client = fuzz_mock_client(mock, NULL);
        steady_mock_free(mock);
    }
    steady_request *request = row_request(row);
    steady_error *error = NULL;
    char *url = steady_client_check(client, request, &error);
    require(url ? !error : steady_error_fault(error) == STEADY_FAULT_INVALID);
    free(url);
    steady_error_free(error);
    steady_request_free(request);
}

/* Appends what the line comes to, for comparison with another spelling of the file. */
static bool take_line(struct span line, size_t number, void *user)
{
    static const struct pack_rules rules = {.key_header = "Idempotency-Key", .key_field = "key"};
    struct bytes record = {0};
    struct problem problem = {0};
    if (pack_row(&record, line, number, &rules, &problem)) {
        const struct row row = row_unpack((struct span){record.data, record.length});
        json_t *object = load(line.start, line.length);
        require(json_is_object(object) && row.line == number);
        check_fields(&row, object);
        check_request(&row);
        json_decref(object);
        sy_buffer_append(user, record.data + sizeof(struct row_head),
                         record.length - sizeof(struct row_head));
    } else {
        require(*problem.text && strcmp(problem.text, "out of memory") != 0);
    }
    sy_buffer_printf(user, "line %zu", number);
    bytes_free(&record);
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
    require(rows.length == same.length);
    require(memcmp(sy_buffer_text(&rows), sy_buffer_text(&same), rows.length) == 0);
    sy_buffer_free(&same);
    sy_buffer_free(&rows);
    sy_buffer_free(&with_crlf);
}
