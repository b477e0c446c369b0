#include "content/problem.h"

#include "content/json_scan.h"
#include "secrets/secrets.h"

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

static steady_json first_text(steady_json object, const char *const *names)
{
    for (; *names; names++) {
        const steady_json text = sy_json_get(object, *names, strlen(*names));
        if (text.type == STEADY_JSON_STRING && text.length > strlen("\"\""))
            return text;
    }
    return (steady_json){0};
}

/* A phrase that the words already hold is left out. */
static void add_phrase(struct sy_buffer *words, const char *before, steady_json phrase,
                       const char *after)
{
    struct sy_buffer text = {0};
    const bool is_first = words->length == 0;
    if (phrase.type == STEADY_JSON_STRING && sy_json_append_text(&text, phrase) &&
        !strstr(sy_buffer_text(words), text.bytes))
        sy_buffer_printf(words, "%s%s%s", is_first ? "" : before, text.bytes,
                         is_first ? "" : after);
    sy_buffer_free(&text);
}

static steady_json first_element(steady_json value)
{
    return value.type == STEADY_JSON_ARRAY ? steady_json_member(value, "0") : value;
}

static void gather(struct sy_buffer *words, steady_json root)
{
    steady_json inner = {0};
    for (const char *const *name = nest_names; *name && inner.type == STEADY_JSON_NONE; name++) {
        const steady_json member = sy_json_get(root, *name, strlen(*name));
        if (member.type == STEADY_JSON_OBJECT || member.type == STEADY_JSON_ARRAY)
            inner = first_element(member);
    }
    const steady_json levels[] = {root, inner};
    steady_json code = {0};
    for (size_t i = 0; i < SY_COUNT(levels); i++) {
        add_phrase(words, ": ", levels[i], "");
        add_phrase(words, ": ", first_text(levels[i], title_names), "");
        add_phrase(words, ": ", first_text(levels[i], detail_names), "");
        code = code.type != STEADY_JSON_NONE ? code : first_text(levels[i], code_names);
    }
    add_phrase(words, " (", code, ")");
}

void sy_secrets_add_head(struct sy_secrets *secrets, const steady_outgoing *sent)
{
    const char *name = NULL;
    const char *value = NULL;
    for (size_t cursor = 0; steady_headers_next(&sent->headers, &cursor, &name, &value);)
        sy_secrets_add_header(secrets, name, value);
    if (sent->basic_credentials)
        sy_secrets_add_login(secrets, sent->basic_credentials, strlen(sent->basic_credentials));
    sy_secrets_add_url(secrets, sent->url->text);
}

static void note_secrets(struct sy_secrets *secrets, const steady_outgoing *sent)
{
    sy_secrets_add_head(secrets, sent);
    if (sent->body)
        sy_secrets_add_body(secrets, steady_headers_get(&sent->headers, "Content-Type"), sent->body,
                            (size_t)sent->body_length);
}

bool sy_problem_describe(struct sy_buffer *text, const struct sy_buffer *body,
                         const steady_outgoing *sent, const char *secret_fields)
{
    if (body->length > MAX_BODY_BYTES)
        return false;
    const steady_json root = steady_json_read(body->bytes, body->length, NULL);
    struct sy_buffer words = {0};
    if (root.type == STEADY_JSON_OBJECT || root.type == STEADY_JSON_ARRAY)
        gather(&words, first_element(root));
    struct sy_secrets secrets = {.is_for_log = true};
    struct sy_buffer safe = {0};
    if (words.length > 0 &&
        sy_buffer_append_text(&secrets.secret_fields, secret_fields ? secret_fields : ""))
        note_secrets(&secrets, sent);
    const bool described = words.length > 0 && sy_secrets_redact(&secrets, words.bytes, &safe) &&
                           sy_buffer_append_printable(text, sy_buffer_text(&safe), SHOWN_BYTES);
    sy_secrets_free(&secrets);
    sy_buffer_free(&safe);
    sy_buffer_free(&words);
    return described;
}
