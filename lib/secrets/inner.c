/* Finding the secrets of a document that is a field's value. The value as a whole cannot stand for
 * them: a fingerprint would then miss a change to the amount beside them. */
#include "content/json_scan.h"
#include "secrets/scan.h"

#include <stdlib.h>

enum {
    MOST_NESTING = 3
};

static char decode_entity(const char **at, const char *end)
{
    static const char *const entities[] = {"<&lt;",   ">&gt;",   "&&amp;", "\"&quot;",
                                           "'&apos;", "\"&#34;", "'&#39;"};
    for (size_t i = 0; **at == '&' && i < SY_COUNT(entities); i++) {
        const size_t length = strlen(entities[i] + 1);
        if ((size_t)(end - *at) >= length && memcmp(*at, entities[i] + 1, length) == 0) {
            *at += length;
            return *entities[i];
        }
    }
    return *(*at)++;
}

size_t sy_secret_decode(const struct sy_secret_scan *scan, const char **at, const char *end,
                        char bytes[4])
{
    if (scan->format == SY_SCAN_JSON)
        return sy_json_decode(at, end, bytes);
    if (scan->format == SY_SCAN_QUERY || scan->format == SY_SCAN_FORM)
        bytes[0] = sy_form_decode(at, end);
    else if (scan->format == SY_SCAN_XML && !scan->is_cdata)
        bytes[0] = decode_entity(at, end);
    else
        bytes[0] = *(*at)++;
    return 1;
}

static bool starts_document(const struct sy_secret_scan *scan)
{
    char bytes[4] = " ";
    for (const char *at = scan->value;
         at < scan->value_end && sy_json_skip_space(bytes, bytes + 1) > bytes;)
        sy_secret_decode(scan, &at, scan->value_end, bytes);
    return *bytes == '{' || *bytes == '[' || *bytes == '<';
}

bool sy_scan_look_inside(struct sy_secret_scan *scan, const char parent[SY_SECRET_NAME_SIZE])
{
    if (scan->nesting == MOST_NESTING || !starts_document(scan))
        return false;
    struct sy_inner_scan *inner = malloc(sizeof *inner + (size_t)(scan->value_end - scan->value));
    scan->inner = inner;
    scan->failed = !inner;
    if (!inner)
        return true;
    size_t length = 0;
    for (const char *at = scan->value; at < scan->value_end;)
        length += sy_secret_decode(scan, &at, scan->value_end, inner->text + length);
    sy_secret_scan_body(&inner->scan, scan->secrets, NULL, inner->text, length);
    inner->scan.nesting = scan->nesting + 1;
    memcpy(inner->scan.parents[0], parent, SY_SECRET_NAME_SIZE);
    inner->written = scan->value;
    inner->written_end = scan->value_end;
    inner->decoded = inner->text;
    return true;
}

/* Where a place in the inner pass's copy was written. Places are asked for in order. */
static const char *written_at(const struct sy_secret_scan *scan, const char *place)
{
    struct sy_inner_scan *inner = scan->inner;
    for (char bytes[4]; inner->decoded < place;)
        inner->decoded += sy_secret_decode(scan, &inner->written, inner->written_end, bytes);
    return inner->written;
}

bool sy_scan_next_inside(struct sy_secret_scan *scan)
{
    struct sy_secret_scan *inner = &scan->inner->scan;
    if (sy_secret_next(inner)) {
        memcpy(scan->name, inner->name, sizeof scan->name);
        scan->start = scan->value = written_at(scan, inner->value);
        scan->value_end = written_at(scan, inner->value_end);
        return true;
    }
    scan->failed = inner->failed;
    free(scan->inner);
    scan->inner = NULL;
    return false;
}
