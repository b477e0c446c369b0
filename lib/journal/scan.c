/* These only mark spans. A parser would refuse some bodies that servers take, and change others. */
#include "scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <steady/headers.h>
#include <string.h>

static const char json_space[] = " \t\r\n";

static const char *find(const char *from, const char *end, const char *part, size_t length)
{
    const char *found = memmem(from, (size_t)(end - from), part, length);
    return found ? found : end;
}

static const char *find_text(const char *from, const char *end, const char *part)
{
    return find(from, end, part, strlen(part));
}

/* Keeps the name, with %XX undone as in card%5Bcvc%5D, and judges it. */
static bool is_secret(struct sy_scan *scan, const char *from, const char *end)
{
    size_t length = 0;
    for (; from < end && length + 1 < sizeof scan->name; from++) {
        char letter = *from;
        if (letter == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            letter = (char)strtol((const char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        }
        scan->name[length++] = letter;
    }
    scan->name[length] = '\0';
    return steady_name_is_secret(scan->name);
}

static bool holds_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
}

bool sy_scan_is_credential(const struct sy_scan *scan, bool is_in_query)
{
    /* Names are compared as their letters between ^ and $. */
    static const char *const anywhere[] = {"accesskey",      "accesstoken",  "apikey",
                                           "apitoken",       "appkey",       "assertion",
                                           "authkey",        "authtoken",    "bearer",
                                           "clientkey",      "cookie",       "credential",
                                           "csrf",           "cvc",          "cvv",
                                           "hmac",           "^idtoken",     "jwt",
                                           "^otp",           "otp$",         "^pass$",
                                           "passcode",       "passphrase",   "passw",
                                           "^pin",           "pin$",         "privatekey",
                                           "privatetoken",   "pwd",          "refreshtoken",
                                           "secret",         "securitykey",  "securitytoken",
                                           "sessionkey",     "sessiontoken", "^sig$",
                                           "^sign$",         "signature$",   "subscriptionkey",
                                           "transactionkey", "xsrf",         NULL};
    static const char *const in_a_query[] = {"^auth$",    "^authorization$", "^key$",
                                             "^session$", "^token$",         NULL};
    char letters[SY_SCAN_NAME_BYTES + 2] = "^";
    char *end = letters + 1;
    for (const char *at = scan->name; *at; at++)
        if ((*at | ' ') >= 'a' && (*at | ' ') <= 'z')
            *end++ = (char)(*at | ' ');
    *end = '$';
    return scan->credential_depth > 0 || holds_any(letters, anywhere) ||
           (is_in_query && holds_any(letters, in_a_query));
}

bool sy_scan_pairs(struct sy_scan *scan)
{
    while (scan->at < scan->end) {
        scan->start = scan->at;
        scan->value_end = find_text(scan->start, scan->end, "&");
        scan->at = scan->value_end + (scan->value_end < scan->end);
        const char *equals = find_text(scan->start, scan->value_end, "=");
        scan->value = equals + (equals < scan->value_end);
        if (scan->value < scan->value_end && is_secret(scan, scan->start, equals))
            return true;
    }
    return false;
}

static const char *closing_quote(const char *at, const char *end)
{
    while (at < end && *at != '"')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

static bool found(struct sy_scan *scan, const char *value, const char *value_end, const char *next)
{
    scan->start = scan->value = value;
    scan->value_end = value_end;
    scan->at = next;
    return true;
}

/* A member with a secret name gives its text or number. If it is an object or array, it gives all
 * the text within, but not the numbers, which are more likely amounts. */
static bool scan_json(struct sy_scan *scan)
{
    bool is_named_secret = false;
    while (scan->at < scan->end) {
        const char *at = scan->at++;
        if (*at == '"') {
            const char *close = closing_quote(at + 1, scan->end);
            scan->at = close + (close < scan->end);
            if (scan->at[strspn(scan->at, json_space)] == ':')
                is_named_secret = is_secret(scan, at + 1, close);
            else if (close > at + 1 && (is_named_secret || scan->secret_depth > 0))
                return found(scan, at + 1, close, close + (close < scan->end));
        } else if (*at == '{' || *at == '[') {
            scan->secret_depth += is_named_secret || scan->secret_depth > 0;
            scan->credential_depth += scan->credential_depth > 0 ||
                                      (is_named_secret && sy_scan_is_credential(scan, false));
            is_named_secret = false;
        } else if (*at == '}' || *at == ']') {
            scan->credential_depth -= scan->credential_depth > 0;
            scan->secret_depth -= scan->secret_depth > 0;
            is_named_secret = false;
        } else if (*at == ',') {
            is_named_secret = false;
        } else if (is_named_secret && isdigit((unsigned char)*at)) {
            const char *next = at + strspn(at, "0123456789");
            return found(scan, at, next, next);
        }
    }
    return false;
}

/* A multipart body starts with its boundary. */
static bool scan_parts(struct sy_scan *scan)
{
    static const char label[] = " name=\"";
    if (!scan->boundary) {
        scan->boundary = scan->at;
        scan->boundary_length = strcspn(scan->at, "\r\n");
    }
    while (scan->at < scan->end) {
        const char *head = scan->at;
        const char *head_end = find_text(head, scan->end, "\r\n\r\n");
        if (head_end == scan->end)
            return false;
        const char *value = head_end + strlen("\r\n\r\n");
        scan->at = find(value, scan->end, scan->boundary, scan->boundary_length);
        const char *name = find_text(head, head_end, label);
        if (name == head_end || scan->at - value <= 2)
            continue;
        name += strlen(label);
        if (is_secret(scan, name, closing_quote(name, head_end)))
            return found(scan, value, scan->at - strlen("\r\n"), scan->at);
    }
    return false;
}

sy_scan_fn *sy_scan_for_body(const char *content_type, const char *body)
{
    const char first = body[strspn(body, json_space)];
    if (first == '{' || first == '[' || (content_type && strcasestr(content_type, "json")))
        return scan_json;
    if (!content_type || strcasestr(content_type, "x-www-form-urlencoded"))
        return sy_scan_pairs;
    return strcasestr(content_type, "multipart/") && first == '-' ? scan_parts : NULL;
}
