/* A request from a row: the JSON object that a batch file or a database holds for a call. An error
 * names the field and never quotes a value, which may be a secret. */
#include "base/error.h"
#include "base/text.h"
#include "content/json.h"
#include "content/json_strict.h"
#include "message/request.h"

#include <steady/body.h>
#include <string.h>

enum field {
    URL,
    METHOD,
    HEADERS,
    JSON,
    FORM,
    BODY,
    KEY,
    SCOPE,
    ID,
    META,
    QUEUE,
    FIELDS
};

enum {
    TEXT = 1 << STEADY_JSON_STRING,
    NUMBER = 1 << STEADY_JSON_NUMBER,
    OBJECT = 1 << STEADY_JSON_OBJECT,
    ANYTHING = 0xFF,
    NAME_SHOWN_BYTES = 60
};

static const struct {
    const char *name;
    unsigned types;
    const char *expected;
} fields[FIELDS] = {
    [URL] = {"url", TEXT, "a string"},
    [METHOD] = {"method", TEXT, "a string"},
    [HEADERS] = {"headers", OBJECT, "an object"},
    [JSON] = {"json", ANYTHING, NULL},
    [FORM] = {"form", OBJECT, "an object; encoded text goes in \"body\""},
    [BODY] = {"body", TEXT, "a string; an object goes in \"json\" or \"form\""},
    [KEY] = {"idempotency_key", TEXT | NUMBER, "a string or a number"},
    [SCOPE] = {"scope", TEXT | NUMBER, "a string or a number"},
    [ID] = {"id", ANYTHING, NULL},
    [META] = {"meta", ANYTHING, NULL},
    [QUEUE] = {"queue", ANYTHING, NULL},
};

struct row {
    steady_json values[FIELDS]; /* without a type if absent or null */
    struct sy_buffer name;      /* room for the text of two strings */
    struct sy_buffer value;
    steady_error **error;
};

#define refuse(row, ...) sy_fail((row)->error, STEADY_FAULT_INVALID, __VA_ARGS__)

static bool decode(struct row *row, struct sy_buffer *text, steady_json value)
{
    sy_buffer_truncate(text, 0);
    return sy_json_append_text(text, value) || sy_fail_no_memory(row->error);
}

/* For text that is passed on as a C string, which a NUL would cut short. */
static bool decode_plain(struct row *row, struct sy_buffer *text, steady_json value,
                         enum field field)
{
    return decode(row, text, value) &&
           (strlen(text->bytes) == text->length ||
            refuse(row, "\"%s\" holds a NUL character", fields[field].name));
}

static bool take_member(struct row *row, steady_json name, steady_json value)
{
    if (!decode(row, &row->name, name))
        return false;
    size_t field = 0;
    while (field < FIELDS && strcmp(fields[field].name, row->name.bytes) != 0)
        field++;
    if (field == FIELDS || strlen(row->name.bytes) < row->name.length)
        return refuse(row,
                      "unknown field %.*s; the fields are url, id, method, headers, json, form, "
                      "body, idempotency_key, scope and meta",
                      (int)sy_min((int64_t)name.length, NAME_SHOWN_BYTES), name.start);
    if (value.type == STEADY_JSON_NULL)
        return true;
    row->values[field] = value;
    return (fields[field].types & 1U << value.type) ||
           refuse(row, "\"%s\" must be %s", fields[field].name, fields[field].expected);
}

static int count_bodies(const struct row *row)
{
    return !!row->values[JSON].type + !!row->values[FORM].type + !!row->values[BODY].type;
}

static bool take_members(struct row *row, steady_json object)
{
    steady_json name;
    steady_json value;
    for (size_t cursor = 0; steady_json_next(object, &cursor, &name, &value);)
        if (!take_member(row, name, value))
            return false;
    if (!row->values[URL].type)
        return refuse(row, "\"url\" is missing");
    return count_bodies(row) <= 1 ||
           refuse(row, "only one of \"json\", \"form\" and \"body\" may be given");
}

static bool add_body(struct row *row, steady_request *request)
{
    const steady_json json = row->values[JSON];
    const steady_json form = row->values[FORM];
    if (json.type) {
        steady_request_set_body(request, "application/json", json.start, json.length);
    } else if (form.type) {
        json_t *tree = sy_json_load_numbers_as_text(form, row->error);
        if (!tree)
            return false;
        steady_request_add_form_json(request, NULL, tree);
        json_decref(tree);
    } else if (row->values[BODY].type) {
        if (!decode(row, &row->value, row->values[BODY]))
            return false;
        steady_request_set_body(request, NULL, row->value.bytes, row->value.length);
    }
    return true;
}

static bool add_headers(struct row *row, steady_request *request)
{
    steady_json name;
    steady_json value;
    for (size_t cursor = 0; steady_json_next(row->values[HEADERS], &cursor, &name, &value);) {
        if (value.type == STEADY_JSON_ARRAY || value.type == STEADY_JSON_OBJECT)
            return refuse(row, "a header's value must be a string, a number or null");
        if (!decode_plain(row, &row->name, name, HEADERS) ||
            !decode_plain(row, &row->value, value, HEADERS))
            return false;
        if (row->name.length == 0)
            return refuse(row, "a header has no name");
        if (value.type == STEADY_JSON_NULL)
            steady_request_set_header(request, row->name.bytes, NULL);
        else
            steady_request_add_header(request, row->name.bytes, row->value.bytes);
    }
    return true;
}

/* A program that rewrites a row may turn 7 into 7.0, which must not make it another key. */
static bool decode_name(struct row *row, enum field field)
{
    struct sy_buffer *text = &row->value;
    if (!decode_plain(row, text, row->values[field], field))
        return false;
    if (row->values[field].type != STEADY_JSON_NUMBER)
        return text->length > 0 || refuse(row, "\"%s\" is empty", fields[field].name);
    if (strpbrk(text->bytes, "eE"))
        return refuse(row, "\"%s\" has an exponent, so digits may be lost; write it as a string",
                      fields[field].name);
    while (strchr(text->bytes, '.') && strchr("0.", text->bytes[text->length - 1]))
        sy_buffer_truncate(text, text->length - 1);
    return true;
}

static bool add_key_and_scope(struct row *row, steady_request *request)
{
    if (row->values[KEY].type && !decode_name(row, KEY))
        return false;
    if (row->values[KEY].type)
        steady_request_set_idempotency_key(request, row->value.bytes);
    if (row->values[SCOPE].type && !decode_name(row, SCOPE))
        return false;
    if (row->values[SCOPE].type)
        steady_request_set_option(request, "scope", row->value.bytes);
    return true;
}

static steady_request *build(struct row *row)
{
    const steady_json method = row->values[METHOD];
    if (!decode_plain(row, &row->value, row->values[URL], URL) ||
        (method.type && !decode_plain(row, &row->name, method, METHOD)))
        return NULL;
    const char *implied = count_bodies(row) > 0 ? "POST" : "GET";
    steady_request *request =
        steady_request_new(method.type ? row->name.bytes : implied, row->value.bytes);
    const bool is_built =
        add_body(row, request) && add_headers(row, request) && add_key_and_scope(row, request);
    /* Sharing passes on what a setter has met. */
    struct sy_request *contents = is_built ? sy_request_share(request, row->error) : NULL;
    if (!contents) {
        steady_request_free(request);
        return NULL;
    }
    sy_request_release(contents);
    return request;
}

static steady_json read_object(const char *text, size_t length, steady_error **error)
{
    steady_error *flaw = NULL;
    const steady_json value = steady_json_read(text, length, &flaw);
    if (flaw && steady_error_fault(flaw) == STEADY_FAULT_NO_MEMORY)
        sy_fail_no_memory(error);
    else if (flaw)
        sy_fail(error, STEADY_FAULT_INVALID, "%s", steady_error_message(flaw));
    else if (value.type != STEADY_JSON_OBJECT)
        sy_fail(error, STEADY_FAULT_INVALID,
                "not a JSON object; a row looks like {\"url\": \"https://...\"}");
    steady_error_free(flaw);
    return value;
}

steady_request *steady_request_from_json(const char *text, size_t length, steady_error **error)
{
    sy_error_reset(error);
    struct row row = {.error = error};
    struct sy_buffer compact = {0};
    const steady_json object = read_object(text, length, error);
    const bool is_row =
        object.type == STEADY_JSON_OBJECT && sy_json_append_strict(&compact, object, error) &&
        take_members(&row, (steady_json){object.type, compact.bytes, compact.length});
    steady_request *request = is_row ? build(&row) : NULL;
    sy_buffer_free(&row.name);
    sy_buffer_free(&row.value);
    sy_buffer_free(&compact);
    return request;
}
