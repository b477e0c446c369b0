#include "content/problem.h"

#include "secrets/echo.h"

#include <jansson.h>
#include <string.h>

enum {
    MAX_BODY_BYTES = 256 * 1024,
    SHOWN_BYTES = 300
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

bool sy_problem_describe(struct sy_buffer *text, const struct sy_buffer *body,
                         const steady_outgoing *sent)
{
    if (body->length == 0 || body->length > MAX_BODY_BYTES)
        return false;
    json_t *root = json_loadb(body->bytes, body->length, JSON_DECODE_INT_AS_REAL, NULL);
    struct sy_buffer words = {0};
    struct sy_buffer safe = {0};
    gather(&words, json_is_array(root) ? json_array_get(root, 0) : root);
    const bool described = words.length > 0 && sy_hide_echoes(&safe, words.bytes, sent) &&
                           sy_buffer_append_printable(text, sy_buffer_text(&safe), SHOWN_BYTES);
    sy_buffer_free(&safe);
    sy_buffer_free(&words);
    json_decref(root);
    return described;
}
