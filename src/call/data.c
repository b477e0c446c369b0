#include "data.h"

#include "../say.h"
#include "../spool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char form_type[] = "application/x-www-form-urlencoded";
static const char json_type[] = "application/json";

static const struct data_flag {
    const char *name;
    const char *separator; /* from the piece before */
    bool reads_files;
    enum spool_filter filter;
} data_flags[] = {
    {"data", "&", true, AS_ONE_LINE},
    {"data-ascii", "&", true, AS_ONE_LINE},
    {"data-binary", "&", true, AS_IS},
    {"data-raw", "&", false, AS_IS},
    {"data-urlencode", "&", true, AS_URL_ENCODED},
    {"json", "", true, AS_TEXT},
};

static const struct data_flag *find_data_flag(const char *name)
{
    for (size_t i = 0; i < COUNT(data_flags); i++)
        if (strcmp(data_flags[i].name, name) == 0)
            return &data_flags[i];
    return NULL;
}

static size_t count_pieces(const struct arguments *arguments)
{
    size_t count = 0;
    for (size_t i = 0; i < arguments->given_count; i++)
        count += find_data_flag(arguments->given[i].name) ? 1 : 0;
    return count;
}

bool has_data(const struct arguments *arguments)
{
    return count_pieces(arguments) > 0;
}

static bool add_text(struct spool *spool, const char *text)
{
    return spool_add(spool, text, strlen(text), AS_IS);
}

/* CONTENT, =CONTENT, NAME=CONTENT, @FILE or NAME@FILE. The name is taken as already encoded. */
static bool add_encoded(struct spool *spool, const char *text)
{
    const char *mark = strchr(text, '=');
    if (!mark)
        mark = strchr(text, '@');
    if (mark && mark > text &&
        !(spool_add(spool, text, (size_t)(mark - text), AS_IS) && add_text(spool, "=")))
        return false;
    const char *content = mark ? mark + 1 : text;
    return mark && *mark == '@' ? spool_add_file(spool, content, AS_URL_ENCODED)
                                : spool_add(spool, content, strlen(content), AS_URL_ENCODED);
}

static bool add_piece(struct spool *spool, const struct data_flag *flag, const char *text)
{
    if (spool->length > 0 && !add_text(spool, flag->separator))
        return false;
    if (flag->filter == AS_URL_ENCODED)
        return add_encoded(spool, text);
    if (flag->reads_files && *text == '@')
        return spool_add_file(spool, text + 1, flag->filter);
    return add_text(spool, text);
}

static bool add_pieces(struct spool *spool, const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->given_count; i++) {
        const struct data_flag *flag = find_data_flag(arguments->given[i].name);
        if (flag && !add_piece(spool, flag, arguments->given[i].value))
            return false;
    }
    return true;
}

bool set_data_body(const struct arguments *arguments, steady_request *request)
{
    const char *path = flag_value(arguments, "upload-file");
    const char *type = flag_value(arguments, "json") ? json_type : form_type;
    const char *binary = flag_value(arguments, "data-binary");
    if (path)
        type = NULL;
    else if (binary && *binary == '@' && count_pieces(arguments) == 1)
        path = binary + 1;
    struct spool spool = {0};
    const bool is_read = path ? spool_from_file(&spool, strcmp(path, ".") == 0 ? "-" : path)
                              : add_pieces(&spool, arguments);
    if (is_read && spool.is_in_file)
        steady_request_set_body_fd(request, type, spool.fd);
    else if (is_read)
        steady_request_set_body(request, type, spool_in_memory(&spool, ""), spool.length);
    spool_free(&spool);
    return is_read;
}

static bool add_queries(struct spool *spool, const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->given_count; i++) {
        const char *text = arguments->given[i].value;
        if (strcmp(arguments->given[i].name, "url-query") != 0)
            continue;
        if (spool->length > 0 && !add_text(spool, "&"))
            return false;
        if (!(*text == '+' ? add_text(spool, text + 1) : add_encoded(spool, text)))
            return false;
    }
    return true;
}

static bool append_query(const struct spool *spool, steady_request *request)
{
    const char *query = spool_in_memory(spool, "the query");
    const char *url = steady_request_url(request);
    if (!query || spool->length == 0)
        return query != NULL;
    if (strcspn(query, "#") < spool->length)
        return complain("a # or NUL would cut the query short; use --data-urlencode");
    const size_t length = strcspn(url, "#");
    const char *separator = "?";
    if (memchr(url, '?', length))
        separator = strchr("?&", url[length - 1]) ? "" : "&";
    char *joined = NULL;
    if (asprintf(&joined, "%.*s%s%s", (int)length, url, separator, query) < 0)
        return complain_no_memory();
    steady_request_set_url(request, joined);
    free(joined);
    return true;
}

bool extend_query(const struct arguments *arguments, bool with_data, steady_request *request)
{
    struct spool spool = {0};
    const bool is_done = (!with_data || add_pieces(&spool, arguments)) &&
                         add_queries(&spool, arguments) && append_query(&spool, request);
    spool_free(&spool);
    return is_done;
}
