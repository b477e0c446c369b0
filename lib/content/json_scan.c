/* Finding where the tokens and values of a JSON text begin and end. */
#include "content/json_scan.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

enum {
    MAX_DEPTH = 2048 /* as in jansson */
};

static const char *digits_end(const char *at, const char *end)
{
    while (at < end && sy_is_digit(*at))
        at++;
    return at;
}

/* The end of the longest number that starts here, which is the start if there is none. */
static const char *number_end(const char *start, const char *end)
{
    const char *first = start + (*start == '-');
    if (first == end || !sy_is_digit(*first))
        return start;
    const char *at = *first == '0' ? first + 1 : digits_end(first, end);
    if (end - at > 1 && *at == '.' && sy_is_digit(at[1]))
        at = digits_end(at + 1, end);
    if (end - at < 2 || sy_lower(*at) != 'e')
        return at;
    const char *power = at + 1 + (at[1] == '+' || at[1] == '-');
    return power < end && sy_is_digit(*power) ? digits_end(power, end) : at;
}

static steady_json word(steady_json_type type, const char *text, const char *start, const char *end)
{
    const size_t length = strlen(text);
    if ((size_t)(end - start) < length || memcmp(start, text, length) != 0)
        return (steady_json){STEADY_JSON_NONE, start, 1};
    return (steady_json){type, start, length};
}

steady_json sy_json_bare_token(const char *start, const char *end)
{
    switch (*start) {
    case 'n':
        return word(STEADY_JSON_NULL, "null", start, end);
    case 'f':
        return word(STEADY_JSON_FALSE, "false", start, end);
    case 't':
        return word(STEADY_JSON_TRUE, "true", start, end);
    default:
        break;
    }
    const char *next = number_end(start, end);
    return next > start ? (steady_json){STEADY_JSON_NUMBER, start, (size_t)(next - start)}
                        : (steady_json){STEADY_JSON_NONE, start, 1};
}

static bool is_container(steady_json value)
{
    return value.type == STEADY_JSON_ARRAY || value.type == STEADY_JSON_OBJECT;
}

/* Takes the next whole value, without checking what is inside its brackets. */
static steady_json take_value(const char **at, const char *end)
{
    steady_json value = sy_json_token(at, end);
    const char *next = *at;
    for (size_t depth = is_container(value); depth > 0 && next < end;) {
        const char c = *next;
        next = c == '"' ? sy_json_string_end(next, end) : next + 1;
        next = next ? next : end;
        depth += c == '{' || c == '[';
        depth -= c == '}' || c == ']';
    }
    value.length = (size_t)(next - value.start);
    *at = next;
    return value;
}

/* Moves past the next token if it is a name with its colon. Otherwise stops at the flaw. */
static bool pass_name(const char **at, const char *end)
{
    *at = sy_json_skip_space(*at, end);
    const char *next = *at < end && **at == '"' ? sy_json_string_end(*at, end) : NULL;
    if (!next)
        return false;
    *at = next;
    return sy_json_pass_mark(at, end, ':');
}

/* Follows the grammar of one value, and returns its flaw or NULL. It moves past the value, or to
 * the flaw. */
static const char *check(const char **at, const char *end)
{
    char closers[MAX_DEPTH];
    size_t depth = 0;
    for (;;) {
        const steady_json token = sy_json_token(at, end);
        const bool opens = is_container(token);
        if (token.type == STEADY_JSON_NONE || (opens && depth == MAX_DEPTH)) {
            *at = token.start;
            return opens ? "the depth passes 2,048 levels" : "a value is expected";
        }
        if (opens)
            closers[depth++] = token.type == STEADY_JSON_OBJECT ? '}' : ']';
        bool needs_comma = !opens;
        for (; depth > 0 && sy_json_pass_mark(at, end, closers[depth - 1]); depth--)
            needs_comma = true;
        if (depth == 0)
            return NULL;
        if (needs_comma && !sy_json_pass_mark(at, end, ','))
            return "a comma or closing bracket is expected";
        if (closers[depth - 1] == '}' && !pass_name(at, end))
            return "a name and a colon are expected";
    }
}

steady_json steady_json_read(const char *text, size_t length, steady_error **error)
{
    sy_error_reset(error);
    text = length > 0 ? text : "";
    const char *end = text + length;
    const char *at = text + sy_byte_order_mark_length(text, length);
    steady_json value = sy_json_token(&at, end);
    at = value.start;
    const char *flaw = check(&at, end);
    value.length = (size_t)(at - value.start);
    if (!flaw && (at = sy_json_skip_space(at, end)) < end)
        flaw = "the end is expected";
    if (!flaw)
        return value;
    if (error)
        sy_fail(error, STEADY_FAULT_MALFORMED, "not JSON: %s at byte %td", flaw, at - text + 1);
    return (steady_json){0};
}

bool steady_json_next(steady_json container, size_t *cursor, steady_json *name, steady_json *value)
{
    if (!is_container(container) || *cursor >= container.length)
        return false;
    const char *at = container.start + *cursor;
    const char *end = container.start + container.length;
    steady_json found = {0};
    sy_json_token(&at, end); /* the opening bracket, or a comma */
    if (container.type == STEADY_JSON_OBJECT) {
        found = sy_json_token(&at, end);
        sy_json_token(&at, end);
    }
    *value = take_value(&at, end);
    *cursor = (size_t)(at - container.start);
    if (name)
        *name = found;
    return value->type != STEADY_JSON_NONE;
}
