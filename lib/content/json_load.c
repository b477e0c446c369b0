/* Building a jansson value. jansson's own parser refuses some valid JSON, and drops characters when
 * memory is short. */
#include "base/error.h"
#include "base/text.h"
#include "content/json.h"
#include "content/json_scan.h"

#include <errno.h>
#include <float.h>
#include <langinfo.h>
#include <math.h>
#include <stdlib.h>

struct loader {
    const char *at;
    const char *end;
    struct sy_buffer texts; /* the names of the open members, and then the latest scalar */
    bool numbers_are_text;
    steady_error **error;
};

static bool push_text(struct loader *loader, steady_json string)
{
    const char *end = string.start + string.length;
    for (const char *at = string.start; at < end;) {
        const size_t length =
            (unsigned char)*at < 0x80 ? 1 : sy_utf8_length(at, (size_t)(end - at));
        if (length == 0)
            return sy_fail(loader->error, STEADY_FAULT_MALFORMED,
                           "not JSON: it holds text that is not UTF-8");
        at += length;
    }
    return sy_json_append_text(&loader->texts, string);
}

/* strtod wants the locale's decimal point. */
static json_t *load_number(struct sy_buffer *texts, steady_json number)
{
    const size_t start = texts->length;
    const char *end = number.start + number.length;
    const char *point = sy_find_text(number.start, end, ".", 1);
    sy_buffer_append(texts, number.start, (size_t)(point - number.start));
    if (point < end && sy_buffer_append_text(texts, nl_langinfo(RADIXCHAR)))
        sy_buffer_append(texts, point + 1, (size_t)(end - point - 1));
    if (texts->failed)
        return NULL;
    char *rest = NULL;
    errno = 0;
    const long long integer = strtoll(texts->bytes + start, &rest, 10);
    if (!*rest && errno == 0)
        return json_integer(integer);
    return json_real(fmax(-DBL_MAX, fmin(strtod(texts->bytes + start, NULL), DBL_MAX)));
}

static json_t *load_scalar(struct loader *loader, steady_json token)
{
    struct sy_buffer *texts = &loader->texts;
    const size_t start = texts->length;
    json_t *value = NULL;
    if (token.type == STEADY_JSON_NULL)
        value = json_null();
    else if (token.type == STEADY_JSON_NUMBER && loader->numbers_are_text)
        value = json_stringn_nocheck(token.start, token.length);
    else if (token.type == STEADY_JSON_NUMBER)
        value = load_number(texts, token);
    else if (token.type != STEADY_JSON_STRING)
        value = json_boolean(token.type == STEADY_JSON_TRUE);
    else if (push_text(loader, token))
        value = json_stringn_nocheck(texts->bytes + start, texts->length - start);
    texts->length = start;
    return value;
}

/* The next name or value. After a container's last, its type is STEADY_JSON_NONE. */
static steady_json next_token(struct loader *loader)
{
    const steady_json token = sy_json_token(&loader->at, loader->end);
    const bool is_separator = token.length > 0 && (*token.start == ',' || *token.start == ':');
    return is_separator ? sy_json_token(&loader->at, loader->end) : token;
}

/* NOLINTNEXTLINE(misc-no-recursion): steady_json_read has bounded the depth */
static json_t *load(struct loader *loader, steady_json token)
{
    if (token.type != STEADY_JSON_ARRAY && token.type != STEADY_JSON_OBJECT)
        return load_scalar(loader, token);
    json_t *container = token.type == STEADY_JSON_ARRAY ? json_array() : json_object();
    struct sy_buffer *texts = &loader->texts;
    const size_t start = texts->length;
    bool is_whole = container != NULL;
    while (is_whole && (token = next_token(loader)).type != STEADY_JSON_NONE) {
        if (json_is_array(container)) {
            is_whole = json_array_append_new(container, load(loader, token)) == 0;
        } else if ((is_whole = push_text(loader, token))) {
            json_t *member = load(loader, next_token(loader));
            is_whole = json_object_setn_new_nocheck(container, texts->bytes + start,
                                                    texts->length - start, member) == 0;
            texts->length = start;
        }
    }
    if (is_whole)
        return container;
    json_decref(container);
    return NULL;
}

static json_t *load_whole(steady_json value, bool numbers_are_text, steady_error **error)
{
    struct loader loader = {value.start, value.start + value.length, {0}, numbers_are_text, error};
    json_t *loaded = load(&loader, next_token(&loader));
    if (!loaded)
        sy_fail_no_memory(error);
    sy_buffer_free(&loader.texts);
    return loaded;
}

json_t *sy_json_load(steady_json value, steady_error **error)
{
    return load_whole(value, false, error);
}

json_t *sy_json_load_numbers_as_text(steady_json value, steady_error **error)
{
    return load_whole(value, true, error);
}
