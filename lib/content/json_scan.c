/* Finding where the tokens and values of a JSON text begin and end. */
#include "content/json_scan.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

enum {
    MAX_DEPTH = 2048 /* as in jansson */
};

/* Just past the closing quote, or NULL. An odd number of backslashes escapes a quote. */
static const char *string_end(const char *quote, const char *end)
{
    for (bool is_escaped = true; is_escaped;) {
        quote = memchr(quote + 1, '"', (size_t)(end - quote - 1));
        if (!quote)
            return NULL;
        is_escaped = false;
        for (const char *at = quote - 1; *at == '\\'; at--)
            is_escaped = !is_escaped;
    }
    return quote + 1;
}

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

static steady_json token_at(const char *start, const char *end)
{
    const char *next = NULL;
    switch (*start) {
    case '{':
        return (steady_json){STEADY_JSON_OBJECT, start, 1};
    case '[':
        return (steady_json){STEADY_JSON_ARRAY, start, 1};
    case 'n':
        return word(STEADY_JSON_NULL, "null", start, end);
    case 'f':
        return word(STEADY_JSON_FALSE, "false", start, end);
    case 't':
        return word(STEADY_JSON_TRUE, "true", start, end);
    case '"':
        next = string_end(start, end);
        return next ? (steady_json){STEADY_JSON_STRING, start, (size_t)(next - start)}
                    : (steady_json){STEADY_JSON_NONE, start, (size_t)(end - start)};
    default:
        next = number_end(start, end);
        return next > start ? (steady_json){STEADY_JSON_NUMBER, start, (size_t)(next - start)}
                            : (steady_json){STEADY_JSON_NONE, start, 1};
    }
}

steady_json sy_json_token(const char **at, const char *end)
{
    const char *start = *at;
    while (start < end && (*start == ' ' || *start == '\n' || *start == '\r' || *start == '\t'))
        start++;
    const steady_json token = start < end ? token_at(start, end) : (steady_json){.start = end};
    *at = start + token.length;
    return token;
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
        next = c == '"' ? string_end(next, end) : next + 1;
        next = next ? next : end;
        depth += c == '{' || c == '[';
        depth -= c == '}' || c == ']';
    }
    value.length = (size_t)(next - value.start);
    *at = next;
    return value;
}

static bool is_mark(steady_json token, char mark)
{
    return token.length == 1 && *token.start == mark;
}

/* These move on to the token after it, if the token is what they name. */
static bool pass_mark(steady_json *token, char mark, const char **at, const char *end)
{
    if (!is_mark(*token, mark))
        return false;
    *token = sy_json_token(at, end);
    return true;
}

static bool pass_name(steady_json *token, const char **at, const char *end)
{
    if (token->type != STEADY_JSON_STRING)
        return false;
    *token = sy_json_token(at, end);
    return pass_mark(token, ':', at, end);
}

/* Follows the grammar, from the token that starts a value. The token is left at the value's last
 * one, or at the flaw, which is returned. */
static const char *check(steady_json *token, const char **at, const char *end)
{
    char closers[MAX_DEPTH];
    size_t depth = 0;
    for (;;) {
        if (token->type == STEADY_JSON_NONE)
            return "a value is expected";
        const bool opens = is_container(*token);
        if (opens && depth == MAX_DEPTH)
            return "the depth passes 2,048 levels";
        if (opens)
            closers[depth++] = token->type == STEADY_JSON_OBJECT ? '}' : ']';
        bool needs_comma = !opens;
        for (; depth > 0 && is_mark(*token = sy_json_token(at, end), closers[depth - 1]); depth--)
            needs_comma = true;
        if (depth == 0)
            return NULL;
        if (needs_comma && !pass_mark(token, ',', at, end))
            return "a comma or closing bracket is expected";
        if (closers[depth - 1] == '}' && !pass_name(token, at, end))
            return "a name and a colon are expected";
    }
}

steady_json steady_json_read(const char *text, size_t length, steady_error **error)
{
    sy_error_reset(error);
    text = length > 0 ? text : "";
    const char *end = text + length;
    const char *at = text + sy_byte_order_mark_length(text, length);
    steady_json token = sy_json_token(&at, end);
    steady_json value = token;
    const char *flaw = check(&token, &at, end);
    value.length = (size_t)(at - value.start);
    if (!flaw && (token = sy_json_token(&at, end)).length > 0)
        flaw = "the end is expected";
    if (!flaw)
        return value;
    if (error)
        sy_fail(error, STEADY_FAULT_MALFORMED, "not JSON: %s at byte %td", flaw,
                token.start - text + 1);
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
