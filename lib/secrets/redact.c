#include "secrets/redact.h"

#include "base/text.h"

#include <string.h>

static bool is_small(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool mentions(const char *name, const char *part)
{
    for (const char *at = name; *at; at++)
        if (sy_has_prefix(at, part))
            return true;
    return false;
}

/* Words end where the letters do, or at a capital as in "apiKeyId". */
static bool is_word_edge(const char *name, const char *at)
{
    return at == name || !is_small(sy_lower(at[-1])) || !is_small(sy_lower(*at)) ||
           (is_small(at[-1]) && !is_small(*at));
}

/* By their first letter, since a journal asks about every name in a body. Each row ends in NULL. */
static const struct sign {
    const char *part;
    bool starts_word, ends_word;
} signs['z' - 'a' + 1][7] = {
    ['a' - 'a'] = {{"apikey", false, false},
                   {"assertion", false, false},
                   {"auth", false, true},
                   {"authentication", false, false},
                   {"authoris", false, false},
                   {"authoriz", false, false}},
    ['b' - 'a'] = {{"bearer", false, false}},
    ['c' - 'a'] = {{"cookie", false, false},
                   {"credential", false, false},
                   {"csrf", false, false},
                   {"cvc", true, true},
                   {"cvv", true, true}},
    ['h' - 'a'] = {{"hmac", false, false}},
    ['j' - 'a'] = {{"jwt", false, false}},
    ['k' - 'a'] = {{"key", false, true}},
    ['o' - 'a'] = {{"otp", true, true}},
    ['p' - 'a'] = {{"pass", true, true},
                   {"passcode", false, false},
                   {"passphrase", false, false},
                   {"passw", false, false},
                   {"pin", true, true},
                   {"pwd", false, false}},
    ['s' - 'a'] = {{"secret", false, false},
                   {"session", false, false},
                   {"sig", true, true},
                   {"sign", true, true},
                   {"signature", false, false}},
    ['t' - 'a'] = {{"token", false, true}},
    ['x' - 'a'] = {{"xsrf", false, false}},
};

static bool starts_sign(const char *name, const char *at)
{
    if (!is_small(sy_lower(*at)))
        return false;
    for (const struct sign *sign = signs[sy_lower(*at) - 'a']; sign->part; sign++)
        if (sy_lower(at[1]) == sign->part[1] && sy_has_prefix(at, sign->part) &&
            (!sign->starts_word || is_word_edge(name, at)) &&
            (!sign->ends_word || is_word_edge(name, at + strlen(sign->part))))
            return true;
    return false;
}

bool steady_name_is_secret(const char *name)
{
    const char *at = name ? name : "";
    while (*at && !starts_sign(name, at))
        at++;
    /* A person needs the idempotency key to settle an unknown outcome, and it opens nothing. */
    return *at && !mentions(name, "idempoten") && !sy_has_prefix(name, "Access-Control-");
}

/* Output in the manner of snprintf. */
struct writer {
    char *text;
    size_t size;
    size_t length;
};

static void put(struct writer *writer, const char *from, const char *end)
{
    for (; from < end; from++, writer->length++) {
        const bool is_control = (unsigned char)*from < ' ' || *from == 0x7F;
        if (writer->length + 1 < writer->size)
            writer->text[writer->length] = (char)(is_control ? ' ' : *from);
    }
}

static void put_text(struct writer *writer, const char *text)
{
    put(writer, text, text + strlen(text));
}

static size_t finish(const struct writer *writer)
{
    if (writer->size > 0)
        writer->text[writer->length < writer->size ? writer->length : writer->size - 1] = '\0';
    return writer->length;
}

/* The first of these characters, or the end. */
static const char *find(const char *from, const char *end, const char *characters)
{
    while (from < end && !strchr(characters, *from))
        from++;
    return from;
}

/* Where the host starts, or NULL if that is in doubt: a password with a raw / ? or # in it runs on
 * into what looks like the path. */
static const char *skip_login(const char *authority, const char *end)
{
    const char *path = find(authority, end, "/?#");
    const char *at_sign = memrchr(authority, '@', (size_t)(path - authority));
    const char *host = at_sign ? at_sign + 1 : authority;
    const char *colon = find(*host == '[' ? find(host, path, "]") : host, path, ":");
    const bool has_bad_port =
        colon < path && (colon + 1 == path || colon + 1 + strspn(colon + 1, "0123456789") < path);
    return (at_sign || has_bad_port) && find(path, end, "@") < end ? NULL : host;
}

/* A parameter without a name, as in "?c2VjcmV0==", is all value. */
static void put_parameters(struct writer *writer, const char *at, const char *end)
{
    while (at < end) {
        put(writer, at, at + 1);
        const char *next = find(++at, end, "&");
        const char *equals = find(at, next, "=");
        if (next - equals > 1 && equals[1] != '=')
            put(writer, at, equals + 1);
        if (next > at)
            put_text(writer, SY_REDACTED);
        at = next;
    }
}

static void put_url(struct writer *writer, const char *url, const char *end)
{
    const char *authority = find(url, end, "/?#@");
    if (authority < end && *authority == '/' && (authority == url || authority[-1] == ':'))
        while (authority < end && *authority == '/')
            authority++;
    else
        authority = url;
    put(writer, url, authority);
    const bool is_path = *url == '/' && authority == url + 1;
    const char *host = is_path ? authority : skip_login(authority, end);
    if (!host) {
        put_text(writer, SY_REDACTED);
        return;
    }
    end = find(host, end, "#");
    const char *query = find(host, end, "?");
    put(writer, host, query);
    put_parameters(writer, query, end);
}

size_t steady_redact_url(const char *url, char *text, size_t size)
{
    struct writer writer = {.size = size};
    writer.text = text;
    if (url)
        put_url(&writer, url, url + strlen(url));
    return finish(&writer);
}

/* Any header can hold URLs: Link, Refresh, a callback's address. */
static void put_words(struct writer *writer, const char *at, const char *end)
{
    while (at < end) {
        const char *next = find(at, end, " \t<>\"");
        const bool has_query = find(find(at, next, "?"), next, "=") < next;
        if (has_query || memmem(at, (size_t)(next - at), "://", 3))
            put_url(writer, at, next);
        else
            put(writer, at, next);
        at = next + (next < end);
        put(writer, next, at);
    }
}

size_t steady_redact_header(const char *name, const char *value, char *text, size_t size)
{
    static const char *const schemes[] = {"Basic ", "Bearer "};
    struct writer writer = {.size = size};
    writer.text = text;
    if (!name || !value)
        return finish(&writer);
    if (steady_name_is_secret(name)) {
        for (size_t i = 0; i < SY_COUNT(schemes); i++)
            if (sy_has_prefix(value, schemes[i]))
                put_text(&writer, schemes[i]);
        put_text(&writer, SY_REDACTED);
    } else if (mentions(name, "location") || sy_same_name(name, "Referer")) {
        put_url(&writer, value, value + strlen(value));
    } else {
        put_words(&writer, value, value + strlen(value));
    }
    return finish(&writer);
}
