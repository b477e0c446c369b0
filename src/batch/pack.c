#include "pack.h"

#include "row.h"
#include "typed.h"

#include <string.h>
#include <strings.h>

struct packer {
    struct bytes *record;
    struct row_head head;
    struct fields fields;
    const struct pack_rules *rules;
    struct problem *problem;
    bool has_content_type;
};

static void begin_part(struct packer *packer, enum row_part part)
{
    packer->head.starts[part] = (uint32_t)packer->record->length;
}

static void add_terminated(struct packer *packer, struct span text)
{
    bytes_add(packer->record, text.start, text.length);
    bytes_add(packer->record, "", 1);
}

static void add_part(struct packer *packer, enum row_part part, struct span text)
{
    begin_part(packer, part);
    add_terminated(packer, text);
}

static struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

/* A string's contents, or any other value as it was typed. */
static struct span text_of(const json_t *value, struct span typed)
{
    if (json_is_string(value))
        return (struct span){json_string_value(value), json_string_length(value)};
    return typed;
}

static struct span field_text(const struct packer *packer, enum field field)
{
    return text_of(packer->fields.values[field], packer->fields.typed[field]);
}

/* A program that rewrites the file may turn 7 into 7.0, which must not make it a new order. */
static bool add_name(struct packer *packer, enum row_part part, enum field field, const char *what)
{
    if (!packer->fields.values[field])
        return true;
    struct span text = field_text(packer, field);
    if (json_is_number(packer->fields.values[field])) {
        if (memchr(text.start, 'e', text.length) || memchr(text.start, 'E', text.length))
            return problem_set(
                packer->problem,
                "\"%s\" has an exponent, so digits may be lost; write it as a string", what);
        while (memchr(text.start, '.', text.length) && strchr("0.", text.start[text.length - 1]))
            text.length--;
    }
    add_part(packer, part, text);
    return text.length > 0 || problem_set(packer->problem, "\"%s\" is empty", what);
}

static void add_method(struct packer *packer)
{
    json_t *const *values = packer->fields.values;
    const char *method = json_string_value(values[FIELD_METHOD]);
    if (!method)
        method = values[FIELD_JSON] || values[FIELD_FORM] || values[FIELD_BODY] ? "POST" : "GET";
    add_part(packer, ROW_METHOD, span_of(method));
}

static bool add_header(struct packer *packer, const char *name, const json_t *value,
                       struct span typed)
{
    if (!*name)
        return problem_set(packer->problem, "a header has no name");
    if (json_is_string(value) ? !is_plain_text(value)
                              : json_is_object(value) || json_is_array(value))
        return problem_set(packer->problem,
                           "a header's value must be a string without NUL, a number or null");
    add_terminated(packer, span_of(name));
    const char mark = json_is_null(value) ? ROW_HEADER_OMITTED : ROW_HEADER_SENT;
    bytes_add(packer->record, &mark, 1);
    if (mark == ROW_HEADER_SENT && strcasecmp(name, packer->rules->key_header) == 0)
        begin_part(packer, ROW_OWN_KEY);
    add_terminated(packer, text_of(value, typed));
    packer->has_content_type |= strcasecmp(name, "Content-Type") == 0;
    return true;
}

static bool add_headers(struct packer *packer)
{
    json_t *headers = packer->fields.values[FIELD_HEADERS];
    if (!headers)
        return true;
    struct span rest = packer->fields.typed[FIELD_HEADERS];
    begin_part(packer, ROW_HEADERS);
    for (void *at = json_object_iter(headers); at; at = json_object_iter_next(headers, at))
        if (!add_header(packer, json_object_iter_key(at), json_object_iter_value(at),
                        typed_next_member(&rest)))
            return false;
    add_terminated(packer, span_of(""));
    return true;
}

/* The library does the encoding, from a copy in which the numbers are strings. */
static bool add_form(struct packer *packer)
{
    struct bytes text = {0};
    typed_copy(&text, packer->fields.typed[FIELD_FORM], true);
    json_t *form = text.failed ? NULL : json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL);
    steady_request *encoder = form ? steady_request_new("POST", "/") : NULL;
    steady_request_add_form_json(encoder, NULL, form);
    const char *error = encoder ? steady_request_error(encoder) : "out of memory";
    if (error) {
        problem_set(packer->problem, "%s", error);
    } else {
        size_t length = 0;
        const char *encoded = steady_request_body(encoder, &length);
        bytes_add(packer->record, encoded, length);
    }
    steady_request_free(encoder);
    json_decref(form);
    bytes_free(&text);
    return !error;
}

static bool add_body(struct packer *packer)
{
    json_t *const *values = packer->fields.values;
    const size_t start = packer->record->length;
    const char *type = NULL;
    if (values[FIELD_JSON]) {
        type = "application/json";
        typed_copy(packer->record, packer->fields.typed[FIELD_JSON], false);
    } else if (values[FIELD_FORM]) {
        type = "application/x-www-form-urlencoded";
        if (!add_form(packer))
            return false;
    } else if (values[FIELD_BODY]) {
        const struct span body = field_text(packer, FIELD_BODY);
        bytes_add(packer->record, body.start, body.length);
    } else {
        return true;
    }
    packer->head.starts[ROW_BODY] = (uint32_t)start;
    packer->head.body_length = (uint32_t)(packer->record->length - start);
    add_terminated(packer, span_of(""));
    if (type && !packer->has_content_type)
        add_part(packer, ROW_CONTENT_TYPE, span_of(type));
    return true;
}

static bool add_key(struct packer *packer)
{
    if (*packer->rules->key_field) {
        const json_t *key =
            json_object_get(packer->fields.values[FIELD_JSON], packer->rules->key_field);
        if (json_is_string(key))
            add_part(packer, ROW_OWN_KEY, span_of(json_string_value(key)));
    }
    if (packer->fields.values[FIELD_KEY])
        begin_part(packer, ROW_OWN_KEY);
    return add_name(packer, ROW_KEY, FIELD_KEY, "idempotency_key");
}

static bool add_parts(struct packer *packer)
{
    const struct fields *fields = &packer->fields;
    add_part(packer, ROW_ID_JSON,
             fields->values[FIELD_ID] ? fields->typed[FIELD_ID] : span_of("null"));
    add_part(packer, ROW_URL, field_text(packer, FIELD_URL));
    add_method(packer);
    return add_name(packer, ROW_ID, FIELD_ID, "id") && add_headers(packer) && add_body(packer) &&
           add_key(packer);
}

bool pack_row(struct bytes *record, struct span line, size_t line_number,
              const struct pack_rules *rules, struct problem *problem)
{
    struct packer packer = {.record = record,
                            .head = {.line = line_number},
                            .rules = rules,
                            .problem = problem,
                            .has_content_type = rules->has_content_type};
    record->length = 0;
    bytes_add(record, &packer.head, sizeof packer.head);
    const bool is_row = fields_split(&packer.fields, line, problem) && add_parts(&packer);
    json_decref(packer.fields.object);
    if (record->failed) {
        problem->spoils_file = true;
        return problem_set(problem, "out of memory");
    }
    memcpy(record->data, &packer.head, sizeof packer.head);
    return is_row;
}
