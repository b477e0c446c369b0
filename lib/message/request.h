/* A request's contents, shared with its calls and copied only if it then changes. */
#ifndef SY_MESSAGE_REQUEST_H
#define SY_MESSAGE_REQUEST_H

#include "base/headers.h"
#include "base/method.h"
#include "content/body.h"
#include "mock/moment.h"
#include "telemetry/context.h"

#include <stdatomic.h>
#include <steady/replay.h>
#include <steady/request.h>
#include <steady/stream.h>
#include <steady/work.h>

/* What few requests use, apart so that the rest stay small. Zeroed, nothing is set. */
struct sy_extras {
    steady_options *options;
    steady_headers omitted; /* names set to NULL, with empty values */
    char *key;
    bool key_is_restored;
    bool is_replay;
    uint32_t endpoint; /* that got the earlier send, from 1; 0 if that is not known */
    int64_t replay_age_us;
    struct sy_moment replay_set_at;
    struct sy_url *link; /* what the page before it gave as its URL; counted */
    bool has_deadline;
    int64_t deadline_us;
    struct sy_notice *cancel; /* a counted steady_cancel */
    struct sy_notice *flow;   /* a counted steady_flow */
    struct sy_trace trace;
    char *tracestate;
    char *output_path;
    steady_write_fn *write;
    steady_rewind_fn *rewind_output;
    steady_server_event_fn *take_event; /* in place of write */
    void *write_user;
    int64_t resumed_bytes; /* that the output holds already */
    char *resumed_version;
    steady_head_fn *see_head;
    void *head_user;
    steady_progress_fn *progress;
    void *progress_user;
    steady_hold_fn *hold;
    steady_unapplied_fn *unapplied;
    void *hold_user;
    steady_work_fn *work; /* then url holds the work's name */
    void *work_user;
    void *tag;
};

struct sy_request {
    atomic_uint references;
    enum sy_method method;
    bool type_is_from_body; /* so the next body may replace the Content-Type */
    const char *method_name;
    struct sy_buffer url;
    steady_headers headers;
    struct sy_body body;
    const struct sy_extras *extras; /* never NULL */
};

/* A new reference to the contents as they are now. NULL with *error set, if the request is NULL or
 * remembers an error. It allocates nothing unless it fails. */
struct sy_request *sy_request_share(const steady_request *request, steady_error **error);
void sy_request_release(struct sy_request *contents);

/* For setters: contents that may be changed. NULL if the request is NULL or has an error. */
struct sy_request *sy_request_edit(steady_request *request);
struct sy_extras *sy_request_edit_extras(steady_request *request);

/* Whether it is a write that an earlier send may have applied. This outlives a setter's error. */
void sy_request_set_may_be_applied(steady_request *request, bool may_be_applied);
bool sy_request_may_be_applied(const steady_request *request);

/* For setters: where to put an error with sy_fail, which keeps only the first. */
steady_error **sy_request_error_slot(steady_request *request);

/* For setters: remembers that the argument, such as "a path segment", is NULL. */
bool sy_request_require(steady_request *request, const void *argument, const char *what);

/* Puts a multipart body's boundary in a multipart Content-Type. Does nothing to other requests. */
void sy_request_label_parts(steady_request *request);

/* A constant request that reports a lack of memory. It is freed like any other. */
steady_request *sy_request_no_memory(void);

#endif
