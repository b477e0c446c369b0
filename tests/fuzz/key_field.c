/* The input is a field's name, and after a line break a request's body. */
#include "content/key_field.h"

#include "fuzz/fuzz.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define KEY "a \"key\""

static json_t *load(const struct sy_buffer *text)
{
    /* jansson passes over a NUL that follows a number, which is not JSON. */
    if (strlen(sy_buffer_text(text)) != text->length)
        return NULL;
    return json_loadb(sy_buffer_text(text), text->length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL,
                      NULL);
}

/* The body gains the key and keeps its own bytes, so no amount is rounded. */
static void check_insertion(const struct sy_buffer *body, const char *field, json_t *object)
{
    struct sy_buffer keyed = {0};
    require(sy_key_field_insert(&keyed, body, field, KEY));
    json_t *found = load(&keyed);
    require(json_object_set_new(object, field, json_string(KEY)) == 0);
    require(json_equal(found, object));
    const char *rest = strchr(body->bytes, '{') + 1;
    require(strcmp(keyed.bytes + keyed.length - strlen(rest), rest) == 0);
    json_decref(found);
    sy_buffer_free(&keyed);
}

void fuzz_key_field(struct input input)
{
    const char *rest = input.text;
    char *field = fuzz_take_line(&rest);
    struct sy_buffer body = {0};
    sy_buffer_append(&body, rest, input.size - (size_t)(rest - input.text));
    json_t *object = load(&body);
    const json_t *member = json_object_get(object, field);
    char *key = NULL;
    steady_error *error = NULL;
    if (!sy_key_field_find(&body, field, &key, &error))
        require(steady_error_fault(error) == STEADY_FAULT_INVALID &&
                (member || !json_is_object(object)));
    else if (key) /* jansson refuses some bodies that are valid */
        require(!object || (json_is_string(member) && strcmp(key, json_string_value(member)) == 0));
    else if (object && sy_is_printable(field))
        check_insertion(&body, field, object);
    free(key);
    steady_error_free(error);
    json_decref(object);
    sy_buffer_free(&body);
    free(field);
}
