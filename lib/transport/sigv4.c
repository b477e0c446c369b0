#include "transport/sigv4.h"

#include "base/text.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PARTS = 4,
    MOST_PART_BYTES = 64, /* libcurl's limit */
    HASH_HEADER_SIZE = MOST_PART_BYTES + sizeof "x--content-sha256"
};

bool sy_sigv4_is_valid(const char *text)
{
    for (int part = 0; part < PARTS; part++) {
        const size_t length =
            strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
        if (length == 0 || length > MOST_PART_BYTES || text[length] != ':')
            return length > 0 && length <= MOST_PART_BYTES && !text[length];
        text += length + 1;
    }
    return false;
}

/* The text from the part with this index on, or NULL. */
static const char *part_of(const char *text, int index)
{
    for (; text && index > 0; index--)
        text = (text = strchr(text, ':')) ? text + 1 : NULL;
    return text;
}

/* Without a service, libcurl takes the host's first label. */
static bool is_s3(const steady_outgoing *outgoing)
{
    const char *service = part_of(outgoing->aws_sigv4, PARTS - 1);
    return service ? strcmp(service, "s3") == 0 : strstr(outgoing->url->origin, "//s3.") != NULL;
}

static const char *name_hash_header(const steady_outgoing *outgoing, char name[HASH_HEADER_SIZE])
{
    const char *second = part_of(outgoing->aws_sigv4, 1);
    const char *provider = second ? second : outgoing->aws_sigv4;
    (void)snprintf(name, HASH_HEADER_SIZE, "x-%.*s-content-sha256", (int)strcspn(provider, ":"),
                   provider);
    return name;
}

bool sy_sigv4_needs_body(const steady_outgoing *outgoing)
{
    char name[HASH_HEADER_SIZE];
    return !is_s3(outgoing) &&
           !steady_headers_get(&outgoing->headers, name_hash_header(outgoing, name));
}

/* Escapes all but the unreserved characters, whichever were escaped before. */
static void append_canonical(struct sy_buffer *to, const char *text, size_t length, bool is_query)
{
    struct sy_buffer decoded = {0};
    for (const char *at = text; at < text + length;) {
        const bool is_plus = *at == '+' && !is_query; /* only in a query is it a space */
        const char byte = sy_form_decode(&at, text + length);
        sy_buffer_append(&decoded, is_plus ? "+" : &byte, 1);
    }
    if (decoded.failed)
        to->failed = true;
    else if (!is_query && strspn(sy_buffer_text(&decoded), ".") == decoded.length)
        sy_buffer_append(to, text, length); /* escaped dots must not become a step up */
    else
        sy_url_escape(to, decoded.bytes, decoded.length);
    sy_buffer_free(&decoded);
}

static void append_path(struct sy_buffer *to, const char *path)
{
    while (*path == '/') {
        const size_t length = strcspn(++path, "/?");
        sy_buffer_append_text(to, "/");
        append_canonical(to, path, length, false);
        path += length;
    }
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Until they are sorted, a space parts name from value: it comes before any character of a name. */
static size_t list_parameters(struct sy_buffer *list, const char *query)
{
    size_t count = 0;
    for (; *(query += strspn(query, "&")); query += strcspn(query, "&"), count++) {
        const size_t name_length = strcspn(query, "=&");
        const char *value = query + name_length + (query[name_length] == '=');
        append_canonical(list, query, name_length, true);
        sy_buffer_append_text(list, " ");
        append_canonical(list, value, strcspn(value, "&"), true);
        sy_buffer_append(list, "", 1);
    }
    return count;
}

static void append_sorted_query(struct sy_buffer *to, const char *query)
{
    struct sy_buffer list = {0};
    const size_t count = list_parameters(&list, query);
    char **parameters = list.failed ? NULL : calloc(count + 1, sizeof *parameters);
    if (parameters) {
        for (size_t i = 0, at = 0; i < count; at += strlen(parameters[i++]) + 1)
            parameters[i] = list.bytes + at;
        qsort(parameters, count, sizeof *parameters, compare_texts);
        for (size_t i = 0; i < count; i++) {
            parameters[i][strcspn(parameters[i], " ")] = '=';
            sy_buffer_printf(to, "%c%s", i ? '&' : '?', parameters[i]);
        }
    }
    to->failed = to->failed || !parameters;
    free(parameters);
    sy_buffer_free(&list);
}

/* Before 8.3 libcurl signs the target as it is, while the server signs its canonical form. */
static bool make_url_canonical(struct sy_exchange *exchange)
{
    steady_outgoing *outgoing = &exchange->outgoing;
    const char *target = outgoing->url->target;
    const size_t path_length = strcspn(target, "?");
    struct sy_buffer text = {0};
    sy_buffer_append(&text, outgoing->url->text, (size_t)(target - outgoing->url->text));
    if (is_s3(outgoing))
        append_path(&text, target);
    else
        sy_buffer_append(&text, target, path_length);
    if (target[path_length])
        append_sorted_query(&text, target + path_length + 1);
    steady_error *error = NULL;
    struct sy_url *url = text.failed ? NULL : sy_url_parse(text.bytes, NULL, &error);
    sy_buffer_free(&text);
    if (!url)
        return error ? sy_exchange_fail_with(exchange, error)
                     : sy_exchange_fail_no_memory(exchange);
    sy_url_release(outgoing->url);
    outgoing->url = url;
    return true;
}

static void add_default(steady_outgoing *outgoing, const char *name, const char *value)
{
    if (!steady_headers_get(&outgoing->headers, name))
        sy_headers_add(&outgoing->headers, name, value);
}

/* Before 8.3 libcurl also signs the entries that only remove a header, so none may be needed. */
static bool suit_old_libcurl(struct sy_exchange *exchange)
{
    steady_outgoing *outgoing = &exchange->outgoing;
    outgoing->omits_accept = false;
    if (outgoing->has_body || sy_method_takes_key(outgoing->method))
        add_default(outgoing, "Content-Type", "application/octet-stream");
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(&outgoing->headers, &at, &name, &value);)
        if (!*value)
            return sy_exchange_fail(exchange, STEADY_FAULT_INVALID,
                                    "aws-sigv4 needs libcurl 8.3 to sign the empty header %s",
                                    name);
    return true;
}

bool sy_sigv4_prepare(struct sy_exchange *exchange)
{
    steady_outgoing *outgoing = &exchange->outgoing;
    const bool is_old = curl_version_info(CURLVERSION_NOW)->version_num < 0x080300;
    const bool is_streamed = outgoing->has_body && !outgoing->body;
    char name[HASH_HEADER_SIZE];
    if (is_old && !suit_old_libcurl(exchange))
        return false;
    /* S3 insists on this header, which an old libcurl does not send. */
    if (is_s3(outgoing) && (is_old || is_streamed))
        add_default(outgoing, name_hash_header(outgoing, name), "UNSIGNED-PAYLOAD");
    return outgoing->headers.packed.failed ? sy_exchange_fail_no_memory(exchange)
                                           : make_url_canonical(exchange);
}
