/* Checking what JSON's strings hold, which the scanner passes over. */
#include "content/json_strict.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEW_NAMES = 16,
    NAME_SHOWN_BYTES = 60
};

/* On a stack that holds the names of the open objects, each object's after a mark. */
struct name {
    uint64_t hash;
    steady_json typed; /* for a mark, the opening brace */
};

/* Moves past an escape. A lone surrogate decodes to U+FFFD, like the escape that means it. */
static bool pass_escape(const char **at, const char *end)
{
    const char *start = *at;
    char bytes[4];
    const size_t count = sy_json_decode(at, end, bytes);
    return *at - start > 1 && !(count == 3 && bytes[0] == '\xEF' && sy_lower(start[2]) == 'd');
}

static bool check_string(steady_json string, const char *origin, steady_error **error)
{
    const char *end = string.start + string.length - 1;
    for (const char *at = string.start + 1; (at = sy_json_plain_end(at, end)) < end;) {
        const ptrdiff_t byte = at - origin + 1;
        const size_t length = sy_utf8_length(at, (size_t)(end - at));
        if (length == 0)
            return sy_fail(error, STEADY_FAULT_INVALID, "byte %td is not UTF-8", byte);
        if ((unsigned char)*at < ' ')
            return sy_fail(error, STEADY_FAULT_INVALID,
                           "not JSON: a control character needs an escape at byte %td", byte);
        if (*at != '\\')
            at += length;
        else if (!pass_escape(&at, end))
            return sy_fail(error, STEADY_FAULT_INVALID,
                           "not JSON: a bad escape or half a surrogate pair at byte %td", byte);
    }
    return true;
}

/* FNV-1a of the text without its escapes. A collision could only get a good text refused. */
static uint64_t hash_name(steady_json name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    const char *end = name.start + name.length - 1;
    for (const char *at = name.start + 1; at < end;) {
        char bytes[4] = {*at};
        size_t count = 1;
        if (*at == '\\')
            count = sy_json_decode(&at, end, bytes);
        else
            at++;
        for (size_t i = 0; i < count; i++)
            hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

static int compare_hashes(const void *a, const void *b)
{
    const uint64_t first = ((const struct name *)a)->hash;
    const uint64_t second = ((const struct name *)b)->hash;
    return (first > second) - (first < second);
}

/* Takes the innermost object's names off the stack, and compares them. */
static bool close_object(struct sy_buffer *stack, steady_error **error)
{
    struct name *const end = (void *)(stack->bytes + stack->length);
    struct name *first = end;
    while (first[-1].typed.type == STEADY_JSON_STRING)
        first--;
    stack->length -= (size_t)(end - first + 1) * sizeof *first;
    const bool are_many = end - first > FEW_NAMES;
    if (are_many)
        qsort(first, (size_t)(end - first), sizeof *first, compare_hashes);
    for (const struct name *name = first + 1; name < end; name++)
        for (const struct name *other = are_many ? name - 1 : first; other < name; other++)
            if (other->hash == name->hash)
                return sy_fail(error, STEADY_FAULT_INVALID, "duplicate object key %.*s",
                               (int)sy_min((int64_t)name->typed.length, NAME_SHOWN_BYTES),
                               name->typed.start);
    return true;
}

static bool push(struct sy_buffer *stack, struct name name, steady_error **error)
{
    if (stack->capacity - stack->length <= sizeof name &&
        !sy_buffer_reserve(stack, FEW_NAMES * sizeof name))
        return sy_fail_no_memory(error);
    memcpy(stack->bytes + stack->length, &name, sizeof name);
    stack->length += sizeof name;
    return true;
}

bool sy_json_append_strict(struct sy_buffer *copy, steady_json value, steady_error **error)
{
    struct sy_buffer names = {0};
    const char *end = value.start + value.length;
    const char *uncopied = value.start;
    steady_json previous = {.start = value.start};
    bool is_good = sy_buffer_reserve(copy, value.length) || sy_fail_no_memory(error);
    for (const char *at = value.start; is_good && at < end;) {
        const char *space = at;
        const steady_json token = sy_json_token(&at, end);
        if (token.start > space) {
            sy_buffer_append(copy, uncopied, (size_t)(space - uncopied));
            uncopied = token.start;
        }
        if (token.type == STEADY_JSON_STRING)
            is_good = check_string(token, value.start, error);
        else if (token.type == STEADY_JSON_OBJECT)
            is_good = push(&names, (struct name){0, token}, error);
        else if (*token.start == ':')
            is_good = push(&names, (struct name){hash_name(previous), previous}, error);
        else if (*token.start == '}' && names.length > 0)
            is_good = close_object(&names, error);
        previous = token;
    }
    sy_buffer_free(&names);
    return is_good && sy_buffer_append(copy, uncopied, (size_t)(end - uncopied));
}
