/* multipart/form-data bodies. The bytes always end with the closing boundary. */
#include "base/error.h"
#include "base/text.h"
#include "content/body.h"
#include "os/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The same parts give the same bytes in every run, as a repeat under the same key must. The
 * boundary turns random only for a part that holds it, or a file, which might. */
static const char usual_boundary[SY_BOUNDARY_LENGTH + 1] =
    "steady--7d1f0c9a4be2483fa65e93c08b27d514";

const char *sy_body_boundary(const struct sy_body *body)
{
    return body->bytes.length > 0 ? body->bytes.bytes + 2 : usual_boundary;
}

static bool draw_boundary(struct sy_buffer *bytes, char boundary[SY_BOUNDARY_LENGTH + 1],
                          steady_error **error)
{
    uint64_t random[2];
    if (!sy_os_random(random, sizeof random))
        return sy_fail_errno(error, STEADY_FAULT_LOCAL, errno, "cannot draw a multipart boundary");
    char fresh[SY_BOUNDARY_LENGTH + 1];
    (void)snprintf(fresh, sizeof fresh, "steady--%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    const char *end = sy_buffer_text(bytes) + bytes->length;
    for (const char *at = sy_buffer_text(bytes);
         (at = sy_find_text(at, end, boundary, SY_BOUNDARY_LENGTH)) < end; at += SY_BOUNDARY_LENGTH)
        memcpy(bytes->bytes + (at - bytes->bytes), fresh, SY_BOUNDARY_LENGTH);
    memcpy(boundary, fresh, sizeof fresh);
    return true;
}

/* Escaped as browsers do; a backslash too, which many servers read as an escape of their own. */
static void append_parameter(struct sy_buffer *text, const char *name, const char *value)
{
    sy_buffer_printf(text, "; %s=\"", name);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (*at < ' ' || *at == '"')
            sy_buffer_printf(text, "%%%02X", *at);
        else if (*at == '\\')
            sy_buffer_append_text(text, "\\\\");
        else
            sy_buffer_append(text, at, 1);
    }
    sy_buffer_append_text(text, "\"");
}

static bool write_part(struct sy_buffer *text, const struct sy_part *part)
{
    const char *slash = part->path ? strrchr(part->path, '/') : NULL;
    const char *own_name = slash ? slash + 1 : part->path;
    const char *filename = part->filename ? part->filename : own_name;
    const char *type =
        part->content_type || !filename ? part->content_type : "application/octet-stream";
    sy_buffer_append_text(text, "\r\nContent-Disposition: form-data");
    append_parameter(text, "name", part->name);
    if (filename)
        append_parameter(text, "filename", filename);
    if (type)
        sy_buffer_printf(text, "\r\nContent-Type: %s", type);
    sy_buffer_append_text(text, "\r\n\r\n");
    return sy_buffer_append(text, part->bytes, part->length);
}

static bool append_part(struct sy_body *body, const struct sy_buffer *text, const char *path,
                        steady_error **error)
{
    struct sy_buffer *bytes = &body->bytes;
    char boundary[SY_BOUNDARY_LENGTH + 1];
    sy_copy_text(boundary, sizeof boundary, sy_body_boundary(body), SY_BOUNDARY_LENGTH);
    const char *end = text->bytes + text->length;
    const bool may_clash = sy_find_text(text->bytes, end, boundary, SY_BOUNDARY_LENGTH) < end ||
                           (path && strcmp(boundary, usual_boundary) == 0);
    if (may_clash && !draw_boundary(bytes, boundary, error))
        return false;
    if (bytes->length > 0)
        sy_buffer_truncate(bytes, bytes->length - strlen("--\r\n"));
    else
        sy_buffer_printf(bytes, "--%s", boundary);
    sy_buffer_append(bytes, text->bytes, text->length);
    if (path && !sy_body_add_path(body, path, error))
        return false;
    return sy_buffer_printf(bytes, "\r\n--%s--\r\n", boundary) || sy_fail_no_memory(error);
}

bool sy_body_add_part(struct sy_body *body, const struct sy_part *part, steady_error **error)
{
    if (part->content_type && !sy_is_header_value(part->content_type))
        return sy_fail(error, STEADY_FAULT_INVALID,
                       "the content type of part \"%s\" holds a line break or control character",
                       part->name);
    struct sy_buffer text = {0};
    const bool added = write_part(&text, part) ? append_part(body, &text, part->path, error)
                                               : sy_fail_no_memory(error);
    sy_buffer_free(&text);
    return added;
}
