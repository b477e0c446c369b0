#include "pages.h"

#include "say.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool pages_open(struct pages *pages, const struct arguments *arguments)
{
    const char *cursor = flag_value(arguments, "page-cursor");
    const char *link = flag_value(arguments, "page-link");
    *pages = (struct pages){
        .is_wanted = cursor || link || flag_is_on(arguments, "paginate"),
        .is_silent = flag_is_on(arguments, "silent") && !flag_is_on(arguments, "show-error"),
        .max_count = INT64_MAX,
        .cursor_path = link,
        .while_path = flag_value(arguments, "page-while"),
    };
    if (cursor && link)
        return complain("use either --page-cursor or --page-link");
    if (pages->while_path && !cursor && !link)
        return complain("--page-while needs --page-cursor or --page-link");
    if (!pages->is_wanted)
        return !flag_value(arguments, "max-pages") ||
               complain("--max-pages needs --paginate, --page-cursor or --page-link");
    if (flag_value(arguments, "output"))
        return complain("pages go to standard output, not to -o");
    if (cursor) {
        const size_t length = strcspn(cursor, "=");
        if (length == 0 || !cursor[length] || !cursor[length + 1])
            return complain("--page-cursor takes NAME=MEMBER, as in starting_after=data.-1.id");
        pages->parameter = strndup(cursor, length);
        pages->cursor_path = cursor + length + 1;
    }
    if (cursor && !pages->parameter)
        return complain_no_memory();
    return flag_number(arguments, "max-pages", 1, INT64_MAX, &pages->max_count);
}

static bool give_up(struct pages *pages, const char *flaw, const char *path)
{
    pages->has_failed = true;
    return complain("cannot tell what follows page %" PRId64 ": %s%s", pages->count, flaw, path);
}

/* Any page but the first was reached by a cursor, so only there can the path be a slip. */
static bool end_without_cursor(struct pages *pages, steady_json cursor)
{
    if (pages->while_path)
        return give_up(pages, "it has no cursor at ", pages->cursor_path);
    if (cursor.type == STEADY_JSON_NONE && pages->count == 1 && !pages->is_silent)
        complain("no page had the member %s, so only the first was fetched", pages->cursor_path);
    return false;
}

/* Sent as a parameter, a link would be ignored, and the server would give the first page again. A
 * cursor in base64 may start with a slash too, but not with the page's own first segment. */
static bool is_link(const char *text, const char *page_url)
{
    const char *path = strchr(strstr(page_url, "://") + strlen("://"), '/');
    const size_t segment = path ? 1 + strcspn(path + 1, "/?") : 0;
    return strncasecmp(text, "http://", strlen("http://")) == 0 ||
           strncasecmp(text, "https://", strlen("https://")) == 0 ||
           (strchr(text, '?') && strchr(strchr(text, '?'), '=')) ||
           (segment > 1 && strncmp(text, path, segment) == 0 && text[segment] == '/');
}

static bool ask_for_next(struct pages *pages, const steady_result *page, const char *text,
                         steady_request *next)
{
    if (!pages->parameter)
        return steady_cursor_follow(next, page, text);
    if (is_link(text, steady_result_url(page)))
        return give_up(pages, "its cursor is a URL; follow that with --page-link ",
                       pages->cursor_path);
    steady_request_set_query(next, pages->parameter, text);
    return true;
}

static bool move_cursor(struct pages *pages, const steady_result *result, steady_json page,
                        steady_request *next)
{
    const steady_json_type more =
        pages->while_path ? steady_json_member(page, pages->while_path).type : STEADY_JSON_TRUE;
    if (more != STEADY_JSON_TRUE)
        return more != STEADY_JSON_FALSE &&
               give_up(pages, "it has no true or false at ", pages->while_path);
    const steady_json cursor = steady_json_member(page, pages->cursor_path);
    const size_t length = steady_json_text(cursor, NULL, 0);
    if (length == 0 || cursor.type == STEADY_JSON_NULL)
        return end_without_cursor(pages, cursor);
    char *text = malloc(length + 1);
    if (!text)
        return give_up(pages, "out of memory", "");
    steady_json_text(cursor, text, length + 1);
    const bool is_usable =
        strlen(text) == length && (cursor.type == STEADY_JSON_STRING ||
                                   (cursor.type == STEADY_JSON_NUMBER && pages->parameter));
    const bool goes_on =
        is_usable ? ask_for_next(pages, result, text, next)
                  : give_up(pages, pages->parameter ? "it has no cursor at " : "it has no URL at ",
                            pages->cursor_path);
    free(text);
    return goes_on;
}

static bool follow_cursor(const steady_result *page, steady_request *next, void *user)
{
    steady_error *error = NULL;
    size_t length = 0;
    const char *body = steady_result_body(page, &length);
    const steady_json value = steady_json_read(body, length, &error);
    const bool goes_on = error ? give_up(user, steady_error_message(error), "")
                               : move_cursor(user, page, value, next);
    steady_error_free(error);
    return goes_on;
}

steady_pager *pages_start(struct pages *pages, steady_client *client, const steady_request *first)
{
    steady_pager *pager =
        steady_pager_new(client, first, pages->cursor_path ? follow_cursor : NULL, pages);
    if (!pager)
        complain_no_memory();
    return pager;
}

void pages_close(struct pages *pages)
{
    free(pages->parameter);
}
