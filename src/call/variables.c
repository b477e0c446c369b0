#include "variables.h"

#include "url.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char names[] =
    "attempts content_type errormsg exitcode filename_effective http_code http_version "
    "idempotency_key method num_headers num_redirects num_retries outcome redirect_url referer "
    "remote_ip remote_port response_code scheme size_download size_header size_upload "
    "speed_download speed_upload stop time_appconnect time_connect time_namelookup "
    "time_pretransfer time_redirect time_starttransfer time_total url url_effective urlnum";

bool variable_exists(const char *name)
{
    return is_listed(names, name, strlen(name));
}

/* JSON holds only UTF-8, and a server may send other bytes. */
static json_t *text(const char *value)
{
    if (!value)
        return json_null();
    json_t *string = json_string(value);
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
    const bool is_taken = transfer->takes_redirect;
    /* clang-format off */
    return json_pack("{ss ss sI sI so si so so so so so si}",
        "outcome", steady_outcome_name(is_taken ? STEADY_SUCCEEDED : steady_result_outcome(result)),
        "stop", steady_stop_name(is_taken ? STEADY_STOP_DONE : steady_result_stop(result)),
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

static json_t *of_reply(const steady_result *result, const struct heads *heads)
{
    const int status = heads_status(heads, result);
    const char *url = steady_result_url(result);
    const char *location = status / 100 == 3 ? steady_result_header(result, "Location") : NULL;
    const char *version = status ? steady_result_status_line(result) + strlen("HTTP/") : "0";
    int header_count = 0;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_result_headers(result), &at, &name, &value);)
        header_count++;
    /* clang-format off */
    return json_pack("{si si si sI ss% si so so so so}",
        "http_code", status,
        "response_code", status,
        "num_redirects", (int)heads->redirects,
        "size_header", (json_int_t)heads_length(heads),
        "http_version", version, strncmp(version, "1.1", 3) == 0 ? (size_t)3 : (size_t)1,
        "num_headers", header_count,
        "content_type", text(steady_result_header(result, "Content-Type")),
        "url_effective", url_text(url_resolve(url, NULL)),
        "scheme", url_text(url_part(url, CURLUPART_SCHEME)),
        "redirect_url", url_text(location ? url_resolve(url, location) : NULL));
    /* clang-format on */
}

/* As in curl, these describe the last attempt, and each time counts from its start. */
static json_t *of_attempt(const steady_attempt *attempt, const struct transfer *transfer)
{
    const double total_ms = attempt ? steady_attempt_elapsed_ms(attempt) : 0;
    const double dns_ms = attempt ? steady_attempt_dns_ms(attempt) : 0;
    const double connect_ms = attempt ? steady_attempt_connect_ms(attempt) : 0;
    const double tls_ms = attempt ? steady_attempt_tls_ms(attempt) : 0;
    const double ready_ms = dns_ms + connect_ms + tls_ms;
    const char *peer = attempt ? steady_attempt_peer(attempt) : NULL;
    const char *port = peer ? strrchr(peer, ':') : NULL;
    const size_t bracket = port && *peer == '[' ? 1 : 0;
    /* clang-format off */
    return json_pack("{sI sI sI sI sf sf sf sf sf sf sf ss% sI}",
        "size_download", (json_int_t)transfer->downloaded,
        "size_upload", (json_int_t)transfer->uploaded,
        "speed_download", per_second(transfer->downloaded, total_ms),
        "speed_upload", per_second(transfer->uploaded, total_ms),
        "time_namelookup", seconds(dns_ms),
        "time_connect", seconds(connect_ms > 0 ? dns_ms + connect_ms : 0),
        "time_appconnect", seconds(tls_ms > 0 ? ready_ms : 0),
        "time_pretransfer", seconds(attempt && steady_attempt_was_sent(attempt) ? ready_ms : 0),
        "time_redirect", seconds(heads_redirects_ms(transfer->heads)),
        "time_starttransfer", seconds(attempt ? steady_attempt_first_byte_ms(attempt) : 0),
        "time_total", seconds(total_ms),
        "remote_ip", port ? peer + bracket : "", port ? (size_t)(port - peer) - 2 * bracket : 0,
        "remote_port", (json_int_t)(port ? strtol(port + 1, NULL, 10) : 0));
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
    errno =
        0; /* a URL that could not be parsed for want of memory must not pass for an absent one */
    json_t *all = of_call(result, transfer);
    if (json_object_update_new(all, of_reply(result, transfer->heads)) == 0 &&
        json_object_update_new(all, of_attempt(last_attempt(result), transfer)) == 0 &&
        errno != ENOMEM)
        return all;
    json_decref(all);
    return NULL;
}
