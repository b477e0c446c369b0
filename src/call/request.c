#include "request.h"

#include "../headers.h"
#include "../say.h"
#include "data.h"
#include "url.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static bool has_form(const struct arguments *arguments)
{
    return flag_value(arguments, "form") || flag_value(arguments, "form-string");
}

static bool has_data_body(const struct arguments *arguments)
{
    return has_data(arguments) && !flag_is_on(arguments, "get");
}

static const char *choose_method(const struct arguments *arguments)
{
    if (flag_value(arguments, "request"))
        return flag_value(arguments, "request");
    if (flag_is_on(arguments, "head"))
        return "HEAD";
    if (flag_value(arguments, "upload-file"))
        return "PUT";
    return has_form(arguments) || has_data_body(arguments) ? "POST" : "GET";
}

/* curl pairs repeats of these with several URLs. Letting the last one win would drop a file. */
static bool check_counts(const struct arguments *arguments)
{
    if (arguments->operand_count + flag_count(arguments, "url") != 1)
        return complain("give one URL; usage: steady [flags] URL (see steady --help)");
    static const char *const singles[] = {"upload-file", "output", "idempotency-key"};
    for (size_t i = 0; i < COUNT(singles); i++)
        if (flag_count(arguments, singles[i]) > 1)
            return complain("--%s is given twice, for one call", singles[i]);
    const size_t kinds = (size_t)has_data_body(arguments) + (size_t)has_form(arguments) +
                         flag_count(arguments, "upload-file") +
                         (size_t)flag_is_on(arguments, "head");
    return kinds <= 1 || complain("-d or --json, -F, -T and -I exclude each other");
}

steady_request *start_request(struct arguments *arguments)
{
    const char *url = check_counts(arguments) ? choose_url(arguments) : NULL;
    steady_request *request = url ? steady_request_new(choose_method(arguments), url) : NULL;
    if (url && !request)
        complain_no_memory();
    return request;
}

static bool set_body(const struct arguments *arguments, steady_request *request)
{
    const char *path = flag_value(arguments, "upload-file");
    if (has_form(arguments))
        return set_multipart_body(arguments, request);
    if ((path || has_data_body(arguments)) && !set_data_body(arguments, request))
        return false;
    if (path && strcmp(path, "-") != 0 && strcmp(path, ".") != 0 &&
        strcspn(url_file_name(steady_request_url(request)), "?#") == 0)
        steady_request_add_path(request, basename(path));
    return true;
}

static bool set_range(const char *range, steady_request *request)
{
    char value[128];
    if (range[strspn(range, "0123456789,-")] || !strchr(range, '-') ||
        (size_t)snprintf(value, sizeof value, "bytes=%s", range) >= sizeof value)
        return complain("--range takes bytes like 0-499, 500- or -500");
    steady_request_set_header(request, "Range", value);
    return true;
}

static bool set_replay(const struct arguments *arguments, steady_request *request)
{
    int64_t sent_s = -1;
    if (!flag_number(arguments, "first-sent", 0, UINT32_MAX, &sent_s))
        return false;
    /* Rounded up, so that a key never seems younger than it is. */
    if (sent_s >= 0)
        steady_request_set_replay(request, ((int64_t)time(NULL) + 1 - sent_s) * 1000);
    return true;
}

bool finish_request(const struct arguments *arguments, steady_request *request)
{
    const char *range = flag_value(arguments, "range");
    if (!set_replay(arguments, request) || (range && !set_range(range, request)) ||
        !extend_query(arguments, flag_is_on(arguments, "get"), request) ||
        !set_body(arguments, request))
        return false;
    if (flag_value(arguments, "json"))
        steady_request_set_header(request, "Accept", "application/json");
    if (flag_value(arguments, "idempotency-key"))
        steady_request_set_idempotency_key(request, flag_value(arguments, "idempotency-key"));
    add_headers_to_request(arguments, request);
    return true;
}
