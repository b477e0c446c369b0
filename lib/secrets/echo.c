#include "secrets/echo.h"

#include "secrets/redact.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_BYTES = 4 /* hiding less would garble ordinary words */
};

/* Secrets may overlap, so all are marked before any is replaced. */
struct marks {
    const char *words;
    size_t length;
    bool *hidden;
    bool failed;
};

static void mark(struct marks *marks, const char *secret, size_t length)
{
    const char *end = marks->words + marks->length;
    for (const char *at = marks->words;
         length >= SHORTEST_BYTES && (at = memmem(at, (size_t)(end - at), secret, length));
         at += length)
        memset(marks->hidden + (at - marks->words), true, length);
}

/* A server may echo only the heart of "Bearer x" or "name=x; other=y". */
static void mark_header(struct marks *marks, const char *value)
{
    mark(marks, value, strlen(value));
    for (const char *at = value; *at;) {
        const size_t length = strcspn(at, " :;,&=\"");
        const char *end = at + length;
        const bool is_scheme = at == value && *end == ' ';
        const bool is_name = *end == '=' && !strchr("=;,& ", end[1]);
        if (!is_scheme && !is_name)
            mark(marks, at, length);
        at = *end ? end + 1 : end;
    }
}

static void mark_escaped(struct marks *marks, const char *secret, size_t length)
{
    struct sy_buffer plain = {0};
    marks->failed = !sy_url_unescape(&plain, secret, length) || marks->failed;
    mark(marks, secret, length);
    mark(marks, plain.bytes, plain.length);
    sy_buffer_free(&plain);
}

/* Either half may be the secret. libcurl encodes the header, so its echo is known by its look. */
static void mark_login(struct marks *marks, const char *login, size_t length)
{
    const char *colon = memchr(login, ':', length);
    const size_t name_length = colon ? (size_t)(colon - login) : length;
    mark_escaped(marks, login, name_length);
    if (colon)
        mark_escaped(marks, colon + 1, length - name_length - 1);
    for (const char *at = marks->words; (at = strstr(at, "Basic "));) {
        at += strlen("Basic ");
        const size_t word = strcspn(at, " ,.;'\")");
        if (word % 4 == 0 && strspn(at, "abcdefghijklmnopqrstuvwxyz") < word)
            memset(marks->hidden + (at - marks->words), true, word);
    }
}

static void mark_url(struct marks *marks, const struct sy_url *url)
{
    const char *authority = strstr(url->text, "//") + 2;
    const char *at_sign = memrchr(authority, '@', (size_t)(url->target - authority));
    if (at_sign)
        mark_login(marks, authority, (size_t)(at_sign - authority));
    for (const char *at = strchr(url->target, '?'); at; at = strchr(at, '&')) {
        const size_t name_length = strcspn(++at, "=&");
        const char *value = at[name_length] == '=' ? at + name_length + 1 : at;
        mark_escaped(marks, value, strcspn(value, "&"));
    }
}

bool sy_hide_echoes(struct sy_buffer *safe, const char *words, const steady_outgoing *sent)
{
    struct marks marks = {.words = words, .length = strlen(words)};
    marks.hidden = calloc(marks.length + 1, sizeof *marks.hidden);
    if (!marks.hidden)
        return false;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t cursor = 0; steady_headers_next(&sent->headers, &cursor, &name, &value);)
        if (steady_name_is_secret(name))
            mark_header(&marks, value);
    if (sent->basic_credentials)
        mark_login(&marks, sent->basic_credentials, strlen(sent->basic_credentials));
    mark_url(&marks, sent->url);
    for (size_t i = 0; i < marks.length; i++) {
        if (!marks.hidden[i])
            sy_buffer_append(safe, words + i, 1);
        else if (i == 0 || !marks.hidden[i - 1])
            sy_buffer_append_text(safe, SY_REDACTED);
    }
    free(marks.hidden);
    return !safe->failed && !marks.failed;
}
