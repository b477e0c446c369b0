#include "transport/handle.h"

#include "base/text.h"
#include "transport/resolve.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_BUFFER_BYTES = 1024,
    MOST_BUFFER_BYTES = 64 * 1024,
    BULK_BUFFER_BYTES = 512 * 1024,
    /* libcurl adds "Expect: 100-continue" to longer bodies, and to those of unknown length. */
    SMALL_BODY_BYTES = 1024 * 1024,
    DNS_CACHE_S = 60,
    /* Besides the round trips. A server that ignores Expect costs every large upload this much. */
    CONTINUE_WAIT_MS = 250
};

/* Told that there is no proxy, libcurl no longer searches the environment on every transfer. */
static bool is_direct(const struct sy_connection *connection)
{
    static const char *const variables[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                            "ALL_PROXY"};
    bool may_use_one = connection->proxy || connection->hook;
    for (size_t i = 0; i < SY_COUNT(variables); i++)
        may_use_one = may_use_one || getenv(variables[i]);
    return !may_use_one;
}

static CURLcode set_text_options(CURL *easy, const struct sy_connection *connection,
                                 bool goes_direct)
{
    const struct {
        CURLoption option;
        const char *value;
    } texts[] = {
        {CURLOPT_PROTOCOLS_STR, "http,https"},
        {CURLOPT_CAINFO, connection->cacert},
        {CURLOPT_SSLCERT, connection->cert},
        {CURLOPT_SSLKEY, connection->key},
        /* Without a password, OpenSSL would ask for one on the terminal. */
        {CURLOPT_KEYPASSWD, connection->key_password ? connection->key_password : ""},
        {CURLOPT_PINNEDPUBLICKEY, connection->pinned_pubkey},
        {CURLOPT_PROXY, connection->proxy},
        {CURLOPT_NOPROXY, goes_direct ? "*" : connection->noproxy},
        {CURLOPT_UNIX_SOCKET_PATH, connection->unix_socket},
    };
    CURLcode code = CURLE_OK;
    for (size_t i = 0; i < SY_COUNT(texts) && code == CURLE_OK; i++)
        if (texts[i].value)
            code = curl_easy_setopt(easy, texts[i].option, texts[i].value);
    return code;
}

/* The first of each choice is libcurl's default. */
static CURLcode set_choices(CURL *easy, const struct sy_connection *connection)
{
    const struct {
        CURLoption option;
        unsigned choice;
        long values[2];
    } choices[] = {
        {CURLOPT_HTTP_VERSION,
         connection->http_version,
         {CURL_HTTP_VERSION_1_1, CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE}},
        {CURLOPT_SSLVERSION,
         connection->tls_min,
         {CURL_SSLVERSION_TLSv1_2, CURL_SSLVERSION_TLSv1_3}},
        {CURLOPT_IPRESOLVE, connection->ip_version, {CURL_IPRESOLVE_V4, CURL_IPRESOLVE_V6}},
    };
    CURLcode code = CURLE_OK;
    for (size_t i = 0; i < SY_COUNT(choices) && code == CURLE_OK; i++)
        if (choices[i].choice > 0)
            code =
                curl_easy_setopt(easy, choices[i].option, choices[i].values[choices[i].choice - 1]);
    return code;
}

CURLcode sy_handle_open(struct sy_handle *handle, const struct sy_connection *connection,
                        CURLSH *caches)
{
    CURL *easy = handle->easy = curl_easy_init();
    if (!easy)
        return CURLE_OUT_OF_MEMORY;
    handle->is_direct = is_direct(connection);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, handle->error);
    curl_easy_setopt(easy, CURLOPT_SHARE, caches);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    /* Otherwise giving up on a transfer waits for its resolver. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* With a folder of certificates as well, libcurl reads the bundle again for every connection,
     * and would trust more than the caller's own CA. */
    char *bundle = NULL;
    curl_easy_getinfo(easy, CURLINFO_CAINFO, &bundle);
    if (bundle || connection->cacert)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    if (connection->resolve && !(handle->resolve_list = sy_resolve_list(connection->resolve)))
        return CURLE_OUT_OF_MEMORY;
    curl_easy_setopt(easy, CURLOPT_RESOLVE, handle->resolve_list);
    const CURLcode code = set_choices(easy, connection);
    return code == CURLE_OK ? set_text_options(easy, connection, handle->is_direct) : code;
}

static bool sends_body(const steady_outgoing *outgoing)
{
    return outgoing->has_body || sy_method_takes_key(outgoing->method);
}

static bool has_large_body(const steady_outgoing *outgoing)
{
    return outgoing->has_body &&
           (outgoing->body_length < 0 || outgoing->body_length > SMALL_BODY_BYTES);
}

struct list_writer {
    struct curl_slist *node;
    char *text;
};

static void write_header(struct list_writer *writer, const char *name, const char *separator,
                         const char *value)
{
    *writer->node = (struct curl_slist){.data = writer->text, .next = writer->node + 1};
    writer->node++;
    writer->text = stpcpy(stpcpy(stpcpy(writer->text, name), separator), value) + 1;
}

/* Built in one reused block, where curl_slist_append would allocate twice for each header. In the
 * list "Name;" sends an empty header, and "Name:" stops libcurl from adding its own. */
static CURLcode set_headers(struct sy_handle *handle, const steady_outgoing *outgoing)
{
    struct sy_buffer *block = &handle->header_list;
    static const char most_extra_text[] = "Accept:.Content-Type:.Expect:";
    const char *name = NULL;
    const char *value = NULL;
    const size_t count = outgoing->headers.count + 3;
    sy_buffer_truncate(block, 0);
    if (!sy_buffer_reserve(block, count * (sizeof(struct curl_slist) + 1) + sizeof most_extra_text +
                                      outgoing->headers.packed.length))
        return CURLE_OUT_OF_MEMORY;
    struct curl_slist *list = (void *)block->bytes;
    struct list_writer writer = {list, (char *)(list + count)};
    for (size_t at = 0; steady_headers_next(&outgoing->headers, &at, &name, &value);)
        write_header(&writer, name, *value ? ": " : ";", value);
    if (outgoing->omits_accept && !steady_headers_get(&outgoing->headers, "Accept"))
        write_header(&writer, "Accept", ":", "");
    if (sends_body(outgoing) && !steady_headers_get(&outgoing->headers, "Content-Type"))
        write_header(&writer, "Content-Type", ":", "");
    if (has_large_body(outgoing) && !handle->asks_to_continue)
        write_header(&writer, "Expect", ":", "");
    if (writer.node != list)
        writer.node[-1].next = NULL;
    return curl_easy_setopt(handle->easy, CURLOPT_HTTPHEADER, writer.node == list ? NULL : list);
}

static CURLcode set_method(CURL *easy, const steady_outgoing *outgoing)
{
    enum sy_method implied = SY_GET;
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    if (outgoing->method == SY_HEAD) {
        implied = SY_HEAD;
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (sends_body(outgoing)) {
        implied = SY_POST;
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
                         (curl_off_t)(outgoing->has_body ? outgoing->body_length : 0));
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, outgoing->has_body ? outgoing->body : "");
    }
    return curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST,
                            outgoing->method == implied ? NULL : outgoing->method_name);
}

/* libcurl 7 leaves the query out if it cannot allocate its copy. A proxy for plain HTTP needs the
 * whole URL as the target, so there it is left to libcurl. */
static CURLcode set_url(const struct sy_handle *handle, const struct sy_url *url)
{
    const bool pins_target = (handle->is_direct || url->is_https) && strchr(url->target, '?');
    curl_easy_setopt(handle->easy, CURLOPT_CURLU, url->parsed);
    return curl_easy_setopt(handle->easy, CURLOPT_REQUEST_TARGET, pins_target ? url->target : NULL);
}

static CURLcode set_credentials(struct sy_handle *handle, const steady_outgoing *outgoing)
{
    if (!handle->has_credentials && !outgoing->basic_credentials)
        return CURLE_OK;
    handle->has_credentials = outgoing->basic_credentials != NULL;
    const CURLcode code = curl_easy_setopt(handle->easy, CURLOPT_AWS_SIGV4, outgoing->aws_sigv4);
    curl_easy_setopt(handle->easy, CURLOPT_HTTPAUTH,
                     outgoing->aws_sigv4 ? CURLAUTH_AWS_SIGV4 : CURLAUTH_BASIC);
    return code == CURLE_OK
               ? curl_easy_setopt(handle->easy, CURLOPT_USERPWD, outgoing->basic_credentials)
               : code;
}

void sy_handle_use_dns_cache(const struct sy_handle *handle, bool uses_it)
{
    curl_easy_setopt(handle->easy, CURLOPT_DNS_CACHE_TIMEOUT, uses_it ? (long)DNS_CACHE_S : 0L);
}

static void suit_origin(struct sy_handle *handle, const struct sy_exchange *exchange,
                        const struct sy_origin *origin, int64_t now_us)
{
    CURL *easy = handle->easy;
    /* From 8.16 on, the cache also holds failures. */
    sy_handle_use_dns_cache(handle, !origin->needs_lookup);
    handle->is_held_to_http1 = origin->requires_http1;
    if (handle->is_held_to_http1)
        curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* Without asking, an early refusal is usually lost to the reset that follows it. */
    handle->asks_to_continue = has_large_body(&exchange->outgoing) && !origin->refuses_expect;
    if (!handle->asks_to_continue)
        return;
    const int64_t wait_us = sy_min(sy_from_ms(CONTINUE_WAIT_MS) + 2 * origin->connect_us,
                                   sy_max(exchange->send_by_us - now_us, 0) / 4);
    curl_easy_setopt(easy, CURLOPT_EXPECT_100_TIMEOUT_MS, (long)(wait_us / SY_MILLISECOND + 1));
}

CURLcode sy_handle_load(struct sy_handle *handle, const struct sy_exchange *exchange,
                        const struct sy_origin *origin, int64_t expected_bytes, int64_t now_us)
{
    CURL *easy = handle->easy;
    const steady_outgoing *outgoing = &exchange->outgoing;
    suit_origin(handle, exchange, origin, now_us);
    CURLcode code = set_headers(handle, outgoing);
    if (code == CURLE_OK)
        code = set_url(handle, outgoing->url);
    if (code != CURLE_OK)
        return code;
    /* libcurl shares this out among a host's addresses. */
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
                     (long)sy_min(exchange->connect_timeout_us / SY_MILLISECOND + 1, INT_MAX));
    /* A small buffer is cheaper to allocate and to hold, and a large one saves system calls. */
    const int64_t fitting_bytes =
        sy_min(sy_max(2 * expected_bytes, LEAST_BUFFER_BYTES), MOST_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE,
                     exchange->is_bulk ? BULK_BUFFER_BYTES : (long)fitting_bytes);
    if (exchange->is_bulk)
        curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)BULK_BUFFER_BYTES);
    code = set_credentials(handle, outgoing);
    return code == CURLE_OK ? set_method(easy, outgoing) : code;
}

void sy_handle_close(struct sy_handle *handle)
{
    curl_easy_cleanup(handle->easy);
    curl_slist_free_all(handle->resolve_list);
    sy_buffer_free(&handle->header_list);
    *handle = (struct sy_handle){0};
}
