/* The setters of what few requests use: keys, overrides, outputs, hooks and work. */
#include "base/error.h"
#include "base/text.h"
#include "message/request.h"
#include "options/options.h"
#include "os/mailbox.h"

#include <stdlib.h>
#include <steady/cancel.h>
#include <steady/event.h>
#include <steady/trace.h>
#include <string.h>

static void replace_text(steady_request *request, char **slot, const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy)
        sy_fail_no_memory(sy_request_error_slot(request));
    free(*slot);
    *slot = copy;
}

static void set_key(steady_request *request, const char *key, bool is_restored)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (!extras || !sy_request_require(request, key, "the idempotency key"))
        return;
    if (!key[strspn(key, " \t")] || !sy_is_header_value(key))
        sy_fail(sy_request_error_slot(request), STEADY_FAULT_INVALID,
                "the idempotency key is empty, or holds a line break or control character");
    replace_text(request, &extras->key, key);
    extras->key_is_restored = is_restored;
}

void steady_request_set_idempotency_key(steady_request *request, const char *key)
{
    set_key(request, key, false);
}

void steady_request_restore_key(steady_request *request, const char *key)
{
    set_key(request, key, true);
}

void steady_request_set_replay(steady_request *request, int64_t age_ms)
{
    sy_request_set_may_be_applied(request, true);
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras) {
        extras->is_replay = true;
        extras->replay_set_at = sy_moment_now();
        /* A negative age comes from a wrong clock or sum, so the key may be of any age. */
        extras->replay_age_us = age_ms < 0 ? INT64_MAX : sy_from_ms(age_ms);
    }
}

void steady_request_set_hold(steady_request *request, steady_hold_fn *hold, void *user)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras) {
        extras->hold = hold;
        extras->hold_user = user;
    }
}

void steady_request_set_unapplied(steady_request *request, steady_unapplied_fn *unapplied)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras)
        extras->unapplied = unapplied;
}

static steady_options *edit_options(steady_request *request)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (!extras)
        return NULL;
    if (!extras->options)
        extras->options = sy_options_new();
    if (!extras->options)
        sy_fail_no_memory(sy_request_error_slot(request));
    return extras->options;
}

void steady_request_set_option(steady_request *request, const char *name, const char *value)
{
    steady_options *own = edit_options(request);
    if (own && !steady_options_set(own, name, value))
        sy_options_check(own, sy_request_error_slot(request));
}

void steady_request_set_options(steady_request *request, const steady_options *options)
{
    steady_options *own = edit_options(request);
    if (!own || own == options || !sy_request_require(request, options, "the set of options"))
        return;
    if (!sy_options_merge(own, options)) {
        sy_options_check(own, sy_request_error_slot(request));
        return;
    }
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_options_headers(options), &at, &name, &value);)
        if (!steady_headers_get(steady_request_headers(request), name) &&
            !steady_headers_get(steady_request_omitted_headers(request), name))
            steady_request_set_header(request, name, value);
}

void steady_request_set_deadline(steady_request *request, steady_deadline deadline)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras) {
        extras->has_deadline = true;
        extras->deadline_us = deadline.at_us;
    }
}

static void replace_token(struct sy_notice **slot, struct sy_notice *token)
{
    if (token)
        sy_notice_retain(token);
    sy_notice_release(*slot);
    *slot = token;
}

void steady_request_set_cancel(steady_request *request, steady_cancel *cancel)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras)
        replace_token(&extras->cancel, (struct sy_notice *)cancel);
}

void steady_request_set_flow(steady_request *request, steady_flow *flow)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras)
        replace_token(&extras->flow, (struct sy_notice *)flow);
}

void steady_request_adopt_trace(steady_request *request, const char *traceparent,
                                const char *tracestate)
{
    enum {
        MAX_STATE_BYTES = 32 * 514 /* the most that the specification's 32 members can take */
    };
    struct sy_trace trace = {0};
    const bool parses = traceparent && sy_trace_parse(&trace, traceparent);
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (!extras)
        return;
    /* A stranger wrote these, so a bad one is dropped and never fails the call. */
    const bool has_state = parses && tracestate && *tracestate && sy_is_header_value(tracestate) &&
                           strlen(tracestate) <= MAX_STATE_BYTES;
    extras->trace = trace;
    replace_text(request, &extras->tracestate, has_state ? tracestate : NULL);
}

static void set_output(steady_request *request, const char *path, steady_write_fn *write,
                       void *user)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras) {
        replace_text(request, &extras->output_path, path);
        extras->write = write;
        extras->take_event = NULL;
        extras->write_user = user;
    }
}

void steady_request_set_output(steady_request *request, steady_write_fn *write, void *user)
{
    set_output(request, NULL, write, user);
}

void steady_request_set_event_output(steady_request *request, steady_server_event_fn *take,
                                     void *user)
{
    set_output(request, NULL, NULL, user);
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras)
        extras->take_event = take;
}

void steady_request_set_output_file(steady_request *request, const char *path)
{
    if (sy_request_require(request, path, "the output's path"))
        set_output(request, path, NULL, NULL);
}

void steady_request_set_output_rewind(steady_request *request, steady_rewind_fn *rewind)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras)
        extras->rewind_output = rewind;
}

void steady_request_set_resume(steady_request *request, int64_t length, const char *version)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras && length < 0)
        sy_fail(sy_request_error_slot(request), STEADY_FAULT_INVALID,
                "the length to resume from is negative");
    else if (extras) {
        extras->resumed_bytes = length;
        replace_text(request, &extras->resumed_version, version);
    }
}

void steady_request_set_head_callback(steady_request *request, steady_head_fn *see, void *user)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras) {
        extras->see_head = see;
        extras->head_user = user;
    }
}

void steady_request_set_progress(steady_request *request, steady_progress_fn *progress, void *user)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras) {
        extras->progress = progress;
        extras->progress_user = user;
    }
}

void steady_request_set_tag(steady_request *request, void *tag)
{
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras)
        extras->tag = tag;
}

steady_request *steady_request_new_work(const char *name, steady_work_fn *run, void *user)
{
    steady_request *request = steady_request_new(sy_method_name(SY_OTHER_METHOD), name ? name : "");
    if (!name || !*name || !run)
        sy_fail(sy_request_error_slot(request), STEADY_FAULT_INVALID,
                "work needs a name and a function");
    struct sy_extras *extras = sy_request_edit_extras(request);
    if (extras) {
        extras->work = run;
        extras->work_user = user;
    }
    return request;
}
