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
    REAL_SIZE = 32,
    TYPICAL_BYTES = 63
};

/* NOLINTNEXTLINE(misc-no-recursion): levels bounds it */
static bool survey(const json_t *value, int levels, bool *has_real)
{
    *has_real = *has_real || json_is_real(value);
    if (levels == 0)
        return !json_is_array(value) && !json_is_object(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!survey(json_array_get(value, i), levels - 1, has_real))
            return false;
    json_t *object = sy_unconst(value);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!survey(json_object_iter_value(at), levels - 1, has_real))
            return false;
    return true;
}

static bool check_depth(const json_t *value, bool *has_real, steady_error **error)
{
    return survey(value, MAX_DEPTH, has_real) ||
           sy_fail(error, STEADY_FAULT_INVALID, "the JSON value nests deeper than %d levels",
                   MAX_DEPTH);
}

bool sy_json_check_depth(const json_t *value, steady_error **error)
{
    bool has_real = false;
    return check_depth(value, &has_real, error);
}

static int collect(const char *bytes, size_t length, void *text)
{
    return sy_buffer_append(text, bytes, length) ? 0 : -1;
}

static bool dump(struct sy_buffer *text, const json_t *value, steady_error **error)
{
    errno = 0;
    if (json_dump_callback(value, collect, text, JSON_COMPACT | JSON_ENCODE_ANY) == 0 &&
        !text->failed)
        return true;
    if (text->failed || errno == ENOMEM)
        return sy_fail_no_memory(error);
    return sy_fail(error, STEADY_FAULT_INVALID, "the JSON value holds text that is not UTF-8");
}

/* Any decimal of up to 15 digits survives a normal double, and %g drops the trailing zeros. */
static void append_real(struct sy_buffer *text, double real)
{
    char digits[REAL_SIZE];
    for (int precision = isnormal(real) ? 15 : 1; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    sy_buffer_append_text(text, digits);
    sy_buffer_append_text(text, strpbrk(digits, ".e") ? "" : ".0");
}

/* Copies jansson's own output, in which every real has 17 digits, with each real shortened. */
static bool shorten_reals(struct sy_buffer *text, const char *json)
{
    const char *copied = json;
    for (const char *at = json; *at;) {
        if (*at == '"')
            for (at++; *at != '"'; at++)
                at += *at == '\\';
        const size_t whole = strspn(at, "0123456789");
        if (whole == 0 || (at[whole] != '.' && at[whole] != 'e')) {
            at += whole > 0 ? whole : 1;
            continue;
        }
        char *end = NULL;
        sy_buffer_append(text, copied, (size_t)(at - copied));
        append_real(text, strtod(at, &end));
        copied = at = end;
    }
    return sy_buffer_append_text(text, copied);
}

bool sy_json_append(struct sy_buffer *text, const json_t *value, steady_error **error)
{
    bool has_real = false;
    if (!check_depth(value, &has_real, error))
        return false;
    sy_buffer_reserve(text, TYPICAL_BYTES);
    if (!has_real)
        return dump(text, value, error);

    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return sy_fail_no_memory(error);
    locale_t own = uselocale(plain);
    struct sy_buffer long_form = {0};
    const bool appended =
        dump(&long_form, value, error) &&
        (shorten_reals(text, sy_buffer_text(&long_form)) || sy_fail_no_memory(error));
    sy_buffer_free(&long_form);
    uselocale(own);
    freelocale(plain);
    return appended;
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
