/* Finding the credentials in a query or a body, by the names of their fields. */
#ifndef SY_JOURNAL_SCAN_H
#define SY_JOURNAL_SCAN_H

#include <stdbool.h>
#include <stddef.h>

enum {
    SY_SCAN_NAME_BYTES = 256 /* a longer name is cut */
};

/* Start one with at and end set, and the rest zero. The text must be followed by a NUL. */
struct sy_scan {
    const char *at;
    const char *end;
    /* The credential that was just found. Without start to at, the text does not depend on it. */
    char name[SY_SCAN_NAME_BYTES];
    const char *start;
    const char *value;
    const char *value_end;
    /* Where a scanner is. */
    size_t secret_depth;
    size_t credential_depth;
    const char *boundary;
    size_t boundary_length;
};

/* Moves to the next credential; false after the last. */
typedef bool sy_scan_fn(struct sy_scan *scan);

/* For name=value&name=value. */
sy_scan_fn sy_scan_pairs;

/* Whether what was just found only says who is asking. Else it may say what is asked for, as a
 * card's token or an authorized amount does. */
bool sy_scan_is_credential(const struct sy_scan *scan, bool is_in_query);

/* The scanner for a body, or NULL if it has no fields that are known. The type may be NULL. */
sy_scan_fn *sy_scan_for_body(const char *content_type, const char *body);

#endif
