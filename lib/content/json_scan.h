/* The one JSON scanner. It never allocates, and is safe on any bytes. See also steady/json.h. */
#ifndef SY_CONTENT_JSON_SCAN_H
#define SY_CONTENT_JSON_SCAN_H

#include "base/buffer.h"

#include <steady/json.h>
#include <string.h>

/* The steps that are taken for every token are inline, which makes a pass three times as fast. */

static inline const char *sy_json_skip_space(const char *at, const char *end)
{
    while (at < end && *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

/* Moves to the next token, and past it if it is this punctuation. */
static inline bool sy_json_pass_mark(const char **at, const char *end, char mark)
{
    *at = sy_json_skip_space(*at, end);
    if (*at == end || **at != mark)
        return false;
    ++*at;
    return true;
}

/* Just past the closing quote, or NULL. An odd number of backslashes escapes a quote. */
static inline const char *sy_json_string_end(const char *quote, const char *end)
{
    for (bool is_escaped = true; is_escaped;) {
        quote = memchr(quote + 1, '"', (size_t)(end - quote - 1));
        if (!quote)
            return NULL;
        is_escaped = false;
        for (const char *at = quote - 1; *at == '\\'; at--)
            is_escaped = !is_escaped;
    }
    return quote + 1;
}

/* Where the run of ASCII that a string holds without escapes ends. */
static inline const char *sy_json_plain_end(const char *at, const char *end)
{
    /* Eight bytes at a time: each term sets a high bit if some byte is of the kind that it names.
     */
    const uint64_t ones = UINT64_MAX / 0xFF;
    for (uint64_t word = 0; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        const uint64_t control = word - ' ' * ones;
        const uint64_t quote = (word ^ '"' * ones) - ones;
        const uint64_t backslash = (word ^ '\\' * ones) - ones;
        if ((word | control | quote | backslash) & 0x80 * ones)
            break;
    }
    while (at < end && (signed char)*at >= ' ' && *at != '\\' && *at != '"')
        at++;
    return at;
}

/* The number, true, false, null or junk that starts here. */
steady_json sy_json_bare_token(const char *start, const char *end);

/* Takes the next token and moves *at past it. An opening bracket has its container's type; other
 * punctuation, junk and an unfinished string have STEADY_JSON_NONE. Its length is 0 at the end. */
__attribute__((always_inline)) static inline steady_json sy_json_token(const char **at,
                                                                       const char *end)
{
    steady_json token = {STEADY_JSON_NONE, sy_json_skip_space(*at, end), 1};
    if (token.start == end) {
        token.length = 0;
    } else if (*token.start == '"') {
        const char *next = sy_json_string_end(token.start, end);
        token.type = next ? STEADY_JSON_STRING : STEADY_JSON_NONE;
        token.length = (size_t)((next ? next : end) - token.start);
    } else if (*token.start == '{' || *token.start == '[') {
        token.type = *token.start == '{' ? STEADY_JSON_OBJECT : STEADY_JSON_ARRAY;
    } else if (*token.start != ',' && *token.start != ':' && *token.start != '}') {
        token = sy_json_bare_token(token.start, end);
    }
    *at = token.start + token.length;
    return token;
}

/* An object's member by its whole name, which is not a path. */
steady_json sy_json_get(steady_json object, const char *name, size_t length);

/* Whether there is a value and steady_json_text would give exactly this. */
bool sy_json_equals(steady_json value, const char *text, size_t length);

/* Appends what steady_json_text gives. */
bool sy_json_append_text(struct sy_buffer *buffer, steady_json value);

/* Decodes the byte or escape at *at, inside a string, and moves past it. Returns the count of
 * bytes. A backslash that starts no escape stands for itself. */
size_t sy_json_decode(const char **at, const char *end, char bytes[4]);

#endif
