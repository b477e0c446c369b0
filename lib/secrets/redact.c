/* URLs and headers that are fit for a log. */
#include "base/text.h"
#include "secrets/names.h"

#include <string.h>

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

size_t sy_login_length(const char *authority, const char *end)
{
    const char *host = authority;
    for (const char *at = authority; at < end && *at != '/' && *at != '?' && *at != '#'; at++)
        if (*at == '@')
            host = at + 1;
    return (size_t)(host - authority);
}

/* Where the host starts, or NULL if that is in doubt: a password with a raw / ? or # in it runs on
 * into what looks like the path. */
static const char *skip_login(const char *authority, const char *end)
{
    const char *path = find(authority, end, "/?#");
    const char *host = authority + sy_login_length(authority, end);
    const char *colon = find(*host == '[' ? find(host, path, "]") : host, path, ":");
    const bool has_bad_port =
        colon < path && (colon + 1 == path || colon + 1 + strspn(colon + 1, "0123456789") < path);
    return (host > authority || has_bad_port) && find(path, end, "@") < end ? NULL : host;
}

/* A parameter without a name, as in "?c2VjcmV0==", is all value. */
static void put_parameters(struct writer *writer, const char *at, const char *end)
{
    while (at < end) {
        put(writer, at, at + 1);
        const char *next = find(++at, end, "&");
        const char *equals = find(at, next, "=");
        if (at == next || sy_parameter_is_paging(at, next)) {
            put(writer, at, next);
        } else {
            put(writer, at, next - equals > 1 && equals[1] != '=' ? equals + 1 : at);
            put_text(writer, SY_REDACTED);
        }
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
        if (has_query || sy_find_text(at, next, "://", 3) < next)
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
    } else if (sy_mentions(name, "location") || sy_same_name(name, "Referer")) {
        put_url(&writer, value, value + strlen(value));
    } else {
        put_words(&writer, value, value + strlen(value));
    }
    return finish(&writer);
}
