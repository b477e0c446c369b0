/* Setting a request's body, and the Content-Type that goes with it. */
#include "base/error.h"
#include "base/text.h"
#include "content/json.h"
#include "message/request.h"

#include <string.h>

static const char type_header[] = "Content-Type";

static void set_type(steady_request *request, const char *type)
{
    if (type)
        steady_request_set_header(request, type_header, type);
    struct sy_request *contents = sy_request_edit(request);
    if (contents && type)
        contents->type_is_from_body = true;
}

/* The type that a kind of body implies gives way to one that the caller set as a header. */
static void imply_type(steady_request *request, const char *type)
{
    const struct sy_request *contents = sy_request_edit(request);
    if (contents && !steady_headers_get(&contents->extras->omitted, type_header) &&
        (contents->type_is_from_body || !steady_headers_get(&contents->headers, type_header)))
        set_type(request, type);
}

/* Takes over the body. It is built first, since the arguments may be lent from the old one. */
static void replace_body(steady_request *request, struct sy_body *body, const char *type)
{
    struct sy_request *contents = sy_request_edit(request);
    if (!contents) {
        sy_body_free(body);
        return;
    }
    sy_body_free(&contents->body);
    contents->body = *body;
    set_type(request, type);
}

void steady_request_set_body(steady_request *request, const char *content_type, const void *bytes,
                             size_t length)
{
    struct sy_body body = {.kind = SY_BODY_WHOLE};
    if (length > 0 && sy_request_require(request, bytes, "the body") &&
        !sy_buffer_append(&body.bytes, bytes, length))
        sy_fail_no_memory(sy_request_error_slot(request));
    replace_body(request, &body, content_type);
}

void steady_request_set_json(steady_request *request, const json_t *value)
{
    struct sy_body body = {.kind = SY_BODY_WHOLE};
    if (sy_request_require(request, value, "the JSON value"))
        sy_json_append(&body.bytes, value, sy_request_error_slot(request));
    replace_body(request, &body, NULL);
    imply_type(request, "application/json");
}

void steady_request_set_body_file(steady_request *request, const char *content_type,
                                  const char *path)
{
    struct sy_body body = {.kind = SY_BODY_WHOLE};
    if (sy_request_require(request, path, "the upload's path"))
        sy_body_add_path(&body, path, sy_request_error_slot(request));
    replace_body(request, &body, content_type);
}

void steady_request_set_body_fd(steady_request *request, const char *content_type, int fd)
{
    struct sy_body body = {.kind = SY_BODY_WHOLE};
    sy_body_add_fd(&body, fd, sy_request_error_slot(request));
    replace_body(request, &body, content_type);
}

void steady_request_set_body_reader(steady_request *request, const char *content_type,
                                    int64_t length, steady_read_fn *read, steady_rewind_fn *rewind,
                                    void *user)
{
    struct sy_body body = {.kind = SY_BODY_WHOLE};
    if (read)
        sy_body_add_reader(&body, length, read, rewind, user, sy_request_error_slot(request));
    else
        sy_request_require(request, NULL, "the body's reader");
    replace_body(request, &body, content_type);
}

/* The body to add to: the request's own if it is of fresh's kind, or else fresh. */
static struct sy_body *body_to_extend(steady_request *request, struct sy_body *fresh)
{
    struct sy_request *contents = sy_request_edit(request);
    if (!contents)
        return NULL;
    return contents->body.kind == fresh->kind ? &contents->body : fresh;
}

static void adopt_form(steady_request *request, struct sy_body *form)
{
    replace_body(request, form, NULL);
    imply_type(request, "application/x-www-form-urlencoded");
}

void steady_request_add_form(steady_request *request, const char *name, const char *value)
{
    struct sy_body fresh = {.kind = SY_BODY_FORM};
    struct sy_body *form = body_to_extend(request, &fresh);
    if (!form || !sy_request_require(request, name, "a form field's name") ||
        !sy_request_require(request, value, "a form field's value"))
        return;
    sy_body_add_field(form, name, value, strlen(value), sy_request_error_slot(request));
    if (form == &fresh)
        adopt_form(request, &fresh);
}

void steady_request_add_form_json(steady_request *request, const char *name, const json_t *value)
{
    struct sy_body fresh = {.kind = SY_BODY_FORM};
    struct sy_body *form = body_to_extend(request, &fresh);
    if (!form || !sy_request_require(request, value, "the form's JSON value"))
        return;
    sy_body_add_json_fields(form, name, value, sy_request_error_slot(request));
    if (form == &fresh)
        adopt_form(request, &fresh);
}

void sy_request_label_parts(steady_request *request)
{
    struct sy_request *contents = sy_request_edit(request);
    if (!contents || contents->body.kind != SY_BODY_MULTIPART)
        return;
    const char *type = steady_headers_get(&contents->headers, type_header);
    if (!type || !sy_has_prefix(type, "multipart/"))
        return;
    struct sy_buffer label = {0};
    while (*type) {
        const size_t length = 1 + strcspn(type + 1, ";");
        if (!sy_has_prefix(type + strspn(type, "; \t"), "boundary="))
            sy_buffer_append(&label, type, length);
        type += length;
    }
    steady_error **error = sy_request_error_slot(request);
    if (sy_buffer_printf(&label, "; boundary=%.*s", SY_BOUNDARY_LENGTH,
                         sy_body_boundary(&contents->body)))
        sy_headers_put(&contents->headers, type_header, label.bytes, true, error);
    else
        sy_fail_no_memory(error);
    sy_buffer_free(&label);
}

static void add_part(steady_request *request, const struct sy_part *part)
{
    struct sy_body fresh = {.kind = SY_BODY_MULTIPART};
    struct sy_body *parts = body_to_extend(request, &fresh);
    if (!parts || !sy_request_require(request, part->name, "a part's name"))
        return;
    sy_body_add_part(parts, part, sy_request_error_slot(request));
    if (parts == &fresh) {
        replace_body(request, &fresh, NULL);
        imply_type(request, "multipart/form-data");
    }
    sy_request_label_parts(request);
}

void steady_request_add_part(steady_request *request, const char *name, const char *filename,
                             const char *content_type, const void *bytes, size_t length)
{
    if (length == 0 || sy_request_require(request, bytes, "a part's content"))
        add_part(request, &(struct sy_part){name, filename, content_type, bytes, length, NULL});
}

void steady_request_add_part_file(steady_request *request, const char *name, const char *filename,
                                  const char *content_type, const char *path)
{
    if (sy_request_require(request, path, "a part's path"))
        add_part(request, &(struct sy_part){name, filename, content_type, NULL, 0, path});
}
