/* Reading a stored recipe. */
#include "recipe.h"

#include <sqlite3.h>
#include <steady/steady.h>
#include <string.h>

bool sy_recipe_next(const char **at, const char *end, struct sy_recipe_part *part)
{
    if (*at >= end || **at == SY_PART_BODY)
        return false;
    part->kind = (enum sy_part_kind)(unsigned char)**at;
    part->name = *at + 1;
    part->value = part->name + strlen(part->name) + 1;
    if (part->value >= end)
        return false;
    *at = part->value + strlen(part->value) + 1;
    return true;
}

static void apply(steady_request *request, const struct sy_recipe_part *part)
{
    switch (part->kind) {
    case SY_PART_HEADER:
        steady_request_add_header(request, part->name, part->value);
        break;
    case SY_PART_OMITTED:
        steady_request_set_header(request, part->name, NULL);
        break;
    case SY_PART_KEY:
        steady_request_set_idempotency_key(request, part->value);
        break;
    case SY_PART_OPTION:
        steady_request_set_option(request, part->name, part->value);
        break;
    default:
        break;
    }
}

steady_request *sy_recipe_rebuild(const char *bytes, size_t length)
{
    const char *end = bytes + length;
    struct sy_recipe_part part = {.name = "", .value = ""};
    while (part.kind != SY_PART_LINE && sy_recipe_next(&bytes, end, &part))
        continue;
    steady_request *request = steady_request_new(part.name, part.value);
    while (sy_recipe_next(&bytes, end, &part))
        apply(request, &part);
    if (end - bytes > 1)
        steady_request_set_body(request, NULL, bytes + 1, (size_t)(end - bytes - 1));
    return request;
}

static bool withholds(const struct sy_recipe *recipe, const struct sy_recipe_part *wanted)
{
    struct sy_recipe_part part;
    for (const char *at = recipe->bytes;
         sy_recipe_next(&at, recipe->bytes + recipe->length, &part);)
        if (part.kind == SY_PART_WITHHELD && strcmp(part.name, wanted->name) == 0 &&
            sqlite3_stricmp(part.value, wanted->value) == 0)
            return true;
    return false;
}

bool sy_recipe_lacks(const struct sy_recipe *fresh, const char *bytes, size_t length,
                     struct sy_recipe_part *missing)
{
    for (const char *at = bytes; sy_recipe_next(&at, bytes + length, missing);)
        if (missing->kind == SY_PART_WITHHELD && !withholds(fresh, missing))
            return true;
    return false;
}

bool sy_recipe_lacks_shared(const steady_client *client, const char *bytes, size_t length,
                            struct sy_recipe_part *missing)
{
    const steady_headers *shared = steady_options_headers(steady_client_options(client));
    for (const char *at = bytes; sy_recipe_next(&at, bytes + length, missing);)
        if (missing->kind == SY_PART_SHARED && !steady_headers_get(shared, missing->name))
            return true;
    return false;
}
