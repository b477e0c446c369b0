/* Finding secret elements and attributes, in XML that need not be well formed. */
#include "content/json_scan.h"
#include "secrets/names.h"
#include "secrets/scan.h"

static bool pass(struct sy_secret_scan *scan, const char *mark)
{
    const bool is_there =
        (size_t)(scan->end - scan->at) >= strlen(mark) && memcmp(scan->at, mark, strlen(mark)) == 0;
    scan->at += is_there ? strlen(mark) : 0;
    return is_there;
}

/* Takes what comes before a mark as the value, less any indentation, and moves past the mark. */
static void take_until(struct sy_secret_scan *scan, const char *mark)
{
    scan->start = scan->value = sy_json_skip_space(scan->at, scan->end);
    scan->at = scan->value_end = sy_find_text(scan->value, scan->end, mark, strlen(mark));
    while (scan->value_end > scan->value &&
           sy_json_skip_space(scan->value_end - 1, scan->value_end) == scan->value_end)
        scan->value_end--;
    pass(scan, mark);
}

static bool is_in_name(char c)
{
    return (sy_lower(c) >= 'a' && sy_lower(c) <= 'z') || sy_is_digit(c) || (c & 0x80) ||
           (c && strchr("_-.:", c));
}

/* Moves past the name of an element or attribute, and judges it without its prefix. */
static bool take_xml_name(struct sy_secret_scan *scan, char parent[SY_SECRET_NAME_SIZE])
{
    const char *name = scan->at;
    for (; scan->at < scan->end && is_in_name(*scan->at); scan->at++)
        name = *scan->at == ':' ? scan->at + 1 : name;
    const size_t length = (size_t)(scan->at - name);
    if (scan->secret_depth > 0)
        return true;
    sy_copy_text(scan->name, sizeof scan->name, name, length);
    return sy_field_is_secret(scan->secrets, parent, name, length);
}

/* Takes an attribute, or the tag's end. A secret's type is none itself: a reply has it too. */
static bool step_in_tag(struct sy_secret_scan *scan, char parent[SY_SECRET_NAME_SIZE])
{
    scan->at = sy_json_skip_space(scan->at, scan->end);
    const bool is_empty = pass(scan, "/>");
    if (is_empty)
        sy_scan_leave(scan);
    scan->is_in_tag = !is_empty && !pass(scan, ">");
    if (!scan->is_in_tag)
        return false;
    const char *name = scan->at;
    const bool is_markup = pass(scan, "xmlns") || pass(scan, "xsi:") ||
                           (scan->secret_depth > 0 && (pass(scan, "type=") || pass(scan, "Type=")));
    scan->at = name;
    const bool is_secret = take_xml_name(scan, parent);
    if (!sy_json_pass_mark(&scan->at, scan->end, '=')) {
        scan->at += scan->at == name && scan->at < scan->end;
        return false;
    }
    scan->at = sy_json_skip_space(scan->at, scan->end);
    if (!pass(scan, "\"") && !pass(scan, "'"))
        return false;
    take_until(scan, (char[]){scan->at[-1], '\0'});
    return !is_markup && sy_scan_has_value(scan) &&
           (is_secret || sy_scan_look_inside(scan, parent));
}

/* Takes a piece of text, or the start of a tag. */
static bool step_between_tags(struct sy_secret_scan *scan, char parent[SY_SECRET_NAME_SIZE])
{
    scan->is_cdata = pass(scan, "<![CDATA[");
    if (scan->is_cdata || *scan->at != '<') {
        take_until(scan, scan->is_cdata ? "]]>" : "<");
        scan->at = scan->is_cdata ? scan->at : scan->value_end;
        return sy_scan_has_value(scan) &&
               (scan->secret_depth > 0 || sy_scan_look_inside(scan, parent));
    }
    if (pass(scan, "<!--")) {
        take_until(scan, "-->");
    } else if (pass(scan, "<!") || pass(scan, "<?")) {
        take_until(scan, ">");
    } else if (pass(scan, "</")) {
        take_until(scan, ">");
        sy_scan_leave(scan);
    } else {
        scan->at++;
        const bool is_secret = take_xml_name(scan, parent);
        /* A script's "i<pin.length;" is no tag, and would never be closed. */
        scan->is_in_tag = scan->at < scan->end && strchr(" \t\r\n/>", *scan->at);
        if (scan->is_in_tag)
            sy_scan_enter(scan, parent, is_secret);
    }
    return false;
}

/* An element's attributes and children are as the members of an object. */
bool sy_scan_next_in_xml(struct sy_secret_scan *scan)
{
    while (scan->at < scan->end) {
        char parent[SY_SECRET_NAME_SIZE];
        sy_scan_get_parent(scan, parent);
        if (scan->is_in_tag ? step_in_tag(scan, parent) : step_between_tags(scan, parent))
            return true;
    }
    return false;
}
