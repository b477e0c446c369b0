/* What the passes over each format share. */
#ifndef SY_SECRETS_SCAN_H
#define SY_SECRETS_SCAN_H

#include "base/text.h"
#include "secrets/secrets.h"

static inline bool sy_scan_has_value(const struct sy_secret_scan *scan)
{
    return scan->value < scan->value_end && !sy_text_is(scan->value, scan->value_end, "true") &&
           !sy_text_is(scan->value, scan->value_end, "false");
}

static inline void sy_scan_enter(struct sy_secret_scan *scan, const char *parent, bool is_secret)
{
    if (++scan->depth < SY_SECRET_PARENTS)
        memcpy(scan->parents[scan->depth], parent, SY_SECRET_NAME_SIZE);
    if (is_secret && scan->secret_depth == 0)
        scan->secret_depth = scan->depth;
}

static inline void sy_scan_leave(struct sy_secret_scan *scan)
{
    if (scan->secret_depth == scan->depth)
        scan->secret_depth = 0;
    scan->depth -= scan->depth > 0;
}

static inline void sy_scan_get_parent(const struct sy_secret_scan *scan,
                                      char parent[SY_SECRET_NAME_SIZE])
{
    *parent = '\0';
    if (scan->depth < SY_SECRET_PARENTS)
        memcpy(parent, scan->parents[scan->depth], SY_SECRET_NAME_SIZE);
}

/* Starts an inner pass if the value, which is no secret as a whole, is a document. Also true if
 * memory ran out. */
bool sy_scan_look_inside(struct sy_secret_scan *scan, const char parent[SY_SECRET_NAME_SIZE]);

/* Moves to the inner pass's next secret. After the last it ends that pass, and gives false. */
bool sy_scan_next_inside(struct sy_secret_scan *scan);

bool sy_scan_next_in_xml(struct sy_secret_scan *scan);

#endif
