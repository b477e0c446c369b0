/* ASCII text, whatever the locale. */
#ifndef SY_BASE_TEXT_H
#define SY_BASE_TEXT_H

#include "base/common.h"

#include <string.h>

static inline char sy_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool sy_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The byte that two hexadecimal digits stand for, or -1. */
int sy_hex_byte(const char *digits);

/* 3 if the text starts with UTF-8's byte-order mark, or else 0. */
size_t sy_byte_order_mark_length(const char *text, size_t length);

/* The length of the character that starts a text of this size, or 0 if that is not UTF-8. */
size_t sy_utf8_length(const char *text, size_t size);

/* How far two texts agree, in any letter case. */
size_t sy_common_length(const char *a, const char *b);

static inline bool sy_same_name(const char *a, const char *b)
{
    if (sy_lower(*a) != sy_lower(*b))
        return false;
    const size_t length = sy_common_length(a, b);
    return !a[length] && !b[length];
}

static inline bool sy_has_prefix(const char *text, const char *prefix)
{
    return !prefix[sy_common_length(prefix, text)];
}

/* Whether the bytes from here to end are exactly this word. */
static inline bool sy_text_is(const char *from, const char *end, const char *word)
{
    return (size_t)(end - from) == strlen(word) && memcmp(from, word, strlen(word)) == 0;
}

/* Whether a text holds a part, in any letter case. */
bool sy_mentions(const char *text, const char *part);

/* Where a part that is not empty first starts, or else end. */
const char *sy_find_text(const char *from, const char *end, const char *part, size_t length);

/* The byte that a form or query has at *at, with + and %XX undone. Moves past it. */
char sy_form_decode(const char **at, const char *end);

/* An RFC 9110 token, as methods and header names are. */
bool sy_is_token(const char *text);

/* Free of the control characters that could end a header. */
bool sy_is_header_value(const char *text);

/* Reads digits, saturating, and moves *text past them. False if there is none. */
bool sy_read_integer(const char **text, int64_t *value);

/* Reads digits with an optional fraction as a count of 1/scale, rounding up and saturating. */
bool sy_read_decimal(const char **text, int64_t scale, int64_t *value);

enum {
    SY_INTEGER_SIZE = 21
};

/* Writes a number that is not negative, with a NUL, and returns its length. */
size_t sy_write_integer(char text[SY_INTEGER_SIZE], int64_t value);

/* Copies like snprintf("%s"), from length bytes. */
size_t sy_copy_text(char *text, size_t size, const char *bytes, size_t length);

/* Stable across runs and releases, and not proof against an adversary. Chain with the seed. */
uint64_t sy_hash_bytes(uint64_t seed, const char *bytes, size_t length);
uint64_t sy_hash_text(uint64_t seed, const char *text);

#endif
