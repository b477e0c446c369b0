/* What a request and its settings say about repeating it, and how to tell a person. */
#ifndef SY_MESSAGE_SAFETY_H
#define SY_MESSAGE_SAFETY_H

#include "message/request.h"
#include "message/result.h"
#include "options/settings.h"
#include "policy/classify.h"

static inline enum sy_method sy_request_meant_method(const struct sy_request *request,
                                                     const struct sy_settings *settings)
{
    const enum sy_method shared = settings->method_of_shared_headers;
    return sy_method_meant(shared > request->method ? shared : request->method, &request->headers);
}

static inline bool sy_request_is_read(const struct sy_request *request,
                                      const struct sy_settings *settings)
{
    return (settings->read_only || sy_method_is_read(sy_request_meant_method(request, settings))) &&
           settings->idempotent != SY_SWITCH_OFF;
}

/* For a call whose key has been chosen. url is NULL for work. */
struct sy_retry_safety sy_retry_safety_of(const steady_result *result,
                                          const struct sy_request *request,
                                          const struct sy_settings *settings,
                                          const struct sy_url *url);

/* When the server may forget a replay's key, on the clock that reads now_us. SY_NEVER for a
 * request that is no replay. */
int64_t sy_replay_expires_us(const struct sy_request *request, const struct sy_settings *settings,
                             int64_t now_us);

/* Whether a caller's header follows a redirect to another origin. */
bool sy_header_crosses_origins(const char *name);

/* Sentences for a finished result's message: why the safety gate stopped it, and its outcome. */
void sy_say_why_unsafe(struct sy_buffer *line, const steady_result *result,
                       const struct sy_retry_safety *safety, bool is_work);
void sy_say_outcome(struct sy_buffer *line, const steady_result *result,
                    const struct sy_retry_safety *safety);

#endif
