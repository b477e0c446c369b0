#include "base/buffer.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool sy_buffer_reserve(struct sy_buffer *buffer, size_t extra)
{
    if (buffer->failed)
        return false;
    if (extra < buffer->capacity - buffer->length)
        return true;
    buffer->failed = true;
    if (extra >= SIZE_MAX / 4 - buffer->length)
        return false;
    const size_t needed = buffer->length + extra + 1;
    const size_t capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
    char *bytes = realloc(buffer->bytes, capacity);
    if (!bytes)
        return false;
    bytes[buffer->length] = '\0';
    *buffer = (struct sy_buffer){.bytes = bytes, .length = buffer->length, .capacity = capacity};
    return true;
}

bool sy_buffer_append(struct sy_buffer *buffer, const void *bytes, size_t length)
{
    if (length == 0)
        return !buffer->failed;
    if (!sy_buffer_reserve(buffer, length))
        return false;
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
    return true;
}

bool sy_buffer_append_text(struct sy_buffer *buffer, const char *text)
{
    return sy_buffer_append(buffer, text, strlen(text));
}

bool sy_buffer_append_integer(struct sy_buffer *buffer, int64_t value)
{
    char digits[SY_INTEGER_SIZE];
    return value < 0 ? sy_buffer_printf(buffer, "%lld", (long long)value)
                     : sy_buffer_append(buffer, digits, sy_write_integer(digits, value));
}

bool sy_buffer_vprintf(struct sy_buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0)
        buffer->failed = true;
    if (!sy_buffer_reserve(buffer, (size_t)length))
        return false;
    (void)vsnprintf(buffer->bytes + buffer->length, (size_t)length + 1, format, arguments);
    buffer->length += (size_t)length;
    return true;
}

bool sy_buffer_printf(struct sy_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const bool appended = sy_buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
    return appended;
}

/* The length of the character at text, or 0 if it is a control character or not UTF-8. */
static size_t printable_length(const unsigned char *text)
{
    if (text[0] <= 0x7F)
        return text[0] >= ' ' && text[0] < 0x7F;
    return text[0] == 0xC2 && text[1] < 0xA0 ? 0 : sy_utf8_length((const char *)text, SIZE_MAX);
}

bool sy_is_printable(const char *text)
{
    for (size_t length = 0; (length = printable_length((const unsigned char *)text)) > 0;)
        text += length;
    return *text == '\0';
}

bool sy_buffer_append_printable(struct sy_buffer *buffer, const char *text, size_t limit)
{
    size_t at = 0;
    while (at < limit && text[at]) {
        const size_t length = printable_length((const unsigned char *)text + at);
        if (length > 0)
            sy_buffer_append(buffer, text + at, length);
        else
            sy_buffer_append_text(buffer, strchr("\t\r\n", text[at]) ? " " : "?");
        at += length > 0 ? length : 1;
    }
    return sy_buffer_append_text(buffer, text[at] ? "..." : "");
}

void sy_buffer_truncate(struct sy_buffer *buffer, size_t length)
{
    buffer->failed = false;
    if (length < buffer->length) {
        buffer->length = length;
        buffer->bytes[length] = '\0';
    }
}

void sy_buffer_shrink(struct sy_buffer *buffer)
{
    char *bytes = buffer->bytes ? realloc(buffer->bytes, buffer->length + 1) : NULL;
    if (bytes) {
        buffer->bytes = bytes;
        buffer->capacity = buffer->length + 1;
    }
}

char *sy_buffer_take(struct sy_buffer *buffer)
{
    char *text = NULL;
    if (sy_buffer_reserve(buffer, 0)) {
        text = buffer->bytes;
        buffer->bytes = NULL;
    }
    sy_buffer_free(buffer);
    return text;
}

void sy_buffer_free(struct sy_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct sy_buffer){0};
}
