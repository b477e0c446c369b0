/* Building a request's URL. It is parsed when it is sent, once the base URL is known. */
#include "base/error.h"
#include "base/text.h"
#include "message/request.h"
#include "transport/url.h"

#include <string.h>

/* Replaces the bytes from start to end with the piece, and frees it. */
static void splice(steady_request *request, struct sy_buffer *url, size_t start, size_t end,
                   struct sy_buffer *piece)
{
    sy_buffer_append(piece, sy_buffer_text(url) + end, url->length - end);
    sy_buffer_truncate(url, start);
    if (start + piece->length > SY_MAX_URL_BYTES)
        sy_fail(sy_request_error_slot(request), STEADY_FAULT_INVALID,
                "the URL is longer than 256 KiB");
    else if (piece->failed || !sy_buffer_append(url, piece->bytes, piece->length))
        sy_fail_no_memory(sy_request_error_slot(request));
    sy_buffer_free(piece);
}

void steady_request_set_url(steady_request *request, const char *url)
{
    struct sy_request *contents = sy_request_edit(request);
    if (!contents || !sy_request_require(request, url, "the URL"))
        return;
    struct sy_buffer copy = {0};
    if (!sy_buffer_append_text(&copy, url))
        sy_fail_no_memory(sy_request_error_slot(request));
    sy_buffer_free(&contents->url);
    contents->url = copy;
}

void steady_request_add_path(steady_request *request, const char *segment)
{
    struct sy_request *contents = sy_request_edit(request);
    if (!contents || !sy_request_require(request, segment, "a path segment"))
        return;
    const size_t length = strlen(segment);
    if (length <= 2 && strspn(segment, ".") == length) {
        sy_fail(sy_request_error_slot(request), STEADY_FAULT_INVALID,
                "path segment \"%s\" would name another resource", segment);
        return;
    }
    const char *url = sy_buffer_text(&contents->url);
    const size_t end = strcspn(url, "?#");
    /* After a bare "https://", the segment must not become the host. */
    const bool has_slash = end > 0 && url[end - 1] == '/' && url + end - 3 != strstr(url, "://");
    struct sy_buffer piece = {0};
    sy_buffer_append_text(&piece, has_slash ? "" : "/");
    sy_url_escape(&piece, segment, length);
    splice(request, &contents->url, end, end, &piece);
}

static void append_parameter(struct sy_buffer *query, const char *separator, const char *name,
                             const char *value)
{
    sy_buffer_append_text(query, separator);
    sy_url_escape(query, name, strlen(name));
    sy_buffer_append_text(query, "=");
    sy_url_escape(query, value, strlen(value));
}

void steady_request_add_query(steady_request *request, const char *name, const char *value)
{
    struct sy_request *contents = sy_request_edit(request);
    if (!contents || !sy_request_require(request, name, "a query parameter's name") ||
        !sy_request_require(request, value, "a query parameter's value"))
        return;
    const char *url = sy_buffer_text(&contents->url);
    const size_t start = strcspn(url, "?#");
    const size_t end = strcspn(url, "#");
    const char *separator = "?";
    if (start < end)
        separator = start + 1 == end || url[end - 1] == '&' ? "" : "&";
    struct sy_buffer piece = {0};
    append_parameter(&piece, separator, name, value);
    splice(request, &contents->url, end, end, &piece);
}

static bool is_named(const char *parameter, const char *name)
{
    const char *end = parameter + strcspn(parameter, "=&#");
    for (; parameter < end && *name; name++)
        if (sy_form_decode(&parameter, end) != *name)
            return false;
    return parameter == end && !*name;
}

void steady_request_set_query(steady_request *request, const char *name, const char *value)
{
    struct sy_request *contents = sy_request_edit(request);
    if (!contents || !sy_request_require(request, name, "a query parameter's name"))
        return;
    const char *url = sy_buffer_text(&contents->url);
    const size_t start = strcspn(url, "?#");
    const size_t end = strcspn(url, "#");
    struct sy_buffer query = {0};
    for (size_t at = start + 1; at < end && !query.failed;) {
        const size_t length = strcspn(url + at, "&#");
        if (length > 0 && !is_named(url + at, name)) {
            sy_buffer_append_text(&query, query.length > 0 ? "&" : "?");
            sy_buffer_append(&query, url + at, length);
        }
        at += length + 1;
    }
    if (value)
        append_parameter(&query, query.length > 0 ? "&" : "?", name, value);
    splice(request, &contents->url, start, end, &query);
}
