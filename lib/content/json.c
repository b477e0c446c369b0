/* jansson does the writing. It gives every real the same number of digits, so reals are then
 * shortened where that number is not the fewest. */
#include "content/json.h"

#include "base/error.h"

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
    /* Any decimal of this many digits survives a normal double, and %g drops the trailing zeros. */
    SAFE_DIGITS = 15,
    EXACT_DIGITS = 17,
    TYPICAL_BYTES = 63
};

/* Times and prices have at most three decimals, which SAFE_DIGITS gives as they were typed. */
static bool is_thousandths(double real)
{
    const double size = fabs(real);
    return size < 1e12 && (double)(int64_t)(size * 1000 + 0.5) / 1000 == size;
}

static bool is_utf8(const char *text, size_t length)
{
    if (sy_is_printable(text) && strlen(text) == length)
        return true;
    json_t *string = json_stringn(text, length);
    json_decref(string);
    return string != NULL;
}

struct findings {
    bool has_fine_real;   /* one that is not in thousandths */
    bool has_broken_name; /* jansson 2.14 would write half of it, and go on */
};

/* Returns whether the value nests within so many levels. */
/* NOLINTNEXTLINE(misc-no-recursion): levels bounds it */
static bool survey(const json_t *value, int levels, struct findings *findings)
{
    findings->has_fine_real |= json_is_real(value) && !is_thousandths(json_real_value(value));
    if (!json_is_array(value) && !json_is_object(value))
        return true;
    for (size_t i = 0; levels > 0 && i < json_array_size(value); i++)
        if (!survey(json_array_get(value, i), levels - 1, findings))
            return false;
    json_t *object = sy_unconst(value);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        if (!is_utf8(json_object_iter_key(at), json_object_iter_key_len(at)))
            findings->has_broken_name = true;
        if (levels == 0 || !survey(json_object_iter_value(at), levels - 1, findings))
            return false;
    }
    return levels > 0;
}

static bool too_deep(steady_error **error)
{
    return sy_fail(error, STEADY_FAULT_INVALID, "the JSON value nests deeper than %d levels",
                   MAX_DEPTH);
}

bool sy_json_check_depth(const json_t *value, steady_error **error)
{
    return survey(value, MAX_DEPTH, &(struct findings){0}) || too_deep(error);
}

static int collect(const char *bytes, size_t length, void *text)
{
    return sy_buffer_append(text, bytes, length) ? 0 : -1;
}

static bool dump(struct sy_buffer *text, const json_t *value, size_t digits)
{
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits);
    sy_buffer_reserve(text, TYPICAL_BYTES);
    return json_dump_callback(value, collect, text, flags) == 0 && !text->failed;
}

static void append_shortest(struct sy_buffer *text, double real)
{
    char digits[REAL_SIZE];
    for (int precision = isnormal(real) ? SAFE_DIGITS : 1; precision <= EXACT_DIGITS; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    sy_buffer_append_text(text, digits);
    sy_buffer_append_text(text, strpbrk(digits, ".e") ? "" : ".0");
}

/* Copies jansson's text, in which only a real has a point or an exponent after its first digits. */
static void shorten_reals(struct sy_buffer *text, const char *exact)
{
    const char *at = exact;
    for (bool is_in_string = false; *at; at++) {
        is_in_string ^= *at == '"';
        at += *at == '\\' && at[1];
        if (is_in_string || *at < '0' || *at > '9')
            continue;
        char *end = sy_unconst(at + strspn(at, "0123456789"));
        if (*end == '.' || *end == 'e') {
            sy_buffer_append(text, exact, (size_t)(at - exact));
            append_shortest(text, strtod(at, &end));
            exact = end;
        }
        at = end - 1;
    }
    sy_buffer_append(text, exact, (size_t)(at - exact));
}

static bool dump_shortened(struct sy_buffer *text, const json_t *value)
{
    struct sy_buffer exact = {0};
    const bool is_dumped = dump(&exact, value, EXACT_DIGITS);
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    text->failed = text->failed || exact.failed || !plain;
    if (plain) {
        locale_t own = uselocale(plain);
        shorten_reals(text, is_dumped ? exact.bytes : "");
        uselocale(own);
        freelocale(plain);
    }
    sy_buffer_free(&exact);
    return is_dumped && !text->failed;
}

bool sy_json_append(struct sy_buffer *text, const json_t *value, steady_error **error)
{
    struct findings findings = {0};
    errno = 0;
    if (!survey(value, MAX_DEPTH, &findings))
        return too_deep(error);
    if (!findings.has_broken_name &&
        (findings.has_fine_real ? dump_shortened(text, value) : dump(text, value, SAFE_DIGITS)))
        return true;
    text->failed = text->failed || errno == ENOMEM;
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
