#include "fields.h"

#include "typed.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEXT = 1 << JSON_STRING,
    NUMBER = 1 << JSON_REAL,
    OBJECT = 1 << JSON_OBJECT,
    ANYTHING = 0xFF
};

static const struct {
    const char *name;
    const char *expected;
    unsigned types;
    bool may_hold_nul;
} rules[FIELDS] = {
    [FIELD_URL] = {"url", "a string", TEXT, false},
    [FIELD_ID] = {"id", "a string or a number", TEXT | NUMBER, false},
    [FIELD_METHOD] = {"method", "a string", TEXT, false},
    [FIELD_HEADERS] = {"headers", "an object", OBJECT, false},
    [FIELD_JSON] = {"json", "JSON", ANYTHING, true},
    [FIELD_FORM] = {"form", "an object; encoded text goes in \"body\"", OBJECT, false},
    [FIELD_BODY] = {"body", "a string; an object goes in \"json\" or \"form\"", TEXT, true},
    [FIELD_KEY] = {"idempotency_key", "a string or a number", TEXT | NUMBER, false},
};

bool problem_set(struct problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    return false;
}

bool is_plain_text(const json_t *value)
{
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

static bool holds(struct span line, char c)
{
    return memchr(line.start, c, line.length) != NULL;
}

/* What a line that is not a JSON object looks like, if that shows the file to be in another format.
 */
static const char *other_format(struct span line)
{
    if (holds(line, '\0'))
        return "UTF-16 or binary data; save the file as UTF-8";
    if (*line.start == '[')
        return "a JSON array; write one object a line, for instance with jq -c '.[]'";
    if (!holds(line, '{') || *line.start == '"' || (*line.start >= 'A' && *line.start <= 'z'))
        if (holds(line, ',') || holds(line, ';') || holds(line, '\t'))
            return "CSV; write one JSON object a line";
    return NULL;
}

static bool explain_syntax(struct span line, json_error_t *error, struct problem *problem)
{
    const char *format = other_format(line);
    if (format) {
        problem->spoils_file = true;
        return problem_set(problem, "this looks like %s", format);
    }
    if (*line.start != '{')
        return problem_set(problem,
                           "not a JSON object; a row looks like {\"url\": \"https://...\"}");
    switch (json_error_code(error)) {
    case json_error_premature_end_of_input:
        problem->spoils_file = true;
        return problem_set(problem, "invalid JSON: the line ends inside its object; a row must be "
                                    "whole and on one line, as jq -c writes it");
    case json_error_end_of_input_expected:
        return problem_set(problem, "invalid JSON: text follows the object; write one object a "
                                    "line, ended by LF or CRLF and no comma");
    case json_error_invalid_utf8:
        return problem_set(problem, "column %d is not UTF-8; save the file as UTF-8",
                           error->column);
    case json_error_duplicate_key:
        break; /* What jansson quotes here is a name, not a value. */
    default: {
        char *quotation = strstr(error->text, " near ");
        if (quotation)
            *quotation = '\0';
    }
    }
    return problem_set(problem, "invalid JSON at column %d: %s", error->column, error->text);
}

static bool refuse_name(const char *name, struct problem *problem)
{
    json_t *string = json_string(name);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    problem_set(problem,
                "unknown field %.60s; the fields are url, id, method, headers, json, form, body "
                "and idempotency_key",
                quoted ? quoted : "");
    free(quoted);
    json_decref(string);
    return false;
}

static bool take(struct fields *fields, const char *name, json_t *value, struct span typed,
                 struct problem *problem)
{
    size_t field = 0;
    while (field < FIELDS && strcmp(rules[field].name, name) != 0)
        field++;
    if (field == FIELDS)
        return refuse_name(name, problem);
    if (json_is_null(value))
        return true;
    if (!(rules[field].types & 1U << json_typeof(value)))
        return problem_set(problem, "\"%s\" must be %s", name, rules[field].expected);
    if (json_is_string(value) && !rules[field].may_hold_nul && !is_plain_text(value))
        return problem_set(problem, "\"%s\" holds a NUL character", name);
    fields->values[field] = value;
    fields->typed[field] = typed;
    return true;
}

bool fields_split(struct fields *fields, struct span line, struct problem *problem)
{
    /* As reals, integers of any length parse; their digits are then taken from the line. */
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
    json_error_t error = {0};
    *fields = (struct fields){0};
    if (*line.start == '{')
        fields->object = json_loadb(line.start, line.length, flags, &error);
    if (!fields->object)
        return explain_syntax(line, &error, problem);

    /* jansson keeps members in the order of the text. */
    for (void *at = json_object_iter(fields->object); at;
         at = json_object_iter_next(fields->object, at)) {
        const struct span typed = typed_next_member(&line);
        if (!take(fields, json_object_iter_key(at), json_object_iter_value(at), typed, problem))
            return false;
    }
    if (!fields->values[FIELD_URL])
        return problem_set(problem, "\"url\" is missing");
    const int bodies =
        !!fields->values[FIELD_JSON] + !!fields->values[FIELD_FORM] + !!fields->values[FIELD_BODY];
    return bodies <= 1 ||
           problem_set(problem, "only one of \"json\", \"form\" and \"body\" may be given");
}
