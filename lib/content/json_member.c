/* Finding a member by its name or path, and reading its text. */
#include "base/text.h"
#include "content/json_scan.h"

#include <limits.h>
#include <string.h>

enum {
    MAX_PATH_STEPS = 64
};

/* The UTF-16 unit that a \uXXXX here stands for, or -1. */
static int32_t escaped_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    const int high = sy_hex_byte(at + 2);
    const int low = sy_hex_byte(at + 4);
    return high < 0 || low < 0 ? -1 : high * 256 + low;
}

static size_t encode_utf8(uint32_t code, char bytes[4])
{
    static const uint32_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    const size_t last = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = last; i > 0; i--, code >>= 6U)
        bytes[i] = (char)(0x80U | (code & 0x3FU));
    bytes[0] = (char)(leads[last] | code);
    return last + 1;
}

size_t sy_json_decode(const char **at, const char *end, char bytes[4])
{
    static const char meanings[UCHAR_MAX + 1] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    if (**at == '\\' && end - *at > 1 && (bytes[0] = meanings[(unsigned char)(*at)[1]])) {
        *at += 2;
        return 1;
    }
    int32_t code = escaped_unit(*at, end);
    if (code < 0) {
        bytes[0] = *(*at)++;
        return 1;
    }
    *at += 6;
    const int32_t low = escaped_unit(*at, end);
    if (code >= 0xD800 && code < 0xDC00 && low >= 0xDC00 && low < 0xE000) {
        code = 0x10000 + (code - 0xD800) * 0x400 + (low - 0xDC00);
        *at += 6;
    }
    return encode_utf8(code >= 0xD800 && code < 0xE000 ? 0xFFFD : (uint32_t)code, bytes);
}

/* A value's text, a piece at a time: a run of plain bytes, or one escape. */
struct pieces {
    steady_json value;
    size_t offset;
    const char *bytes;
    size_t length;
    char decoded[4];
};

static bool next_piece(struct pieces *piece)
{
    const steady_json value = piece->value;
    const size_t quotes = value.type == STEADY_JSON_STRING;
    if (value.type == STEADY_JSON_NONE || piece->offset + 2 * quotes >= value.length)
        return false;
    const char *start = value.start + quotes + piece->offset;
    const char *end = value.start + value.length - quotes;
    const char *at = quotes ? start : end;
    if (at < end && *at != '\\' && !(at = memchr(start, '\\', (size_t)(end - start))))
        at = end;
    piece->bytes = at > start ? start : piece->decoded;
    piece->length = at > start ? (size_t)(at - start) : sy_json_decode(&at, end, piece->decoded);
    piece->offset += (size_t)(at - start);
    return true;
}

size_t steady_json_text(steady_json value, char *text, size_t size)
{
    size_t length = sy_copy_text(text, size, "", 0);
    for (struct pieces piece = {.value = value}; next_piece(&piece); length += piece.length)
        if (length < size)
            sy_copy_text(text + length, size - length, piece.bytes, piece.length);
    return length;
}

bool sy_json_append_text(struct sy_buffer *buffer, steady_json value)
{
    if (!sy_buffer_reserve(buffer, value.length))
        return false;
    buffer->length += steady_json_text(value, buffer->bytes + buffer->length, value.length + 1);
    return true;
}

bool sy_json_equals(steady_json value, const char *text, size_t length)
{
    size_t matched = 0;
    for (struct pieces piece = {.value = value}; next_piece(&piece); matched += piece.length)
        if (piece.length > length - matched ||
            memcmp(text + matched, piece.bytes, piece.length) != 0)
            return false;
    return value.type != STEADY_JSON_NONE && matched == length;
}

steady_json sy_json_get(steady_json object, const char *name, size_t length)
{
    steady_json found = {0};
    steady_json its_name;
    steady_json value;
    for (size_t cursor = 0; steady_json_next(object, &cursor, &its_name, &value);)
        if (sy_json_equals(its_name, name, length))
            found = value;
    return found;
}

static steady_json element(steady_json array, const char *step, size_t length)
{
    const char *digits = step + (*step == '-');
    int64_t index = 0;
    steady_json value;
    if (!sy_read_integer(&digits, &index) || digits != step + length)
        return (steady_json){0};
    if (*step == '-' && index > 0) {
        index = -index;
        for (size_t cursor = 0; steady_json_next(array, &cursor, NULL, &value);)
            index++;
    }
    for (size_t cursor = 0; index >= 0 && steady_json_next(array, &cursor, NULL, &value); index--)
        if (index == 0)
            return value;
    return (steady_json){0};
}

/* A dot ends a name if the rest of the path is then found, and is otherwise a part of the name. */
/* NOLINTNEXTLINE(misc-no-recursion): steps bounds it */
static steady_json find(steady_json value, const char *path, int steps)
{
    if (steps == 0 || value.type < STEADY_JSON_ARRAY)
        return (steady_json){0};
    for (size_t length = strcspn(path, ".");; length += 1 + strcspn(path + length + 1, ".")) {
        steady_json found = value.type == STEADY_JSON_ARRAY ? element(value, path, length)
                                                            : sy_json_get(value, path, length);
        if (!path[length])
            return found;
        found = find(found, path + length + 1, steps - 1);
        if (found.type != STEADY_JSON_NONE)
            return found;
    }
}

steady_json steady_json_member(steady_json value, const char *path)
{
    return path ? find(value, path, MAX_PATH_STEPS) : (steady_json){0};
}
