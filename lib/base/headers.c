#include "base/headers.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

bool steady_headers_next(const steady_headers *headers, size_t *cursor, const char **name,
                         const char **value)
{
    if (!headers || *cursor >= headers->packed.length)
        return false;
    const char *bytes = headers->packed.bytes;
    const char *found = bytes + *cursor;
    const char *text = found + strlen(found) + 1;
    *cursor = (size_t)(text - bytes) + strlen(text) + 1;
    *name = found;
    *value = text;
    return true;
}

const char *steady_headers_find(const steady_headers *headers, const char *name, size_t *cursor)
{
    const char *found = NULL;
    const char *value = NULL;
    while (steady_headers_next(headers, cursor, &found, &value))
        if (sy_same_name(found, name))
            return value;
    return NULL;
}

const char *steady_headers_get(const steady_headers *headers, const char *name)
{
    size_t cursor = 0;
    return steady_headers_find(headers, name, &cursor);
}

bool sy_headers_add_bytes(steady_headers *headers, const char *name, size_t name_length,
                          const char *value, size_t value_length)
{
    struct sy_buffer *packed = &headers->packed;
    if (!sy_buffer_reserve(packed, name_length + value_length + 2))
        return false;
    char *at = packed->bytes + packed->length;
    memcpy(at, name, name_length);
    at += name_length;
    *at++ = '\0';
    memcpy(at, value, value_length);
    at[value_length] = at[value_length + 1] = '\0';
    packed->length += name_length + value_length + 2;
    headers->count++;
    return true;
}

bool sy_headers_add(steady_headers *headers, const char *name, const char *value)
{
    return sy_headers_add_bytes(headers, name, strlen(name), value, strlen(value));
}

bool sy_headers_add_all(steady_headers *headers, const steady_headers *more)
{
    headers->count += more->count;
    return sy_buffer_append(&headers->packed, more->packed.bytes, more->packed.length);
}

bool sy_headers_extend(steady_headers *headers, const char *text, size_t length)
{
    struct sy_buffer *packed = &headers->packed;
    if (!sy_buffer_reserve(packed, length))
        return false;
    packed->length--;
    return sy_buffer_append(packed, text, length) && sy_buffer_append(packed, "", 1);
}

/* Removes namesakes from the first limit bytes. The name must not point into those. */
static void remove_before(steady_headers *headers, const char *name, size_t limit)
{
    struct sy_buffer *packed = &headers->packed;
    size_t kept = 0;
    size_t cursor = 0;
    const char *found = NULL;
    const char *value = NULL;
    for (size_t start = 0; steady_headers_next(headers, &cursor, &found, &value); start = cursor) {
        if (start < limit && sy_same_name(found, name)) {
            headers->count--;
            continue;
        }
        memmove(packed->bytes + kept, found, cursor - start);
        kept += cursor - start;
    }
    if (kept < packed->length) {
        packed->length = kept;
        packed->bytes[kept] = '\0';
    }
}

void sy_headers_remove(steady_headers *headers, const char *name)
{
    remove_before(headers, name, SIZE_MAX);
}

void sy_headers_clear(steady_headers *headers)
{
    sy_buffer_truncate(&headers->packed, 0);
    *headers = (steady_headers){.packed = headers->packed};
}

void sy_headers_free(steady_headers *headers)
{
    sy_buffer_free(&headers->packed);
    *headers = (steady_headers){0};
}

bool sy_headers_put(steady_headers *headers, const char *name, const char *value, bool replace,
                    steady_error **error)
{
    enum {
        MAX_BYTES = 256 * 1024
    };
    if (!name || !value)
        return sy_fail(error, STEADY_FAULT_INVALID, "a header's name or value is NULL");
    /* A whole "Name: secret" line is a likely mistake, so the name is cut at its first oddity. */
    if (!sy_is_token(name))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "bad header name \"%.*s\": use letters, digits and dashes only, without a "
                       "space or colon",
                       (int)strcspn(name, ": \t\r\n="), name);
    if (!sy_is_header_value(value))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "the value of header %s holds a line break or control character", name);
    value += strspn(value, " \t");
    size_t length = strlen(value);
    while (length > 0 && strchr(" \t", value[length - 1]))
        length--;
    const size_t old_length = headers->packed.length;
    if (old_length + strlen(name) + length > MAX_BYTES)
        return sy_fail(error, STEADY_FAULT_INVALID, "header %s takes the headers past 256 KiB",
                       name);

    if (old_length == 0)
        return sy_headers_add_bytes(headers, name, strlen(name), value, length) ||
               sy_fail_no_memory(error);
    /* The arguments may be lent from this very list, so they are copied before it moves. */
    steady_headers entry = {0};
    const bool added = sy_headers_add_bytes(&entry, name, strlen(name), value, length) &&
                       sy_headers_add_all(headers, &entry);
    if (added && replace)
        remove_before(headers, entry.packed.bytes, old_length);
    sy_headers_free(&entry);
    return added || sy_fail_no_memory(error);
}
