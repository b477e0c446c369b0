#include "pages.h"

#include "say.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

bool pages_open(struct pages *pages, const struct arguments *arguments)
{
    const char *cursor = flag_value(arguments, "page-cursor");
    *pages = (struct pages){
        .is_wanted = cursor || flag_is_on(arguments, "paginate"),
        .max_count = INT64_MAX,
        .while_path = flag_value(arguments, "page-while"),
    };
    if (pages->while_path && !cursor)
        return complain("--page-while needs --page-cursor");
    if (!pages->is_wanted)
        return !flag_value(arguments, "max-pages") ||
               complain("--max-pages needs --paginate or --page-cursor");
    if (flag_value(arguments, "output"))
        return complain("pages go to standard output, not to -o");
    if (cursor) {
        const size_t length = strcspn(cursor, "=");
        if (length == 0 || !cursor[length] || !cursor[length + 1])
            return complain("--page-cursor takes NAME=MEMBER, as in starting_after=data.-1.id");
        pages->parameter = strndup(cursor, length);
        pages->cursor_path = cursor + length + 1;
    }
    pages->seen = json_object();
    if (!pages->seen || (cursor && !pages->parameter))
        return complain_no_memory();
    return flag_number(arguments, "max-pages", 1, INT64_MAX, &pages->max_count);
}

/* Follows a path like data.-1.id, where a negative index counts from the end. */
static json_t *look_up(json_t *value, const char *path)
{
    for (; value; path += strcspn(path, ".") + 1) {
        const size_t length = strcspn(path, ".");
        if (json_is_array(value)) {
            char *end = NULL;
            const long index = strtol(path, &end, 10);
            const size_t position = (size_t)index + (index < 0 ? json_array_size(value) : 0);
            value = length > 0 && end == path + length ? json_array_get(value, position) : NULL;
        } else {
            value = json_object_getn(value, path, length);
        }
        if (!path[length])
            break;
    }
    return value;
}

static bool give_up(struct pages *pages, const char *flaw, const char *path)
{
    pages->has_failed = true;
    return complain("cannot tell what follows page %" PRId64 ": %s%s", pages->count, flaw, path);
}

static bool move_cursor(struct pages *pages, json_t *page, steady_request *next)
{
    const json_t *more = pages->while_path ? look_up(page, pages->while_path) : json_true();
    if (!json_is_boolean(more))
        return give_up(pages, "it has no true or false at ", pages->while_path);
    if (json_is_false(more))
        return false;
    const json_t *cursor = look_up(page, pages->cursor_path);
    char number[32];
    (void)snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(cursor));
    const char *text = json_is_integer(cursor) ? number : json_string_value(cursor);
    if (!text || !*text) {
        const bool is_end = !pages->while_path && (!cursor || json_is_null(cursor) || text);
        return !is_end && give_up(pages, "it has no cursor at ", pages->cursor_path);
    }
    if (json_object_get(pages->seen, text))
        return give_up(pages, "it repeats an earlier cursor at ", pages->cursor_path);
    if (json_object_set_new(pages->seen, text, json_null()) != 0)
        return give_up(pages, "out of memory", "");
    steady_request_set_query(next, pages->parameter, text);
    return true;
}

static bool follow_cursor(const steady_result *page, steady_request *next, void *user)
{
    steady_error *error = NULL;
    json_t *value = steady_result_json(page, &error);
    const bool goes_on =
        value ? move_cursor(user, value, next) : give_up(user, steady_error_message(error), "");
    json_decref(value);
    steady_error_free(error);
    return goes_on;
}

steady_pager *pages_start(struct pages *pages, steady_client *client, const steady_request *first)
{
    steady_pager *pager =
        steady_pager_new(client, first, pages->parameter ? follow_cursor : NULL, pages);
    if (!pager)
        complain_no_memory();
    return pager;
}

void pages_close(struct pages *pages)
{
    json_decref(pages->seen);
    free(pages->parameter);
}
