#include "content/problem.h"

#include "base/redact.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BODY_BYTES = 256 * 1024,
    SHOWN_BYTES = 300,
    SHORTEST_PIECE = 4 /* hiding less would garble ordinary words */
};

/* Where RFC 9457, OAuth and the common providers put each thing, best first. */
static const char *const title_names[] = {"title", NULL};
static const char *const detail_names[] = {"detail",      "message",      "error_description",
                                           "description", "errorMessage", "error_message",
                                           "Message",     "msg",          "error",
                                           NULL};
static const char *const code_names[] = {"decline_code", "code",  "errorCode", "error_code",
                                         "issue",        "error", NULL};
static const char *const nest_names[] = {"error", "errors", "detail", "details", NULL};

static const char *first_text(const json_t *object, const char *const *names)
{
    for (; *names; names++) {
        const char *text = json_string_value(json_object_get(object, *names));
        if (text && *text)
            return text;
    }
    return NULL;
}

static void add_phrase(struct sy_buffer *words, const char *phrase)
{
    if (phrase && !strstr(sy_buffer_text(words), phrase))
        sy_buffer_printf(words, "%s%s", words->length > 0 ? ": " : "", phrase);
}

static void gather(struct sy_buffer *words, const json_t *root)
{
    const json_t *inner = NULL;
    for (const char *const *name = nest_names; *name && !inner; name++) {
        const json_t *member = json_object_get(root, *name);
        inner = json_is_object(member) ? member : json_array_get(member, 0);
    }
    const json_t *const levels[] = {root, inner};
    const char *code = NULL;
    for (size_t i = 0; i < SY_COUNT(levels); i++) {
        add_phrase(words, json_string_value(levels[i]));
        add_phrase(words, first_text(levels[i], title_names));
        add_phrase(words, first_text(levels[i], detail_names));
        code = code ? code : first_text(levels[i], code_names);
    }
    if (code && !strstr(sy_buffer_text(words), code))
        sy_buffer_printf(words, words->length > 0 ? " (%s)" : "%s", code);
}

static void mark(const struct sy_buffer *words, bool *hidden, const char *secret, size_t length)
{
    const char *end = words->bytes + words->length;
    for (const char *at = words->bytes; (at = memmem(at, (size_t)(end - at), secret, length));
         at += length)
        memset(hidden + (at - words->bytes), true, length);
}

/* A server may echo only the heart of "Bearer x", "user:x" or "name=x; other=y". */
static void mark_secret(const struct sy_buffer *words, bool *hidden, const char *secret)
{
    if (strlen(secret) >= SHORTEST_PIECE)
        mark(words, hidden, secret, strlen(secret));
    for (const char *at = secret; *at;) {
        const size_t length = strcspn(at, " :;,&=\"");
        const char *end = at + length;
        const bool is_scheme = at == secret && *end == ' ';
        const bool is_name = *end == '=' && !strchr("=;,& ", end[1]);
        if (length >= SHORTEST_PIECE && !is_scheme && !is_name)
            mark(words, hidden, at, length);
        at = *end ? end + 1 : end;
    }
}

static bool hide_secrets(struct sy_buffer *safe, const struct sy_buffer *words,
                         const steady_headers *sent, const char *const *secrets)
{
    bool *hidden = calloc(words->length, sizeof *hidden);
    if (!hidden)
        return false;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t cursor = 0; steady_headers_next(sent, &cursor, &name, &value);)
        if (steady_name_is_secret(name))
            mark_secret(words, hidden, value);
    for (; secrets && *secrets; secrets++)
        mark_secret(words, hidden, *secrets);
    for (size_t i = 0; i < words->length; i++) {
        if (!hidden[i])
            sy_buffer_append(safe, words->bytes + i, 1);
        else if (i == 0 || !hidden[i - 1])
            sy_buffer_append_text(safe, SY_REDACTED);
    }
    free(hidden);
    return !safe->failed;
}

bool sy_problem_describe(struct sy_buffer *text, const struct sy_buffer *body,
                         const steady_headers *sent, const char *const *secrets)
{
    if (body->length == 0 || body->length > MAX_BODY_BYTES)
        return false;
    json_t *root = json_loadb(body->bytes, body->length, JSON_DECODE_INT_AS_REAL, NULL);
    struct sy_buffer words = {0};
    struct sy_buffer safe = {0};
    gather(&words, json_is_array(root) ? json_array_get(root, 0) : root);
    const bool described = words.length > 0 && hide_secrets(&safe, &words, sent, secrets) &&
                           sy_buffer_append_printable(text, sy_buffer_text(&safe), SHOWN_BYTES);
    sy_buffer_free(&safe);
    sy_buffer_free(&words);
    json_decref(root);
    return described;
}
