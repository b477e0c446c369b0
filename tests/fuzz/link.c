/* The input is both a Link header and a link's title. Targets are resolved, and never fetched. */
#include "content/link.h"

#include "base/text.h"
#include "fuzz/fuzz.h"
#include "transport/url.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

/* For the caller to free(). */
static char *next_of(const char *field)
{
    steady_headers headers = {0};
    sy_headers_add(&headers, "Link", field);
    size_t length = 0;
    const char *target = sy_web_link_find(&headers, "next", &length);
    require(!target || (target[-1] == '<' && target[length] == '>'));
    require(!sy_web_link_may_be_lost(&headers, "next") || strcasestr(field, "next"));
    char *copy = target ? strndup(target, length) : NULL;
    sy_headers_free(&headers);
    return copy;
}

/* Credentials go by our idea of the origin, so it must be where libcurl would connect. */
static void check_origin(const struct sy_url *url)
{
    char *scheme = NULL;
    char *host = NULL;
    char *port = NULL;
    require(curl_url_get(url->parsed, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK);
    require(curl_url_get(url->parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK);
    require(curl_url_get(url->parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK);
    char *origin = fuzz_format("%s://%s:%s", scheme, host, port);
    const bool is_escaped = strchr(url->origin, '%');
    require(is_escaped || sy_same_name(origin, url->origin));
    require(*url->target == '/' && sy_is_header_value(url->text) && !strchr(url->target, ' '));
    free(origin);
    curl_free(port);
    curl_free(host);
    curl_free(scheme);
}

static void check_target(const char *target)
{
    struct sy_url *base = sy_url_parse("https://api.example/v1/orders?page=1", NULL, NULL);
    steady_error *error = NULL;
    struct sy_url *url = sy_url_parse(target, base, &error);
    if (url)
        check_origin(url);
    else
        require(steady_error_fault(error) == STEADY_FAULT_INVALID);
    steady_error_free(error);
    sy_url_release(url);
    sy_url_release(base);
}

void fuzz_link(struct input input)
{
    char *target = next_of(input.text);
    if (target) {
        require(strcasestr(input.text, "rel") && strcasestr(input.text, "next"));
        check_target(target);
    }
    free(target);

    char *title = fuzz_quote(input.text);
    char *field = fuzz_format("<a>; title=%s; rel=prev, <b>; title=%s; rel=next", title, title);
    target = next_of(field);
    require(target && strcmp(target, "b") == 0);
    free(target);
    free(field);
    free(title);
}
