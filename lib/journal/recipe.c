/* Taking a request apart. What goes into the fingerprint is part of the stored format. */
#include "recipe.h"

#include "fail.h"
#include "scan.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>
#include <zlib.h>

UUID_DEFINE(fingerprint_space, 0x5b, 0x0e, 0x6f, 0x1c, 0x93, 0x27, 0x4d, 0x8a, 0xb6, 0x41, 0x0c,
            0xe2, 0x7a, 0x58, 0xd3, 0x9f);

/* Headers that differ each time that the same request is built. */
static const char *const incidental_headers[] = {
    "baggage",    "content-length", "date",       "traceparent",
    "tracestate", "user-agent",     "x-amz-date", "x-request-id",
};

struct maker {
    sqlite3_str *stored;
    sqlite3_str *identity;
    struct sy_secrets *secrets;
    bool has_failed;
};

struct header {
    const char *name;
    const char *value;
    size_t place;
};

static void append(sqlite3_str *text, const char *from, const char *end)
{
    sqlite3_str_append(text, from, (int)(end - from));
}

static void append_ended(sqlite3_str *text, const char *value)
{
    append(text, value, value + strlen(value) + 1);
}

static void put_part(sqlite3_str *text, enum sy_part_kind kind, const char *name, const char *value)
{
    sqlite3_str_appendchar(text, 1, (char)kind);
    append_ended(text, name);
    append_ended(text, value);
}

static void withhold(struct maker *maker, const char *place, const char *name)
{
    put_part(maker->stored, SY_PART_WITHHELD, place, name);
}

/* Replies often echo fields like order_key or checkout_session, and the caller needs them intact.
 */
static bool is_surely_secret(const char *name)
{
    static const char *const signs[] = {"access", "api",     "auth",   "credential",
                                        "pass",   "private", "secret", "token"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (strcasestr(name, signs[i]))
            return true;
    return false;
}

/* Identifies a body by all but its credentials, and returns whether it may hold a secret. */
static bool identify_body(struct maker *maker, sy_scan_fn *next, const char *text, size_t length)
{
    struct sy_scan scan = {.at = text, .end = text + length};
    const char *kept = text;
    while (next && next(&scan)) {
        append(maker->identity, kept, sy_scan_is_credential(&scan, false) ? scan.start : scan.at);
        kept = scan.at;
        if (is_surely_secret(scan.name))
            sy_secrets_add(maker->secrets, scan.value, (size_t)(scan.value_end - scan.value));
    }
    append(maker->identity, kept, scan.end);
    return kept != text;
}

/* Takes out the fragment, the login and the secret parameters. Returns whether it had a login. */
static bool strip_url(struct maker *maker, char *url)
{
    url[strcspn(url, "#")] = '\0';
    char *host = url + strcspn(url, "/") + strlen("//");
    const char *at_sign = memrchr(host, '@', strcspn(host, "/?"));
    if (at_sign) {
        const char *colon = memchr(host, ':', (size_t)(at_sign - host));
        const char *secret = colon && colon + 1 < at_sign ? colon + 1 : host;
        sy_secrets_add(maker->secrets, secret, strcspn(secret, ":@"));
        memmove(host, at_sign + 1, strlen(at_sign + 1) + 1);
    }
    char *query = strchr(host, '?');
    char *end = host + strlen(host);
    struct sy_scan scan = {.at = query ? query + 1 : end, .end = end};
    char *kept_end = query ? query + 1 : end;
    const char *kept = scan.at;
    for (; sy_scan_pairs(&scan); kept = scan.at) {
        sy_secrets_add(maker->secrets, scan.value, (size_t)(scan.value_end - scan.value));
        withhold(maker, "query parameter", scan.name);
        if (!sy_scan_is_credential(&scan, true)) {
            append_ended(maker->identity, scan.name);
            append(maker->identity, scan.value, scan.value_end);
            append_ended(maker->identity, "");
        }
        memmove(kept_end, kept, (size_t)(scan.start - kept));
        kept_end += scan.start - kept;
    }
    memmove(kept_end, kept, (size_t)(end - kept));
    kept_end += end - kept;
    while (query && kept_end > query && (kept_end - 1 == query || kept_end[-1] == '&'))
        kept_end--;
    *kept_end = '\0';
    return at_sign != NULL;
}

static void put_line(struct maker *maker, const char *method, char *url)
{
    if (strip_url(maker, url))
        withhold(maker, "header", "Authorization");
    put_part(maker->stored, SY_PART_LINE, method, url);
    put_part(maker->identity, SY_PART_LINE, method, url);
}

static int compare_headers(const void *left, const void *right)
{
    const struct header *a = left;
    const struct header *b = right;
    const int order = sqlite3_stricmp(a->name, b->name);
    return order != 0 ? order : (a->place > b->place) - (a->place < b->place);
}

static bool is_incidental(const char *name)
{
    for (size_t i = 0; i < sizeof incidental_headers / sizeof *incidental_headers; i++)
        if (sqlite3_stricmp(name, incidental_headers[i]) == 0)
            return true;
    return false;
}

static bool is_significant(const char *name)
{
    return !is_incidental(name) && !steady_name_is_secret(name);
}

static uLong add_to_sum(uLong sum, const char *text)
{
    return crc32_z(sum, (const Bytef *)text, strlen(text) + 1);
}

int64_t sy_key_scope(const steady_options *client, const steady_options *request)
{
    static const char *const names[] = {"key-header", "key-field", "key-quoted"};
    uLong sum = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const bool is_overridden =
            steady_options_is_set(request, names[i]) ||
            (steady_options_is_set(request, "profile") && !steady_options_is_set(client, names[i]));
        char text[256];
        steady_options_get(is_overridden ? request : client, names[i], text, sizeof text);
        sum = add_to_sum(sum, text);
    }
    /* Added up, so that their order does not count. */
    int64_t scope = (int64_t)sum;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_options_headers(client), &at, &name, &value);)
        scope += is_significant(name) ? (int64_t)add_to_sum(0, value) : 0;
    return scope;
}

static void put_shared(struct maker *maker, const steady_options *client)
{
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_options_headers(client), &at, &name, &value);)
        if (is_significant(name))
            put_part(maker->stored, SY_PART_SHARED, name, "");
}

/* Neither the order of headers nor the case of their names makes another request. */
static void identify_headers(sqlite3_str *identity, struct header *headers, size_t count)
{
    qsort(headers, count, sizeof *headers, compare_headers);
    for (size_t i = 0; i < count; i++) {
        sqlite3_str_appendchar(identity, 1, SY_PART_HEADER);
        for (const char *at = headers[i].name; *at; at++)
            sqlite3_str_appendchar(identity, 1, (char)(*at >= 'A' && *at <= 'Z' ? *at + 32 : *at));
        sqlite3_str_appendchar(identity, 1, '\0');
        append_ended(identity, headers[i].value);
    }
}

static void put_headers(struct maker *maker, const steady_request *request)
{
    const steady_headers *list = steady_request_headers(request);
    const char *name = NULL;
    const char *value = NULL;
    size_t count = 0;
    for (size_t at = 0; steady_headers_next(list, &at, &name, &value);)
        count++;
    struct header *counted = malloc((count + 1) * sizeof *counted);
    maker->has_failed |= !counted;
    count = 0;
    for (size_t at = 0; counted && steady_headers_next(list, &at, &name, &value);) {
        if (steady_name_is_secret(name)) {
            withhold(maker, "header", name);
            sy_secrets_add_header(maker->secrets, value);
            continue;
        }
        put_part(maker->stored, SY_PART_HEADER, name, value);
        if (!is_incidental(name))
            counted[count++] = (struct header){name, value, at};
    }
    if (counted)
        identify_headers(maker->identity, counted, count);
    free(counted);
    list = steady_request_omitted_headers(request);
    for (size_t at = 0; steady_headers_next(list, &at, &name, &value);)
        put_part(maker->stored, SY_PART_OMITTED, name, "");
}

static void put_option(struct maker *maker, const steady_options *options, size_t index)
{
    const char *name = steady_option_describe(index, STEADY_OPTION_NAME);
    /* The stored URL already has the base in it. */
    if (!steady_options_is_set(options, name) || strcmp(name, "base-url") == 0)
        return;
    if (strcmp(name, "user") == 0 || strcmp(name, "bearer") == 0) {
        withhold(maker, "header", "Authorization");
    } else if (steady_option_is_secret(index)) {
        withhold(maker, "option", name);
    } else {
        char *value = sy_option_text(options, name);
        maker->has_failed |= !value;
        put_part(maker->stored, SY_PART_OPTION, name, value ? value : "");
        free(value);
    }
}

/* A body with a credential is not stored at all: it could not be put together byte for byte. */
static void put_body(struct maker *maker, const steady_request *request)
{
    size_t length = 0;
    const char *body = steady_request_body(request, &length);
    const char *type = steady_headers_get(steady_request_headers(request), "Content-Type");
    sqlite3_str_appendchar(maker->identity, 1, SY_PART_BODY);
    if (identify_body(maker, sy_scan_for_body(type, body), body, length)) {
        withhold(maker, "body", "");
        return;
    }
    sqlite3_str_appendchar(maker->stored, 1, SY_PART_BODY);
    append(maker->stored, body, body + length);
}

static void put_request(struct maker *maker, const steady_request *request, char *url)
{
    put_line(maker, steady_request_method(request), url);
    put_headers(maker, request);
    const char *key = steady_request_idempotency_key(request);
    if (key) {
        put_part(maker->stored, SY_PART_KEY, "", key);
        put_part(maker->identity, SY_PART_KEY, "", key);
    }
    const steady_options *options = steady_request_options(request);
    for (size_t i = 0; options && i < steady_option_count(); i++)
        put_option(maker, options, i);
    sy_secrets_add_options(maker->secrets, options);
    put_body(maker, request);
}

static bool check_body(const steady_request *request, steady_error **error)
{
    size_t length = 0;
    if (!steady_request_body(request, &length))
        return sy_journal_fail(error, STEADY_FAULT_INVALID,
                               "a journalled call cannot have a streamed body: it could not be "
                               "sent again after a restart");
    return length <= SY_BODY_MAX_BYTES ||
           sy_journal_fail(error, STEADY_FAULT_INVALID,
                           "the body has %zu bytes, and a journal takes at most %d MiB", length,
                           SY_BODY_MAX_MB);
}

char *sy_recipe_check(steady_client *client, const steady_request *request, steady_error **error)
{
    char *url = steady_client_check(client, request, error);
    if (url && check_body(request, error))
        return url;
    free(url);
    return NULL;
}

bool sy_recipe_make(struct sy_recipe *recipe, steady_client *client, const steady_request *request,
                    steady_error **error)
{
    char *url = sy_recipe_check(client, request, error);
    if (!url)
        return false;
    struct maker maker = {sqlite3_str_new(NULL), sqlite3_str_new(NULL), &recipe->secrets, false};
    put_shared(&maker, steady_client_options(client));
    put_request(&maker, request, url);
    free(url);

    const bool is_whole = !maker.has_failed && !recipe->secrets.has_failed &&
                          sqlite3_str_errcode(maker.stored) == SQLITE_OK &&
                          sqlite3_str_errcode(maker.identity) == SQLITE_OK;
    if (is_whole)
        uuid_generate_sha1(recipe->fingerprint, fingerprint_space,
                           sqlite3_str_value(maker.identity),
                           (size_t)sqlite3_str_length(maker.identity));
    sqlite3_free(sqlite3_str_finish(maker.identity));
    recipe->length = (size_t)sqlite3_str_length(maker.stored);
    recipe->bytes = sqlite3_str_finish(maker.stored);
    return is_whole || sy_journal_no_memory(error);
}

void sy_recipe_clear(struct sy_recipe *recipe)
{
    sqlite3_free(recipe->bytes);
    sy_secrets_clear(&recipe->secrets);
    *recipe = (struct sy_recipe){0};
}
