/* Bytes that never change, so that a record and its copies on any thread can share them. */
#ifndef SY_JOURNAL_BLOB_H
#define SY_JOURNAL_BLOB_H

#include "base/common.h"

#include <stdatomic.h>

struct sy_blob {
    atomic_size_t references;
    size_t length;
    char bytes[]; /* followed by a NUL */
};

/* With NULL bytes, the caller fills it. NULL without memory. */
struct sy_blob *sy_blob_new(const void *bytes, size_t length);

/* These take NULL for a blob. */
struct sy_blob *sy_blob_retain(struct sy_blob *blob);
void sy_blob_release(struct sy_blob *blob);
bool sy_blob_equals(const struct sy_blob *blob, const char *text);

/* Puts a blob, which it takes, in the place of another. */
void sy_blob_replace(struct sy_blob **place, struct sy_blob *blob);

/* Puts a copy of the text, which may be NULL, there. False without memory. */
bool sy_blob_set_text(struct sy_blob **place, const char *text);

/* Whether bytes are UTF-8 without a NUL. */
bool sy_is_text(const char *bytes, size_t length);

static inline const char *sy_blob_text(const struct sy_blob *blob)
{
    return blob ? blob->bytes : NULL;
}

#endif
