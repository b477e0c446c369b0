#include "base/text.h"

#include <string.h>

static int hex_digit(char c)
{
    if (sy_lower(c) >= 'a' && sy_lower(c) <= 'f')
        return sy_lower(c) - 'a' + 10;
    return sy_is_digit(c) ? c - '0' : -1;
}

int sy_hex_byte(const char *digits)
{
    const int high = hex_digit(digits[0]);
    const int low = high < 0 ? -1 : hex_digit(digits[1]);
    return low < 0 ? -1 : 16 * high + low;
}

size_t sy_byte_order_mark_length(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

size_t sy_utf8_length(const char *text, size_t size)
{
    static const struct {
        unsigned char first_low, first_high, second_low, second_high, length;
    } forms[] = {
        {0xC2, 0xDF, 0x80, 0xBF, 2}, {0xE0, 0xE0, 0xA0, 0xBF, 3}, {0xED, 0xED, 0x80, 0x9F, 3},
        {0xE1, 0xEF, 0x80, 0xBF, 3}, {0xF0, 0xF0, 0x90, 0xBF, 4}, {0xF1, 0xF3, 0x80, 0xBF, 4},
        {0xF4, 0xF4, 0x80, 0x8F, 4},
    };
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    for (size_t i = 0; i < SY_COUNT(forms); i++) {
        if (bytes[0] < forms[i].first_low || bytes[0] > forms[i].first_high)
            continue;
        if (size < forms[i].length || bytes[1] < forms[i].second_low ||
            bytes[1] > forms[i].second_high)
            return 0;
        for (size_t next = 2; next < forms[i].length; next++)
            if ((bytes[next] & 0xC0U) != 0x80)
                return 0;
        return forms[i].length;
    }
    return 0;
}

size_t sy_common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && (a[length] == b[length] || sy_lower(a[length]) == sy_lower(b[length])))
        length++;
    return length;
}

bool sy_mentions(const char *text, const char *part)
{
    while (*text && !sy_has_prefix(text, part))
        text++;
    return *text != '\0';
}

const char *sy_find_text(const char *from, const char *end, const char *part, size_t length)
{
    for (; from < end && (from = memchr(from, *part, (size_t)(end - from))); from++)
        if ((size_t)(end - from) >= length && memcmp(from, part, length) == 0)
            return from;
    return end;
}

char sy_form_decode(const char **at, const char *end)
{
    const char c = *(*at)++;
    const int byte = c == '%' && end - *at >= 2 ? sy_hex_byte(*at) : -1;
    if (byte < 0)
        return (char)(c == '+' ? ' ' : c);
    *at += 2;
    return (char)byte;
}

bool sy_is_token(const char *text)
{
    for (const char *at = text; *at; at++) {
        const bool is_letter = sy_lower(*at) >= 'a' && sy_lower(*at) <= 'z';
        if (!is_letter && !sy_is_digit(*at) && !strchr("-_.!#$%&'*+^`|~", *at))
            return false;
    }
    return *text != '\0';
}

bool sy_is_header_value(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if ((*at < ' ' && *at != '\t') || *at == 0x7F)
            return false;
    return true;
}

bool sy_read_integer(const char **text, int64_t *value)
{
    if (!sy_is_digit(**text))
        return false;
    for (*value = 0; sy_is_digit(**text); ++*text)
        *value = sy_add(sy_multiply(*value, 10), **text - '0');
    return true;
}

bool sy_read_decimal(const char **text, int64_t scale, int64_t *value)
{
    if (!sy_read_integer(text, value))
        return false;
    *value = sy_multiply(*value, scale);
    if (**text != '.' || !sy_is_digit((*text)[1]))
        return true;
    const char *first = ++*text;
    while (sy_is_digit(**text))
        ++*text;
    /* From the last digit back, so that the rounding is exact however many there are. */
    int64_t fraction = 0;
    for (const char *digit = *text; digit-- > first;)
        fraction = (fraction + (*digit - '0') * scale + 9) / 10;
    *value = sy_add(*value, fraction);
    return true;
}

size_t sy_write_integer(char text[SY_INTEGER_SIZE], int64_t value)
{
    size_t length = 1;
    for (int64_t rest = value; rest >= 10; rest /= 10)
        length++;
    text[length] = '\0';
    for (size_t at = length; at-- > 0; value /= 10)
        text[at] = (char)('0' + value % 10);
    return length;
}

size_t sy_copy_text(char *text, size_t size, const char *bytes, size_t length)
{
    if (size > 0) {
        const size_t fitting = length < size ? length : size - 1;
        memcpy(text, bytes, fitting);
        text[fitting] = '\0';
    }
    return length;
}

/* FNV-1a. */
uint64_t sy_hash_bytes(uint64_t seed, const char *bytes, size_t length)
{
    uint64_t hash = seed ^ UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* With the NUL, so that chained texts keep their boundary. */
uint64_t sy_hash_text(uint64_t seed, const char *text)
{
    return sy_hash_bytes(seed, text, strlen(text) + 1);
}
