#include "content/key_field.h"

#include "base/error.h"
#include "content/json.h"

#include <errno.h>
#include <string.h>

bool sy_key_field_find(const struct sy_buffer *body, const char *field, char **key,
                       steady_error **error)
{
    *key = NULL;
    errno = 0;
    /* Only the one member is used, so integers too large for jansson must not matter. */
    json_t *object = json_loadb(sy_buffer_text(body), body->length,
                                JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    const json_t *member = json_object_get(object, field);
    const char *text = json_string_value(member);
    bool found = true;
    if (!object && errno == ENOMEM) {
        found = sy_fail_no_memory(error);
    } else if (!json_is_object(object)) {
        found = sy_fail(error, STEADY_FAULT_INVALID,
                        "the body must be a JSON object, to carry the key in \"%s\"", field);
    } else if (member && (!text || strlen(text) != json_string_length(member))) {
        found = sy_fail(error, STEADY_FAULT_INVALID, "the body's \"%s\" must be a string", field);
    } else if (member) {
        *key = strdup(text);
        found = *key || sy_fail_no_memory(error);
    }
    json_decref(object);
    return found;
}

bool sy_key_field_insert(struct sy_buffer *keyed, const struct sy_buffer *body, const char *field,
                         const char *key)
{
    static const char blanks[] = " \t\r\n";
    const char *text = sy_buffer_text(body);
    const size_t brace = strspn(text, blanks);
    json_t *member = text[brace] == '{' ? json_pack("{ss}", field, key) : NULL;
    sy_buffer_append(keyed, text, brace);
    const bool begun = member && sy_json_append(keyed, member, NULL);
    json_decref(member);
    if (!begun)
        return false;
    const char *rest = text + brace + 1;
    sy_buffer_truncate(keyed, keyed->length - strlen("}"));
    sy_buffer_append_text(keyed, rest[strspn(rest, blanks)] == '}' ? "" : ",");
    return sy_buffer_append(keyed, rest, body->length - brace - 1);
}
