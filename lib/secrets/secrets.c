/* Gathering the values of a request's secrets, in each form in which a server may echo them. */
#include "base/text.h"
#include "content/json_scan.h"
#include "options/settings.h"
#include "secrets/names.h"

#include <steady/steady.h>
#include <string.h>

static const struct sy_secret_scan in_url = {.format = SY_SCAN_QUERY};

/* Adds a value as it was written, and as the server reads it if that differs. */
static void add_encoded(struct sy_secrets *secrets, const char *value, const char *end,
                        const struct sy_secret_scan *scan)
{
    const size_t length = (size_t)(end - value);
    struct sy_buffer plain = {0};
    sy_secrets_add_value(secrets, value, length);
    sy_buffer_reserve(&plain, length);
    for (const char *at = value; at < end && !plain.failed;)
        plain.length += sy_secret_decode(scan, &at, end, plain.bytes + plain.length);
    secrets->values.failed |= plain.failed;
    if (!plain.failed && (plain.length != length || memcmp(plain.bytes, value, length) != 0))
        sy_secrets_add_value(secrets, plain.bytes, plain.length);
    sy_buffer_free(&plain);
}

/* A server may echo only the heart of "Bearer x" or "name=x; other=y". */
static void add_with_pieces(struct sy_secrets *secrets, const char *value)
{
    const bool has_scheme = sy_has_prefix(value, "Bearer ") || sy_has_prefix(value, "Basic ");
    const char *whole = has_scheme && !secrets->is_for_log ? strchr(value, ' ') + 1 : value;
    sy_secrets_add_value(secrets, whole, strlen(whole));
    for (const char *at = value; *at;) {
        const size_t length = strcspn(at, " :;,&=\"");
        const char *end = at + length;
        const bool is_scheme = at == value && *end == ' ';
        const bool is_name = *end == '=' && !strchr("=;,& ", end[1]);
        if (!is_scheme && !is_name && (at != whole || *end))
            sy_secrets_add_value(secrets, at, length);
        at = *end ? end + 1 : end;
    }
}

void sy_secrets_add_header(struct sy_secrets *secrets, const char *name, const char *value)
{
    if (steady_name_is_secret(name))
        add_with_pieces(secrets, value);
}

/* A user's name is the credential if the password only fills its place, as in "sk_live_1:" and
 * "key:X". Otherwise it is an account's id, which replies rightly hold. */
void sy_secrets_add_login(struct sy_secrets *secrets, const char *login, size_t length)
{
    const char *end = login + length;
    const char *colon = sy_find_text(login, end, ":", 1);
    if (secrets->is_for_log || end - colon <= (ptrdiff_t)strlen(":X"))
        add_encoded(secrets, login, colon, &in_url);
    if (colon < end)
        add_encoded(secrets, colon + 1, end, &in_url);
}

static void add_found(struct sy_secrets *secrets, struct sy_secret_scan *scan)
{
    while (sy_secret_next(scan))
        for (const struct sy_secret_scan *each = scan; each;
             each = each->inner ? &each->inner->scan : NULL)
            add_encoded(secrets, each->value, each->value_end, each);
    secrets->values.failed |= scan->failed;
}

void sy_secrets_add_url(struct sy_secrets *secrets, const char *url)
{
    const char *end = url + strcspn(url, "#");
    const char *slashes = url + strcspn(url, "/");
    const char *authority = sy_has_prefix(slashes, "//") ? slashes + 2 : url;
    const size_t login_length = sy_login_length(authority, end);
    if (login_length > 0)
        sy_secrets_add_login(secrets, authority, login_length - strlen("@"));
    const char *query = sy_find_text(url, end, "?", 1);
    if (query == end)
        return;
    struct sy_secret_scan scan;
    sy_secret_scan_query(&scan, secrets, query + 1, (size_t)(end - query - 1));
    add_found(secrets, &scan);
    for (const char *at = query, *next = NULL; secrets->is_for_log && at < end; at = next) {
        next = sy_find_text(++at, end, "&", 1);
        const char *equals = sy_find_text(at, next, "=", 1);
        if (!sy_parameter_is_paging(at, next))
            add_encoded(secrets, equals < next ? equals + 1 : at, next, &in_url);
    }
}

void sy_secrets_add_body(struct sy_secrets *secrets, const char *content_type, const char *body,
                         size_t length)
{
    struct sy_secret_scan scan;
    sy_secret_scan_body(&scan, secrets, content_type, body, length);
    add_found(secrets, &scan);
}

/* Replaces the text with the option's value, if that is set. */
static bool read_option(struct sy_buffer *text, const steady_options *options, const char *name)
{
    if (!steady_options_is_set(options, name) ||
        !sy_buffer_reserve(text, steady_options_get(options, name, NULL, 0)))
        return false;
    text->length = steady_options_get(options, name, text->bytes, text->capacity);
    return true;
}

void sy_secrets_add_options(struct sy_secrets *secrets, const steady_options *options)
{
    if (!options)
        return;
    read_option(&secrets->secret_fields, options, "secret-fields");
    read_option(&secrets->public_fields, options, "public-fields");
    struct sy_buffer text = {0};
    for (size_t i = 0; i < steady_option_count(); i++) {
        if (!steady_option_is_secret(i) ||
            !read_option(&text, options, steady_option_describe(i, STEADY_OPTION_NAME)))
            continue;
        const char *takes = steady_option_describe(i, STEADY_OPTION_VALUE);
        if (strstr(takes, "URL") || strstr(text.bytes, "://"))
            sy_secrets_add_url(secrets, text.bytes);
        else if (strchr(takes, ':'))
            sy_secrets_add_login(secrets, text.bytes, text.length);
        else
            sy_secrets_add_value(secrets, text.bytes, text.length);
    }
    secrets->values.failed |= text.failed;
    sy_buffer_free(&text);
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_options_headers(options), &at, &name, &value);)
        sy_secrets_add_header(secrets, name, value);
}

const char *steady_options_credential(const steady_options *options)
{
    struct sy_settings settings;
    sy_settings_resolve(&settings, options, NULL);
    if (!options || settings.anonymous)
        return NULL;
    for (size_t i = 0; i < steady_option_count(); i++) {
        const char *name = steady_option_describe(i, STEADY_OPTION_NAME);
        const bool stays_here = strcmp(name, "proxy") == 0 || strcmp(name, "key-password") == 0;
        if (steady_option_is_secret(i) && !stays_here && steady_options_is_set(options, name))
            return name;
    }
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_options_headers(options), &at, &name, &value);)
        if (steady_name_is_secret(name))
            return name;
    return settings.fetch_token ? "token source" : NULL;
}

bool sy_secrets_failed(const struct sy_secrets *secrets)
{
    return secrets->values.failed || secrets->secret_fields.failed || secrets->public_fields.failed;
}

void sy_secrets_free(struct sy_secrets *secrets)
{
    sy_buffer_free(&secrets->values);
    sy_buffer_free(&secrets->secret_fields);
    sy_buffer_free(&secrets->public_fields);
}

char *steady_redact_body(const steady_request *request, const steady_options *defaults,
                         size_t *length)
{
    size_t size = 0;
    const char *kept = steady_request_body(request, &size);
    const char *type = steady_headers_get(steady_request_headers(request), "Content-Type");
    type = type ? type : steady_headers_get(steady_options_headers(defaults), "Content-Type");
    struct sy_secrets secrets = {0};
    sy_secrets_add_options(&secrets, defaults);
    sy_secrets_add_options(&secrets, steady_request_options(request));
    struct sy_buffer safe = {.failed = !kept || sy_secrets_failed(&secrets)};
    struct sy_secret_scan scan;
    sy_secret_scan_body(&scan, &secrets, type, kept, size);
    for (kept = size > 0 ? kept : scan.end; sy_secret_next(&scan); kept = scan.value_end) {
        sy_buffer_append(&safe, kept, (size_t)(scan.value - kept));
        sy_buffer_append_text(&safe, scan.is_number ? "\"" SY_REDACTED "\"" : SY_REDACTED);
    }
    sy_buffer_append(&safe, kept, (size_t)(scan.end - kept));
    safe.failed |= scan.failed;
    sy_secrets_free(&secrets);
    if (length)
        *length = safe.failed ? 0 : safe.length;
    return sy_buffer_take(&safe);
}
