#include "transport/url.h"

#include "base/error.h"
#include "base/text.h"
#include "secrets/secrets.h"

#include <curl/curl.h>
#include <idn2.h>
#include <stdlib.h>
#include <steady/headers.h>
#include <string.h>

static struct sy_url *refuse(const char *text, const char *reason, steady_error **error)
{
    char shown[200];
    const bool is_cut = steady_redact_url(text, shown, sizeof shown) >= sizeof shown;
    sy_fail(error, STEADY_FAULT_INVALID, "bad URL \"%s%s\": %s", shown, is_cut ? "..." : "",
            reason);
    return NULL;
}

bool sy_url_is_absolute(const char *url)
{
    return sy_has_prefix(url + strcspn(url, ":/?#"), "://");
}

static bool has_scheme(const char *reference)
{
    return reference[strcspn(reference, ":/?#")] == ':';
}

/* What libcurl would accept or explain poorly. It reads "http:/a" and "http:///a" as host a. */
static const char *objection(const char *text, bool has_base)
{
    if (strlen(text) > SY_MAX_URL_BYTES)
        return "it is longer than 256 KiB";
    if (!sy_is_header_value(text) || strchr(text, '\t') || (!has_base && strchr(text, ' ')))
        return "it holds a space or control character, which must be percent-encoded";
    if (has_base && !has_scheme(text) && !sy_has_prefix(text, "//"))
        return NULL;
    if (!(has_base && text[0] == '/') && !sy_has_prefix(text, "http://") &&
        !sy_has_prefix(text, "https://"))
        return "it must start with http:// or https://";
    const char *authority = strstr(text, "//") + 2;
    const size_t length = strcspn(authority, "/?#");
    if (memchr(authority, ' ', length))
        return "its host or login holds a space";
    return length == 0 ? "it names no host" : NULL;
}

/* Lays out the text and origin, from a URL as libcurl writes it: with a path, and no fragment. */
static struct sy_url *describe(const char *text)
{
    const bool is_https = sy_has_prefix(text, "https:");
    const char *scheme = is_https ? "https://" : "http://";
    const char *host = text + strlen(scheme);
    const char *target = host + strcspn(host, "/");
    host += sy_login_length(host, target);
    const size_t host_length = (size_t)(target - host);
    const size_t text_size = strlen(text) + 1;
    struct sy_url *url = malloc(sizeof *url + text_size + host_length + sizeof "https://:443");
    if (!url)
        return NULL;

    char *origin = stpcpy(url->text, text) + 1;
    char *end = stpcpy(origin, scheme);
    for (const char *at = host; at < target; at++)
        *end++ = sy_lower(*at);
    *end = '\0';
    if (target[-1] == ']' || !memchr(host, ':', host_length))
        stpcpy(end, is_https ? ":443" : ":80");
    atomic_init(&url->references, 1);
    url->is_https = is_https;
    url->origin = origin;
    url->target = url->text + (target - text);
    return url;
}

/* A fragment is never sent, and versions of libcurl disagree on it and on an empty query. */
static CURLUcode set_without_fragment(CURLU *parsed, const char *text, bool has_base)
{
    size_t length = strcspn(text, "#");
    const bool query_is_empty = length > 0 && strcspn(text, "?") == length - 1;
    length -= query_is_empty;
    if (length == 0)
        return query_is_empty ? curl_url_set(parsed, CURLUPART_QUERY, NULL, 0) : CURLUE_OK;
    char *cut = text[length] ? strndup(text, length) : NULL;
    if (text[length] && !cut)
        return CURLUE_OUT_OF_MEMORY;
    const unsigned flags = CURLU_URLENCODE | (has_base ? CURLU_ALLOW_SPACE : 0);
    const CURLUcode code = curl_url_set(parsed, CURLUPART_URL, cut ? cut : text, flags);
    free(cut);
    return code;
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

/* libcurl may be built without IDN, and otherwise reads the name in the program's locale. */
static CURLUcode make_host_ascii(CURLU *parsed)
{
    char *host = NULL;
    char *ascii = NULL;
    CURLUcode code = curl_url_get(parsed, CURLUPART_HOST, &host, 0);
    if (code == CURLUE_OK && !is_ascii(host)) {
        int status = idn2_to_ascii_8z(host, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
        if (status == IDN2_DISALLOWED)
            status = idn2_to_ascii_8z(host, &ascii, IDN2_TRANSITIONAL);
        if (status == IDN2_OK && *ascii)
            code = curl_url_set(parsed, CURLUPART_HOST, ascii, 0);
        else
            code = status == IDN2_MALLOC ? CURLUE_OUT_OF_MEMORY : CURLUE_BAD_HOSTNAME;
    }
    idn2_free(ascii);
    curl_free(host);
    return code;
}

static struct sy_url *parse(const char *text, const struct sy_url *base, steady_error **error)
{
    const char *reason = objection(text, base != NULL);
    if (reason)
        return refuse(text, reason, error);

    CURLU *parsed = base && !has_scheme(text) ? curl_url_dup(base->parsed) : curl_url();
    char *absolute = NULL;
    CURLUcode code = parsed ? set_without_fragment(parsed, text, base) : CURLUE_OUT_OF_MEMORY;
    if (code == CURLUE_OK && (!is_ascii(text) || strchr(text, '%')))
        code = make_host_ascii(parsed);
    if (code == CURLUE_OK)
        code = curl_url_get(parsed, CURLUPART_URL, &absolute, 0);
    struct sy_url *url = code == CURLUE_OK ? describe(absolute) : NULL;
    curl_free(absolute);
    if (url) {
        url->parsed = parsed;
        return url;
    }
    curl_url_cleanup(parsed);
    if (code != CURLUE_OK && code != CURLUE_OUT_OF_MEMORY)
        return refuse(text, curl_url_strerror(code), error);
    sy_fail_no_memory(error);
    return NULL;
}

static bool has_login(const struct sy_url *url)
{
    return memchr(url->text, '@', (size_t)(url->target - url->text)) != NULL;
}

struct sy_url *sy_url_parse(const char *text, const struct sy_url *base, steady_error **error)
{
    struct sy_url *url = parse(text, base, error);
    if (!url || !base || !has_login(base) || has_login(url) ||
        strcmp(url->origin, base->origin) != 0)
        return url;
    struct sy_buffer joined = {0};
    sy_buffer_append(&joined, base->text, (size_t)(base->target - base->text));
    sy_buffer_append_text(&joined, url->target);
    sy_url_release(url);
    url = joined.failed ? NULL : parse(joined.bytes, NULL, error);
    if (joined.failed)
        sy_fail_no_memory(error);
    sy_buffer_free(&joined);
    return url;
}

struct sy_url *sy_url_retain(struct sy_url *url)
{
    if (url)
        atomic_fetch_add_explicit(&url->references, 1, memory_order_relaxed);
    return url;
}

void sy_url_release(struct sy_url *url)
{
    if (url && atomic_fetch_sub_explicit(&url->references, 1, memory_order_acq_rel) == 1) {
        curl_url_cleanup(url->parsed);
        free(url);
    }
}

bool sy_url_escape(struct sy_buffer *buffer, const char *text, size_t length)
{
    enum {
        PIECE_BYTES = 1024 * 1024 /* libcurl refuses more than a few megabytes at once */
    };
    for (size_t done = 0; done < length && !buffer->failed; done += PIECE_BYTES) {
        const size_t piece = length - done < PIECE_BYTES ? length - done : PIECE_BYTES;
        char *escaped = curl_easy_escape(NULL, text + done, (int)piece);
        if (escaped)
            sy_buffer_append_text(buffer, escaped);
        else
            buffer->failed = true;
        curl_free(escaped);
    }
    return !buffer->failed;
}
