#include "variables.h"

#include "url.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[] = {
    "attempts",
    "content_type",
    "errormsg",
    "exitcode",
    "filename_effective",
    "http_code",
    "http_version",
    "idempotency_key",
    "method",
    "num_headers",
    "num_retries",
    "outcome",
    "redirect_url",
    "referer",
    "response_code",
    "scheme",
    "size_download",
    "size_upload",
    "speed_download",
    "speed_upload",
    "stop",
    "time_total",
    "url",
    "url_effective",
    "urlnum",
};

bool variable_exists(const char *name)
{
    for (size_t i = 0; i < COUNT(names); i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

/* JSON holds only UTF-8, and a server may send other bytes. */
static json_t *text(const char *value)
{
    json_t *string = value ? json_string(value) : json_null();
    char *ascii = string ? NULL : strdup(value);
    for (char *at = ascii; at && *at; at++)
        if ((unsigned char)*at > 0x7f)
            *at = '?';
    if (ascii)
        string = json_string(ascii);
    free(ascii);
    return string;
}

static json_t *url_text(char *value)
{
    json_t *string = text(value);
    curl_free(value);
    return string;
}

static double seconds(double ms)
{
    return round(fmax(ms, 0) * 1000) / 1e6;
}

static json_int_t per_second(int64_t bytes, double ms)
{
    return ms > 0 ? (json_int_t)((double)bytes * 1000 / ms) : 0;
}

json_t *headers_as_json(const steady_headers *headers)
{
    json_t *object = json_object();
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; object && steady_headers_next(headers, &at, &name, &value);) {
        char *key = strdup(name);
        for (char *letter = key; letter && *letter; letter++)
            *letter = (char)((unsigned char)*letter > 0x7f ? '?' : tolower((unsigned char)*letter));
        if (!json_object_get(object, key))
            json_object_set_new(object, key, json_array());
        if (json_array_append_new(json_object_get(object, key), text(value)) != 0) {
            json_decref(object);
            object = NULL;
        }
        free(key);
    }
    return object;
}

static json_t *of_call(const steady_result *result, const struct transfer *transfer)
{
    const steady_request *request = transfer->request;
    const json_int_t attempts = (json_int_t)steady_result_attempt_count(result);
    const char *url = steady_request_url(request);
    char *without_login = url_resolve(url, NULL);
    /* clang-format off */
    return json_pack("{ss ss sI sI so si so so so so so si}",
        "outcome", steady_outcome_name(steady_result_outcome(result)),
        "stop", steady_stop_name(steady_result_stop(result)),
        "attempts", attempts,
        "num_retries", attempts > 0 ? attempts - 1 : 0,
        "idempotency_key", text(steady_result_idempotency_key(result)),
        "exitcode", transfer->exit_status,
        "errormsg", text(transfer->exit_status ? steady_result_message(result) : NULL),
        "filename_effective", text(transfer->path),
        "method", text(steady_request_method(request)),
        "referer", text(steady_headers_get(steady_request_headers(request), "Referer")),
        "url", without_login ? url_text(without_login) : text(url),
        "urlnum", 0);
    /* clang-format on */
}

static json_t *of_reply(const steady_result *result)
{
    const int status = steady_result_status(result);
    const char *url = steady_result_url(result);
    const char *location = status / 100 == 3 ? steady_result_header(result, "Location") : NULL;
    const char *version = status ? steady_result_status_line(result) + strlen("HTTP/") : "0";
    int header_count = 0;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_result_headers(result), &at, &name, &value);)
        header_count++;
    /* clang-format off */
    return json_pack("{si si ss% si so so so so}",
        "http_code", status,
        "response_code", status,
        "http_version", version, strncmp(version, "1.1", 3) == 0 ? (size_t)3 : (size_t)1,
        "num_headers", header_count,
        "content_type", text(steady_result_header(result, "Content-Type")),
        "url_effective", url_text(url_resolve(url, NULL)),
        "scheme", url_text(url_part(url, CURLUPART_SCHEME)),
        "redirect_url", url_text(location ? url_resolve(url, location) : NULL));
    /* clang-format on */
}

/* As in curl, these describe the last attempt. */
static json_t *of_attempt(const steady_attempt *attempt, const struct transfer *transfer)
{
    const double total_ms = attempt ? steady_attempt_elapsed_ms(attempt) : 0;
    /* clang-format off */
    return json_pack("{sI sI sI sI sf}",
        "size_download", (json_int_t)transfer->downloaded,
        "size_upload", (json_int_t)transfer->uploaded,
        "speed_download", per_second(transfer->downloaded, total_ms),
        "speed_upload", per_second(transfer->uploaded, total_ms),
        "time_total", seconds(total_ms));
    /* clang-format on */
}

/* Of two that ran side by side, the one that was not called off. */
static const steady_attempt *last_attempt(const steady_result *result)
{
    size_t count = steady_result_attempt_count(result);
    if (count > 1 && steady_attempt_is_hedge(steady_result_attempt(result, count - 1)) &&
        steady_attempt_fault(steady_result_attempt(result, count - 1)) == STEADY_FAULT_CANCELLED)
        count--;
    return count > 0 ? steady_result_attempt(result, count - 1) : NULL;
}

json_t *variables_of(const steady_result *result, const struct transfer *transfer)
{
    json_t *all = of_call(result, transfer);
    if (json_object_update_new(all, of_reply(result)) == 0 &&
        json_object_update_new(all, of_attempt(last_attempt(result), transfer)) == 0)
        return all;
    json_decref(all);
    return NULL;
}
