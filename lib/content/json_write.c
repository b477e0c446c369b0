#include "content/json_write.h"

#include "base/text.h"
#include "content/json_scan.h"

#include <steady/json.h>
#include <string.h>

static void append_escape(struct sy_buffer *text, char byte)
{
    static const char meanings[] = "\b\f\n\r\t";
    const char *meaning = byte ? strchr(meanings, byte) : NULL;
    if (meaning)
        sy_buffer_append(text, (char[]){'\\', "bfnrt"[meaning - meanings]}, 2);
    else
        sy_buffer_printf(text, "\\u%04X", (unsigned)byte);
}

bool sy_json_append_string(struct sy_buffer *out, const char *bytes, size_t length)
{
    bool is_utf8 = true;
    const char *uncopied = length > 0 ? bytes : "";
    const char *end = uncopied + length;
    sy_buffer_reserve(out, length + strlen("\"\""));
    sy_buffer_append(out, "\"", 1);
    for (const char *at = uncopied; (at = sy_json_plain_end(at, end)) < end; at++) {
        if (*at == '"' || *at == '\\') {
            sy_buffer_append(out, uncopied, (size_t)(at - uncopied));
            sy_buffer_append(out, "\\", 1);
            uncopied = at;
            continue;
        }
        const size_t count = sy_utf8_length(at, (size_t)(end - at));
        if (count > 1) {
            at += count - 1;
            continue;
        }
        sy_buffer_append(out, uncopied, (size_t)(at - uncopied));
        if (count == 0)
            sy_buffer_append_text(out, "\xEF\xBF\xBD");
        else
            append_escape(out, *at);
        is_utf8 = is_utf8 && count > 0;
        uncopied = at + 1;
    }
    sy_buffer_append(out, uncopied, (size_t)(end - uncopied));
    sy_buffer_append(out, "\"", 1);
    return is_utf8;
}

char *steady_json_quote(const char *bytes, size_t length, bool *is_exact)
{
    struct sy_buffer text = {0};
    const bool is_utf8 = sy_json_append_string(&text, bytes, length);
    if (is_exact)
        *is_exact = is_utf8;
    return sy_buffer_take(&text);
}

void sy_json_put(struct sy_buffer *out, const char *name, const char *json)
{
    if (!sy_buffer_reserve(out, (name ? strlen(name) : 0) + strlen(",\"\":") + strlen(json)))
        return;
    char *at = out->bytes + out->length;
    if (out->length == 0 || (at[-1] != '{' && at[-1] != '['))
        *at++ = ',';
    if (name)
        at = stpcpy(stpcpy(stpcpy(at, "\""), name), "\":");
    out->length = (size_t)(stpcpy(at, json) - out->bytes);
}

void sy_json_put_text(struct sy_buffer *out, const char *name, const char *text)
{
    sy_json_put(out, name, text ? "" : "null");
    if (text)
        sy_json_append_string(out, text, strlen(text));
}

void sy_json_put_integer(struct sy_buffer *out, const char *name, int64_t value)
{
    sy_json_put(out, name, "");
    sy_buffer_append_integer(out, value);
}

void sy_json_put_flag(struct sy_buffer *out, const char *name, bool value)
{
    sy_json_put(out, name, value ? "true" : "false");
}

void sy_json_put_ms(struct sy_buffer *out, const char *name, int64_t time_us)
{
    time_us = sy_max(time_us, 0);
    sy_json_put_integer(out, name, time_us / SY_MILLISECOND);
    /* The leading 1 keeps the fraction's zeros, and gives its place to the point. */
    char digits[SY_INTEGER_SIZE];
    size_t length = sy_write_integer(digits, SY_MILLISECOND + time_us % SY_MILLISECOND);
    digits[0] = '.';
    while (length > 2 && digits[length - 1] == '0')
        length--;
    sy_buffer_append(out, digits, length);
}
