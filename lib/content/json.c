/* Writing a jansson value. jansson's own writer gives every real the same number of digits, and
 * writes half of a broken name. */
#include "content/json.h"

#include "base/error.h"
#include "content/json_write.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/result.h>
#include <string.h>

enum {
    MAX_DEPTH = 512,
    REAL_SIZE = 40,
    /* Any decimal of this many digits survives a normal double, and %g drops the trailing zeros. */
    SAFE_DIGITS = 15,
    EXACT_DIGITS = 17
};

bool sy_json_check_depth(int depth, steady_error **error)
{
    return depth < MAX_DEPTH || sy_fail(error, STEADY_FAULT_INVALID,
                                        "the JSON value nests deeper than %d levels", MAX_DEPTH);
}

static void append_real(struct sy_buffer *text, double real)
{
    char digits[REAL_SIZE];
    for (int precision = isnormal(real) ? SAFE_DIGITS : 1; precision <= EXACT_DIGITS; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    /* What follows the whole part is an exponent, or the locale's idea of a decimal point. */
    const size_t whole = strspn(digits, "-0123456789");
    const char *rest = digits + whole + strcspn(digits + whole, "e0123456789");
    sy_buffer_append(text, digits, whole);
    sy_buffer_append_text(text, *rest == 'e' ? "" : ".");
    sy_buffer_append_text(text, *rest ? rest : "0");
}

static bool append_string(struct sy_buffer *text, const char *bytes, size_t length,
                          steady_error **error)
{
    return sy_json_append_string(text, bytes, length) ||
           sy_fail(error, STEADY_FAULT_INVALID, "the JSON value holds text that is not UTF-8");
}

static bool append_scalar(struct sy_buffer *text, const json_t *value, steady_error **error)
{
    if (json_is_string(value))
        return append_string(text, json_string_value(value), json_string_length(value), error);
    if (json_is_real(value))
        append_real(text, json_real_value(value));
    else if (json_is_integer(value))
        sy_buffer_append_integer(text, json_integer_value(value));
    else if (json_is_boolean(value))
        sy_buffer_append_text(text, json_is_true(value) ? "true" : "false");
    else
        sy_buffer_append_text(text, "null");
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): depth bounds it */
static bool append_value(struct sy_buffer *text, json_t *value, int depth, steady_error **error)
{
    if (!json_is_array(value) && !json_is_object(value))
        return append_scalar(text, value, error);
    bool is_good = sy_json_check_depth(depth, error);
    sy_buffer_append_text(text, json_is_array(value) ? "[" : "{");
    for (size_t i = 0; is_good && i < json_array_size(value); i++) {
        sy_json_put(text, NULL, "");
        is_good = append_value(text, json_array_get(value, i), depth + 1, error);
    }
    for (void *at = json_object_iter(value); is_good && at; at = json_object_iter_next(value, at)) {
        sy_json_put(text, NULL, "");
        is_good =
            append_string(text, json_object_iter_key(at), json_object_iter_key_len(at), error) &&
            sy_buffer_append_text(text, ":") &&
            append_value(text, json_object_iter_value(at), depth + 1, error);
    }
    return is_good && sy_buffer_append_text(text, json_is_array(value) ? "]" : "}");
}

bool sy_json_append(struct sy_buffer *text, const json_t *value, steady_error **error)
{
    return (append_value(text, sy_unconst(value), 0, error) && !text->failed) ||
           sy_fail_no_memory(error);
}

char *steady_json_dump(const json_t *value, size_t *length)
{
    struct sy_buffer text = {0};
    const bool dumped = value && sy_json_append(&text, value, NULL);
    if (length)
        *length = dumped ? text.length : 0;
    text.failed = !dumped;
    return sy_buffer_take(&text);
}
