/* Finding secret fields. This only marks spans: a parser would refuse some bodies that servers
 * take, and change others. */
#include "secrets/scan.h"

#include "content/json_scan.h"
#include "secrets/names.h"

#include <string.h>

static const char *find(const char *from, const char *end, const char *part)
{
    return sy_find_text(from, end, part, strlen(part));
}

/* Judges a field of a form or multipart body, whose name may be written as card%5Bcvc%5D. */
static bool take_field(struct sy_secret_scan *scan, const char *name, const char *end)
{
    if (!sy_scan_has_value(scan))
        return false;
    size_t length = 0;
    while (name < end && length + 1 < sizeof scan->name)
        scan->name[length++] = sy_form_decode(&name, end);
    scan->name[length] = '\0';
    char parent[SY_SECRET_NAME_SIZE] = "";
    return sy_field_is_secret(scan->secrets, parent, scan->name, length) ||
           (scan->format == SY_SCAN_QUERY &&
            sy_parameter_is_credential(scan->secrets, scan->name, length)) ||
           sy_scan_look_inside(scan, parent);
}

static bool next_in_form(struct sy_secret_scan *scan)
{
    while (scan->at < scan->end) {
        scan->start = scan->at;
        scan->value_end = find(scan->start, scan->end, "&");
        scan->at = scan->value_end + (scan->value_end < scan->end);
        const char *equals = find(scan->start, scan->value_end, "=");
        scan->value = equals + (equals < scan->value_end);
        if (take_field(scan, scan->start, equals))
            return true;
    }
    return false;
}

static bool next_in_parts(struct sy_secret_scan *scan)
{
    for (const char *head_end; (head_end = find(scan->at, scan->end, "\r\n\r\n")) < scan->end;) {
        const char *name = find(scan->at, head_end, "name=");
        while (name < head_end && name[-1] != ' ' && name[-1] != ';')
            name = find(name + 1, head_end, "name=");
        scan->start = scan->value = head_end + strlen("\r\n\r\n");
        scan->at = sy_find_text(scan->value, scan->end, scan->boundary, scan->boundary_length);
        if (name == head_end || scan->at - scan->value < 2)
            continue;
        scan->value_end = scan->at < scan->end ? scan->at - strlen("\r\n") : scan->end;
        name += strlen("name=");
        name += *name == '"';
        if (take_field(scan, name, name + strcspn(name, "\";\r")))
            return true;
    }
    return false;
}

/* Judges a member by its name, and leaves that name as the parent of what it may hold. */
static bool is_secret_member(struct sy_secret_scan *scan, steady_json name, char *parent)
{
    const char *text = name.start + 1;
    size_t length = name.length - strlen("\"\"");
    if (length >= sizeof scan->name || memchr(text, '\\', length)) {
        steady_json_text(name, scan->name, sizeof scan->name);
        text = scan->name;
        length = strlen(text);
    }
    if (!sy_field_is_secret(scan->secrets, parent, text, length))
        return false;
    steady_json_text(name, scan->name, sizeof scan->name);
    return true;
}

static bool take_json_value(struct sy_secret_scan *scan, steady_json token)
{
    const bool is_quoted = *token.start == '"';
    scan->is_number = token.type == STEADY_JSON_NUMBER;
    scan->start = scan->value = token.start + is_quoted;
    scan->value_end = token.start + token.length - (token.type == STEADY_JSON_STRING);
    return (is_quoted || scan->is_number) && scan->value < scan->value_end;
}

/* Every string and number within a secret member is secret. An array passes its name on to its
 * elements. */
static bool next_in_json(struct sy_secret_scan *scan)
{
    for (steady_json token; (token = sy_json_token(&scan->at, scan->end)).length > 0;) {
        if (*token.start == ',')
            continue;
        char parent[SY_SECRET_NAME_SIZE];
        sy_scan_get_parent(scan, parent);
        bool is_secret = scan->secret_depth > 0;
        if (token.type == STEADY_JSON_STRING && sy_json_pass_mark(&scan->at, scan->end, ':')) {
            is_secret = is_secret || is_secret_member(scan, token, parent);
            token = sy_json_token(&scan->at, scan->end);
        }
        if (token.type == STEADY_JSON_OBJECT || token.type == STEADY_JSON_ARRAY) {
            sy_scan_enter(scan, parent, is_secret);
        } else if (token.length == 1 && (*token.start == '}' || *token.start == ']')) {
            sy_scan_leave(scan);
        } else if (token.length > 0 && take_json_value(scan, token) &&
                   (is_secret || sy_scan_look_inside(scan, parent))) {
            return true;
        }
    }
    return false;
}

/* Moves to a secret, or to a document that has had an inner pass started. */
static bool next_value(struct sy_secret_scan *scan)
{
    return ((scan->format == SY_SCAN_QUERY || scan->format == SY_SCAN_FORM) &&
            next_in_form(scan)) ||
           (scan->format == SY_SCAN_JSON && next_in_json(scan)) ||
           (scan->format == SY_SCAN_XML && sy_scan_next_in_xml(scan)) ||
           (scan->format == SY_SCAN_PARTS && next_in_parts(scan));
}

bool sy_secret_next(struct sy_secret_scan *scan)
{
    while (!scan->failed && (scan->inner || next_value(scan)))
        if (!scan->inner || sy_scan_next_inside(scan))
            return !scan->failed;
    return false;
}

void sy_secret_scan_query(struct sy_secret_scan *scan, const struct sy_secrets *secrets,
                          const char *query, size_t length)
{
    query = length > 0 ? query : "";
    *scan = (struct sy_secret_scan){
        .format = SY_SCAN_QUERY, .secrets = secrets, .at = query, .end = query + length};
}

/* JSON and XML are known by their look, since curl's -d calls them a form. A multipart body's first
 * line with dashes is its boundary. */
void sy_secret_scan_body(struct sy_secret_scan *scan, const struct sy_secrets *secrets,
                         const char *content_type, const char *body, size_t length)
{
    sy_secret_scan_query(scan, secrets, body, length);
    const char *type = content_type ? content_type : "x-www-form-urlencoded";
    const char *at =
        sy_json_skip_space(scan->at + sy_byte_order_mark_length(scan->at, length), scan->end);
    const int first = at < scan->end ? *at : 0;
    if (sy_has_prefix(type, "multipart/")) {
        scan->format = SY_SCAN_PARTS;
        scan->boundary = find(scan->at, scan->end, "--");
        scan->at = find(scan->boundary, scan->end, "\r\n");
        scan->boundary_length = (size_t)(scan->at - scan->boundary);
    } else if (first == '<') {
        scan->format = SY_SCAN_XML;
    } else if (first == '{' || first == '[' || sy_mentions(type, "json")) {
        scan->format = SY_SCAN_JSON;
    } else {
        scan->format = sy_mentions(type, "x-www-form-urlencoded") ? SY_SCAN_FORM : SY_SCAN_NOTHING;
    }
}
