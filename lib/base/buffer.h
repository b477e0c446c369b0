/* A growing byte string. Zeroed, it is empty. */
#ifndef SY_BASE_BUFFER_H
#define SY_BASE_BUFFER_H

#include "base/common.h"

#include <stdarg.h>

/* A NUL always follows the bytes. Once an allocation has failed, appends do nothing and return
 * false, so a writer can check once at the end. */
struct sy_buffer {
    char *bytes;
    size_t length;
    size_t capacity;
    bool failed;
};

/* Borrowed bytes, which their reader uses up from the front. */
struct sy_bytes {
    const char *at;
    const char *end;
};

bool sy_buffer_reserve(struct sy_buffer *buffer, size_t extra);
bool sy_buffer_append(struct sy_buffer *buffer, const void *bytes, size_t length);
bool sy_buffer_append_text(struct sy_buffer *buffer, const char *text);
bool sy_buffer_append_integer(struct sy_buffer *buffer, int64_t value);
bool sy_buffer_printf(struct sy_buffer *buffer, const char *format, ...) SY_PRINTF(2);
bool sy_buffer_vprintf(struct sy_buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Appends a stranger's text as one printable line of valid UTF-8, cut after about limit bytes. */
bool sy_buffer_append_printable(struct sy_buffer *buffer, const char *text, size_t limit);

/* Whether sy_buffer_append_printable would change nothing. */
bool sy_is_printable(const char *text);

/* Shortens it, keeping its memory and forgetting a failure. */
void sy_buffer_truncate(struct sy_buffer *buffer, size_t length);

/* Gives back the room that it does not use. */
void sy_buffer_shrink(struct sy_buffer *buffer);

/* Hands the string over, leaving the buffer empty. NULL if an allocation failed. */
char *sy_buffer_take(struct sy_buffer *buffer);

void sy_buffer_free(struct sy_buffer *buffer);

static inline const char *sy_buffer_text(const struct sy_buffer *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}

#endif
