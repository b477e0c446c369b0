#include "content/link.h"

#include "base/text.h"

#include <string.h>

#define BLANKS " \t"

struct span {
    const char *start;
    const char *end;
};

static bool is_word(const char *start, size_t length, const char *word)
{
    return length == strlen(word) && sy_has_prefix(start, word);
}

/* Reads a token or a quoted string, in which commas and semicolons are only text. */
static struct span read_value(const char **text)
{
    const char *at = *text + strspn(*text, BLANKS);
    if (*at != '"') {
        *text = at + strcspn(at, ";,");
        return (struct span){at, *text};
    }
    const char *start = ++at;
    while (*at && *at != '"')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    *text = at + strcspn(at, ";,");
    return (struct span){start, at};
}

static bool lists(struct span words, const char *word)
{
    for (const char *at = words.start; at < words.end;) {
        const size_t length = strcspn(at, BLANKS "\"';,");
        if (is_word(at, length, word))
            return true;
        at += length + 1;
    }
    return false;
}

/* Moves past one link's parameters. Only its first rel counts. Sentry always gives a next link, and
 * says results="false" if nothing is there. */
static bool has_relation(const char **text, const char *relation)
{
    struct span relations = {0};
    bool is_empty = false;
    const char *at = *text + strcspn(*text, ";,");
    while (*at == ';') {
        const char *name = at + 1 + strspn(at + 1, BLANKS);
        at = name + strcspn(name, "=;,");
        if (*at != '=')
            continue;
        at++;
        const struct span value = read_value(&at);
        const size_t length = strcspn(name, BLANKS "=");
        if (!relations.start && is_word(name, length, "rel"))
            relations = value;
        is_empty = is_empty || (is_word(name, length, "results") && lists(value, "false"));
    }
    *text = at;
    return !is_empty && relations.start && lists(relations, relation);
}

const char *sy_web_link_find(const steady_headers *headers, const char *relation, size_t *length)
{
    size_t cursor = 0;
    for (const char *at = NULL; (at = steady_headers_find(headers, "Link", &cursor));) {
        while ((at = strchr(at, '<'))) {
            const char *target = at + 1;
            *length = strcspn(target, ">");
            at = target + *length;
            if (has_relation(&at, relation))
                return target;
        }
    }
    return NULL;
}

static bool is_garbled(const char *at)
{
    while (*(at += strspn(at, BLANKS ","))) {
        if (*at != '<' || !(at = strchr(at, '>')))
            return true;
        at += 1 + strspn(at + 1, BLANKS);
        if (*at && *at != ';' && *at != ',')
            return true;
        for (bool is_quoted = false; *at && (is_quoted || *at != ','); at++) {
            if (*at == '<' && !is_quoted)
                return true;
            is_quoted ^= *at == '"';
            at += is_quoted && at[0] == '\\' && at[1];
        }
    }
    return false;
}

bool sy_web_link_may_be_lost(const steady_headers *headers, const char *relation)
{
    size_t cursor = 0;
    for (const char *at = NULL; (at = steady_headers_find(headers, "Link", &cursor));)
        if (sy_mentions(at, relation) && is_garbled(at))
            return true;
    return false;
}
