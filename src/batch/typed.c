#include "typed.h"

#include <ctype.h>
#include <string.h>

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '-' || c == '+' || c == '.';
}

/* A quote is escaped if an odd number of backslashes comes before it. */
static const char *closing_quote(const char *quote, const char *end)
{
    for (bool is_escaped = true; is_escaped;) {
        quote = memchr(quote + 1, '"', (size_t)(end - quote - 1));
        is_escaped = false;
        for (const char *at = quote - 1; *at == '\\'; at--)
            is_escaped = !is_escaped;
    }
    return quote;
}

/* Takes a string, a number, a word or a punctuation mark. Empty at the end. */
static struct span next_token(struct span *rest)
{
    const char *at = rest->start;
    const char *end = at + rest->length;
    while (at < end && isspace((unsigned char)*at))
        at++;
    const char *start = at;
    if (at < end && *at == '"') {
        at = closing_quote(at, end) + 1;
    } else if (at < end && is_in_word(*at++)) {
        while (at < end && is_in_word(*at))
            at++;
    }
    *rest = (struct span){at, (size_t)(end - at)};
    return (struct span){start, (size_t)(at - start)};
}

struct span typed_next_member(struct span *rest)
{
    /* A brace or comma, the name, and a colon. */
    for (int i = 0; i < 3; i++)
        next_token(rest);
    const char *start = NULL;
    int depth = 0;
    do {
        const char *token = next_token(rest).start;
        start = start ? start : token;
        depth += (*token == '{' || *token == '[') - (*token == '}' || *token == ']');
    } while (depth > 0);
    return (struct span){start, (size_t)(rest->start - start)};
}

void typed_copy(struct bytes *into, struct span value, bool quote_numbers)
{
    for (struct span token; (token = next_token(&value)).length > 0;) {
        const bool is_number = isdigit((unsigned char)*token.start) || *token.start == '-';
        if (is_number && quote_numbers)
            bytes_add_text(into, "\"");
        bytes_add(into, token.start, token.length);
        if (is_number && quote_numbers)
            bytes_add_text(into, "\"");
    }
}
