/* A request's life, its copy-on-write contents, its headers and its getters. */
#include "message/request.h"

#include "base/error.h"
#include "base/text.h"
#include "message/safety.h"
#include "options/options.h"
#include "options/table.h"
#include "os/mailbox.h"
#include "transport/url.h"

#include <stdlib.h>
#include <steady/options.h>
#include <string.h>

struct steady_request {
    struct sy_request *contents; /* NULL only in no_memory */
    steady_error *error;
    bool may_be_applied; /* kept here, since contents cannot be edited after an error */
};

static const steady_request no_memory = {0};
static const struct sy_extras no_extras = {0};

steady_request *sy_request_no_memory(void)
{
    return sy_unconst(&no_memory);
}

static bool exists(const steady_request *request)
{
    return request && request->contents;
}

static const struct sy_extras *extras_of(const steady_request *request)
{
    return exists(request) ? request->contents->extras : &no_extras;
}

static struct sy_request *new_contents(const char *method)
{
    const size_t size = strlen(method) + 1;
    struct sy_request *contents = malloc(sizeof *contents + size);
    if (!contents)
        return NULL;
    char *name = (char *)(contents + 1);
    for (size_t i = 0; i < size; i++)
        name[i] = (char)(method[i] >= 'a' && method[i] <= 'z' ? method[i] - 'a' + 'A' : method[i]);
    *contents = (struct sy_request){
        .references = 1, .method = sy_method_of(name), .method_name = name, .extras = &no_extras};
    return contents;
}

static void free_extras(struct sy_extras *extras)
{
    steady_options_free(extras->options);
    sy_headers_free(&extras->omitted);
    free(extras->key);
    sy_url_release(extras->link);
    sy_notice_release(extras->cancel);
    sy_notice_release(extras->flow);
    free(extras->tracestate);
    free(extras->output_path);
    free(extras->resumed_version);
    free(extras);
}

void sy_request_release(struct sy_request *contents)
{
    if (!contents || atomic_fetch_sub_explicit(&contents->references, 1, memory_order_acq_rel) > 1)
        return;
    if (contents->extras != &no_extras)
        free_extras(sy_unconst(contents->extras));
    sy_buffer_free(&contents->url);
    sy_headers_free(&contents->headers);
    sy_body_free(&contents->body);
    free(contents);
}

static char *copy_text(const char *text, bool *is_whole)
{
    char *copy = text ? strdup(text) : NULL;
    *is_whole = *is_whole && (copy || !text);
    return copy;
}

/* Gives the contents extras of their own. They can be released even if this fails. */
static bool copy_extras(struct sy_request *contents, const struct sy_extras *from)
{
    struct sy_extras *extras = malloc(sizeof *extras);
    if (!extras)
        return false;
    *extras = *from;
    extras->omitted = (steady_headers){0};
    extras->options = from->options ? sy_options_copy(from->options) : NULL;
    bool is_whole =
        sy_headers_add_all(&extras->omitted, &from->omitted) && (extras->options || !from->options);
    extras->key = copy_text(from->key, &is_whole);
    extras->tracestate = copy_text(from->tracestate, &is_whole);
    extras->resumed_version = copy_text(from->resumed_version, &is_whole);
    extras->output_path = copy_text(from->output_path, &is_whole);
    sy_url_retain(extras->link);
    if (extras->cancel)
        sy_notice_retain(extras->cancel);
    if (extras->flow)
        sy_notice_retain(extras->flow);
    contents->extras = extras;
    return is_whole;
}

static struct sy_request *copy_contents(const struct sy_request *from)
{
    struct sy_request *copy = new_contents(from->method_name);
    if (copy && sy_buffer_append(&copy->url, from->url.bytes, from->url.length) &&
        sy_headers_add_all(&copy->headers, &from->headers) &&
        sy_body_copy(&copy->body, &from->body) &&
        (from->extras == &no_extras || copy_extras(copy, from->extras))) {
        copy->type_is_from_body = from->type_is_from_body;
        return copy;
    }
    sy_request_release(copy);
    return NULL;
}

steady_request *steady_request_new(const char *method, const char *url)
{
    steady_request *request = malloc(sizeof *request);
    struct sy_request *contents = new_contents(method ? method : "");
    if (!request || !contents) {
        free(request);
        free(contents);
        return NULL;
    }
    *request = (steady_request){.contents = contents};
    if (contents->method == SY_OTHER_METHOD && !sy_is_token(contents->method_name))
        sy_fail(&request->error, STEADY_FAULT_INVALID,
                "bad method \"%.*s\": use one word, such as GET or POST",
                (int)strcspn(contents->method_name, ":?"), method ? method : "");
    steady_request_set_url(request, url);
    return request;
}

steady_request *steady_request_copy(const steady_request *request)
{
    steady_request *copy = exists(request) ? malloc(sizeof *copy) : NULL;
    if (!copy)
        return NULL;
    *copy =
        (steady_request){.contents = request->contents, .may_be_applied = request->may_be_applied};
    atomic_fetch_add_explicit(&copy->contents->references, 1, memory_order_relaxed);
    if (request->error)
        sy_fail_with(&copy->error, request->error);
    return copy;
}

void steady_request_free(steady_request *request)
{
    if (!exists(request))
        return;
    sy_request_release(request->contents);
    steady_error_free(request->error);
    free(request);
}

struct sy_request *sy_request_share(const steady_request *request, steady_error **error)
{
    if (exists(request) && !request->error) {
        atomic_fetch_add_explicit(&request->contents->references, 1, memory_order_relaxed);
        return request->contents;
    }
    if (exists(request))
        sy_fail_with(error, request->error);
    else
        sy_fail_no_memory(error);
    return NULL;
}

struct sy_request *sy_request_edit(steady_request *request)
{
    if (!exists(request) || request->error)
        return NULL;
    if (atomic_load_explicit(&request->contents->references, memory_order_acquire) == 1)
        return request->contents;
    struct sy_request *copy = copy_contents(request->contents);
    if (!copy) {
        sy_fail_no_memory(&request->error);
        return NULL;
    }
    sy_request_release(request->contents);
    request->contents = copy;
    return copy;
}

struct sy_extras *sy_request_edit_extras(steady_request *request)
{
    struct sy_request *contents = sy_request_edit(request);
    if (!contents)
        return NULL;
    if (contents->extras != &no_extras || copy_extras(contents, &no_extras))
        return sy_unconst(contents->extras);
    sy_fail_no_memory(&request->error);
    return NULL;
}

void sy_request_set_may_be_applied(steady_request *request, bool may_be_applied)
{
    if (exists(request))
        request->may_be_applied = may_be_applied;
}

bool sy_request_may_be_applied(const steady_request *request)
{
    return request && request->may_be_applied && steady_request_is_write(request);
}

steady_error **sy_request_error_slot(steady_request *request)
{
    return exists(request) ? &request->error : NULL;
}

bool sy_request_require(steady_request *request, const void *argument, const char *what)
{
    if (!argument)
        sy_fail(sy_request_error_slot(request), STEADY_FAULT_INVALID, "%s is NULL", what);
    return argument != NULL;
}

static void put_header(steady_request *request, const char *name, const char *value, bool replace)
{
    struct sy_request *contents = sy_request_edit(request);
    if (!contents || !sy_request_require(request, name, "a header's name"))
        return;
    /* Putting a header may move the name, if it was lent from this request. */
    const bool is_type = sy_same_name(name, "Content-Type");
    if (steady_headers_get(&contents->extras->omitted, name))
        sy_headers_remove(sy_unconst(&contents->extras->omitted), name);
    replace = replace || (is_type && contents->type_is_from_body);
    if (sy_headers_put(&contents->headers, name, value, replace, &request->error) && is_type) {
        contents->type_is_from_body = false;
        sy_request_label_parts(request);
    }
}

static void omit_header(steady_request *request, const char *name)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (!extras || !sy_headers_put(&extras->omitted, name, "", true, &request->error))
        return;
    const char *value = NULL;
    for (size_t cursor = 0; steady_headers_next(&extras->omitted, &cursor, &name, &value);)
        sy_headers_remove(&request->contents->headers, name);
}

void steady_request_set_header(steady_request *request, const char *name, const char *value)
{
    if (value)
        put_header(request, name, value, true);
    else
        omit_header(request, name);
}

void steady_request_add_header(steady_request *request, const char *name, const char *value)
{
    put_header(request, name, value, false);
}

const char *steady_request_error(const steady_request *request)
{
    if (!exists(request))
        return "out of memory";
    return request->error ? steady_error_message(request->error) : NULL;
}

const char *steady_request_method(const steady_request *request)
{
    return exists(request) ? request->contents->method_name : "";
}

bool steady_request_is_write(const steady_request *request)
{
    if (!exists(request))
        return true;
    const steady_options *own = request->contents->extras->options;
    return own ? !sy_request_is_read(request->contents, &own->values)
               : !sy_method_is_read(
                     sy_method_meant(request->contents->method, &request->contents->headers));
}

const char *steady_request_url(const steady_request *request)
{
    return exists(request) ? sy_buffer_text(&request->contents->url) : "";
}

const steady_headers *steady_request_headers(const steady_request *request)
{
    return exists(request) ? &request->contents->headers : NULL;
}

const char *steady_request_body(const steady_request *request, size_t *length)
{
    static const struct sy_body none = {0};
    const struct sy_body *body = exists(request) ? &request->contents->body : &none;
    if (length)
        *length = body->stream ? 0 : body->bytes.length;
    return body->stream ? NULL : sy_buffer_text(&body->bytes);
}

const char *steady_request_idempotency_key(const steady_request *request)
{
    const struct sy_extras *extras = extras_of(request);
    return extras->key_is_restored ? NULL : extras->key;
}

const steady_headers *steady_request_omitted_headers(const steady_request *request)
{
    return &extras_of(request)->omitted;
}

bool steady_request_has_cancel(const steady_request *request)
{
    return extras_of(request)->cancel != NULL;
}

const steady_options *steady_request_options(const steady_request *request)
{
    return extras_of(request)->options;
}
