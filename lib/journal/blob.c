#include "journal/blob.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct sy_blob *sy_blob_new(const void *bytes, size_t length)
{
    struct sy_blob *blob = malloc(sizeof *blob + length + 1);
    if (!blob)
        return NULL;
    atomic_init(&blob->references, 1);
    blob->length = length;
    if (bytes)
        memcpy(blob->bytes, bytes, length);
    blob->bytes[length] = '\0';
    return blob;
}

struct sy_blob *sy_blob_retain(struct sy_blob *blob)
{
    if (blob)
        atomic_fetch_add_explicit(&blob->references, 1, memory_order_relaxed);
    return blob;
}

void sy_blob_release(struct sy_blob *blob)
{
    if (blob && atomic_fetch_sub(&blob->references, 1) == 1)
        free(blob);
}

bool sy_blob_equals(const struct sy_blob *blob, const char *text)
{
    return blob && text ? strcmp(blob->bytes, text) == 0 : !blob && !text;
}

void sy_blob_replace(struct sy_blob **place, struct sy_blob *blob)
{
    sy_blob_release(*place);
    *place = blob;
}

bool sy_blob_set_text(struct sy_blob **place, const char *text)
{
    struct sy_blob *blob = text ? sy_blob_new(text, strlen(text)) : NULL;
    if (blob || !text)
        sy_blob_replace(place, blob);
    return blob || !text;
}

bool sy_is_text(const char *bytes, size_t length)
{
    for (size_t at = 0, step = 0; at < length; at += step) {
        step = (unsigned char)bytes[at] < 0x80 ? bytes[at] != '\0'
                                               : sy_utf8_length(bytes + at, length - at);
        if (step == 0)
            return false;
    }
    return true;
}
