/* application/x-www-form-urlencoded bodies. */
#include "base/error.h"
#include "content/body.h"
#include "content/json.h"
#include "transport/url.h"

#include <string.h>

bool sy_body_add_field(struct sy_body *body, const char *name, const char *value, size_t length,
                       steady_error **error)
{
    if (!*name)
        return sy_fail(error, STEADY_FAULT_INVALID, "a form field has no name");
    /* Built apart, since the arguments may be lent from this very body. */
    struct sy_buffer field = {0};
    sy_buffer_append_text(&field, body->bytes.length > 0 ? "&" : "");
    sy_url_escape(&field, name, strlen(name));
    sy_buffer_append_text(&field, "=");
    const bool added = sy_url_escape(&field, value, length) &&
                       sy_buffer_append(&body->bytes, field.bytes, field.length);
    sy_buffer_free(&field);
    return added || sy_fail_no_memory(error);
}

/* null and an empty array or object become an empty value, which is how a form says "unset". */
static bool add_leaf(struct sy_body *body, const char *name, const json_t *value,
                     steady_error **error)
{
    if (json_is_string(value))
        return sy_body_add_field(body, name, json_string_value(value), json_string_length(value),
                                 error);
    struct sy_buffer text = {0};
    const bool is_blank = !json_is_number(value) && !json_is_boolean(value);
    const bool added = (is_blank || sy_json_append(&text, value, error)) &&
                       sy_body_add_field(body, name, sy_buffer_text(&text), text.length, error);
    sy_buffer_free(&text);
    return added;
}

/* A server unescapes a name before it looks for brackets, so no escape keeps one text. */
static bool enter_member(struct sy_buffer *name, void *member, steady_error **error)
{
    const char *key = json_object_iter_key(member);
    if (!*key || strcspn(key, "[]") != json_object_iter_key_len(member))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "form key \"%s\" is empty, or holds a bracket or NUL", key);
    return name->length > 0 ? sy_buffer_printf(name, "[%s]", key)
                            : sy_buffer_append_text(name, key);
}

/* NOLINTNEXTLINE(misc-no-recursion): depth bounds it */
static bool add_tree(struct sy_body *body, struct sy_buffer *name, json_t *value, int depth,
                     steady_error **error)
{
    const size_t length = name->length;
    if ((json_is_array(value) || json_is_object(value)) && !sy_json_check_depth(depth, error))
        return false;
    if (length > 0 && json_array_size(value) == 0 && json_object_size(value) == 0)
        return add_leaf(body, sy_buffer_text(name), value, error);
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!sy_buffer_printf(name, "[%zu]", i) ||
            !add_tree(body, name, json_array_get(value, i), depth + 1, error))
            return false;
        sy_buffer_truncate(name, length);
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        if (!enter_member(name, at, error) ||
            !add_tree(body, name, json_object_iter_value(at), depth + 1, error))
            return false;
        sy_buffer_truncate(name, length);
    }
    return true;
}

bool sy_body_add_json_fields(struct sy_body *body, const char *name, const json_t *value,
                             steady_error **error)
{
    if ((!name || !*name) && !json_is_object(value))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "form fields without a name must come as a JSON object");
    struct sy_buffer path = {0};
    const bool added = sy_buffer_append_text(&path, name ? name : "") &&
                       add_tree(body, &path, sy_unconst(value), 0, error);
    if (path.failed)
        sy_fail_no_memory(error);
    sy_buffer_free(&path);
    return added;
}
