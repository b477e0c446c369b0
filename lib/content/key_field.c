#include "content/key_field.h"

#include "base/error.h"
#include "content/json_scan.h"
#include "content/json_write.h"

#include <string.h>

bool sy_key_field_find(const struct sy_buffer *body, const char *field, char **key,
                       steady_error **error)
{
    *key = NULL;
    const steady_json object = steady_json_read(body->bytes, body->length, NULL);
    if (object.type != STEADY_JSON_OBJECT)
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "the body must be a JSON object, to carry the key in \"%s\"", field);
    const steady_json member = sy_json_get(object, field, strlen(field));
    if (member.type == STEADY_JSON_NONE)
        return true;
    struct sy_buffer text = {0};
    if (sy_json_append_text(&text, member) &&
        (member.type != STEADY_JSON_STRING || strlen(text.bytes) != text.length)) {
        sy_buffer_free(&text);
        return sy_fail(error, STEADY_FAULT_INVALID, "the body's \"%s\" must be a string", field);
    }
    *key = sy_buffer_take(&text);
    return *key || sy_fail_no_memory(error);
}

bool sy_key_field_insert(struct sy_buffer *keyed, const struct sy_buffer *body, const char *field,
                         const char *key)
{
    const char *text = sy_buffer_text(body);
    const char *brace = strchr(text, '{');
    if (!brace)
        return false;
    const char *rest = brace + 1;
    sy_buffer_append(keyed, text, (size_t)(rest - text));
    const bool is_exact = sy_json_append_string(keyed, field, strlen(field)) &&
                          sy_buffer_append_text(keyed, ":") &&
                          sy_json_append_string(keyed, key, strlen(key));
    sy_buffer_append_text(keyed, rest[strspn(rest, " \t\r\n")] == '}' ? "" : ",");
    return sy_buffer_append(keyed, rest, body->length - (size_t)(rest - text)) && is_exact;
}
