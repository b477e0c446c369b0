/* jansson's own writer gives every real 17 digits, and takes as long over a call's report as
 * libcurl takes over the call. So it is left only the text that must be checked for UTF-8. */
#include "content/json.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/result.h>
#include <string.h>

enum {
    MAX_DEPTH = 512,
    REAL_SIZE = 40,
    TYPICAL_BYTES = 63
};

/* NOLINTNEXTLINE(misc-no-recursion): levels bounds it */
static bool fits(const json_t *value, int levels)
{
    if (!json_is_array(value) && !json_is_object(value))
        return true;
    for (size_t i = 0; levels > 0 && i < json_array_size(value); i++)
        if (!fits(json_array_get(value, i), levels - 1))
            return false;
    json_t *object = sy_unconst(value);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (levels == 0 || !fits(json_object_iter_value(at), levels - 1))
            return false;
    return levels > 0;
}

bool sy_json_check_depth(const json_t *value, steady_error **error)
{
    return fits(value, MAX_DEPTH) ||
           sy_fail(error, STEADY_FAULT_INVALID, "the JSON value nests deeper than %d levels",
                   MAX_DEPTH);
}

static int collect(const char *bytes, size_t length, void *text)
{
    return sy_buffer_append(text, bytes, length) ? 0 : -1;
}

static bool append_by_jansson(struct sy_buffer *text, const char *string, size_t length)
{
    errno = 0;
    json_t *value = json_stringn_nocheck(string, length);
    const bool appended = value && json_dump_callback(value, collect, text, JSON_ENCODE_ANY) == 0;
    text->failed = text->failed || !value || (!appended && errno == ENOMEM);
    json_decref(value);
    return appended;
}

static bool append_string(struct sy_buffer *text, const char *string, size_t length)
{
    static const char escapes['\\' + 1] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                           ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    if (!sy_buffer_reserve(text, 2 * length + 2))
        return false;
    char *end = text->bytes + text->length;
    *end++ = '"';
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)string[i];
        if (byte < sizeof escapes && escapes[byte]) {
            *end++ = '\\';
            *end++ = escapes[byte];
        } else if (byte >= ' ' && byte < 0x80) {
            *end++ = (char)byte;
        } else {
            text->bytes[text->length] = '\0';
            return append_by_jansson(text, string, length);
        }
    }
    text->length = (size_t)(stpcpy(end, "\"") - text->bytes);
    return true;
}

static bool append_integer(struct sy_buffer *text, json_int_t integer)
{
    char digits[SY_INTEGER_SIZE];
    return integer < 0 ? sy_buffer_printf(text, "%" JSON_INTEGER_FORMAT, integer)
                       : sy_buffer_append(text, digits, sy_write_integer(digits, integer));
}

/* Times and prices have at most three decimals, and need no printf. */
static bool append_thousandths(struct sy_buffer *text, int64_t thousandths)
{
    char fraction[SY_INTEGER_SIZE];
    size_t length = sy_write_integer(fraction, 1000 + thousandths % 1000);
    fraction[0] = '.';
    while (length > 2 && fraction[length - 1] == '0')
        length--;
    return append_integer(text, thousandths / 1000) && sy_buffer_append(text, fraction, length);
}

/* Any decimal of up to 15 digits survives a normal double, and %g drops the trailing zeros. */
static bool append_real(struct sy_buffer *text, double real)
{
    const int64_t thousandths = real > 0 && real < 1e12 ? (int64_t)(real * 2000 + 1) / 2 : 0;
    if (!signbit(real) && (double)thousandths / 1000 == real)
        return append_thousandths(text, thousandths);

    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) {
        text->failed = true;
        return false;
    }
    locale_t own = uselocale(plain);
    char digits[REAL_SIZE];
    for (int precision = isnormal(real) ? 15 : 1; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    uselocale(own);
    freelocale(plain);
    return sy_buffer_append_text(text, digits) &&
           sy_buffer_append_text(text, strpbrk(digits, ".e") ? "" : ".0");
}

static bool append_value(struct sy_buffer *text, const json_t *value);

/* NOLINTNEXTLINE(misc-no-recursion): the depth was checked */
static bool append_array(struct sy_buffer *text, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!sy_buffer_append(text, i ? "," : "[", 1) ||
            !append_value(text, json_array_get(array, i)))
            return false;
    return sy_buffer_append_text(text, json_array_size(array) ? "]" : "[]");
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth was checked */
static bool append_object(struct sy_buffer *text, json_t *object)
{
    void *first = json_object_iter(object);
    for (void *at = first; at; at = json_object_iter_next(object, at))
        if (!sy_buffer_append(text, at == first ? "{" : ",", 1) ||
            !append_string(text, json_object_iter_key(at), json_object_iter_key_len(at)) ||
            !sy_buffer_append(text, ":", 1) || !append_value(text, json_object_iter_value(at)))
            return false;
    return sy_buffer_append_text(text, first ? "}" : "{}");
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth was checked */
static bool append_value(struct sy_buffer *text, const json_t *value)
{
    static const char *const words[] = {
        [JSON_TRUE] = "true", [JSON_FALSE] = "false", [JSON_NULL] = "null"};
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return append_object(text, sy_unconst(value));
    case JSON_ARRAY:
        return append_array(text, value);
    case JSON_STRING:
        return append_string(text, json_string_value(value), json_string_length(value));
    case JSON_INTEGER:
        return append_integer(text, json_integer_value(value));
    case JSON_REAL:
        return append_real(text, json_real_value(value));
    default:
        return sy_buffer_append_text(text, words[json_typeof(value)]);
    }
}

bool sy_json_append(struct sy_buffer *text, const json_t *value, steady_error **error)
{
    if (!sy_json_check_depth(value, error))
        return false;
    sy_buffer_reserve(text, TYPICAL_BYTES);
    if (append_value(text, value) && !text->failed)
        return true;
    if (text->failed)
        return sy_fail_no_memory(error);
    return sy_fail(error, STEADY_FAULT_INVALID, "the JSON value holds text that is not UTF-8");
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
