#include "message/safety.h"

#include "base/text.h"
#include "message/key.h"

struct sy_retry_safety sy_retry_safety_of(const steady_result *result,
                                          const struct sy_request *request,
                                          const struct sy_settings *settings,
                                          const struct sy_url *url)
{
    const enum sy_method method = sy_request_meant_method(request, settings);
    return (struct sy_retry_safety){
        .is_read = sy_request_is_read(request, settings),
        .accepts_not_modified = method == SY_GET || method == SY_HEAD,
        .is_idempotent = settings->idempotent == SY_SWITCH_AUTO
                             ? sy_method_is_idempotent(method) || settings->read_only
                             : settings->idempotent == SY_SWITCH_ON,
        .dedupes = sy_key_is_honoured(result, request, settings, url),
        .has_callers_key = result->key_is_callers,
    };
}

int64_t sy_replay_expires_us(const struct sy_request *request, const struct sy_settings *settings,
                             int64_t now_us)
{
    const struct sy_extras *asked = request->extras;
    if (!asked->is_replay)
        return SY_NEVER;
    const int64_t age_us = sy_add(asked->replay_age_us,
                                  sy_time_since_us(asked->replay_set_at, settings->mock != NULL));
    return sy_add(now_us, settings->contract.key_retention_us) - age_us;
}

/* These choose the bytes. Any other may be a credential. */
bool sy_header_crosses_origins(const char *name)
{
    static const char *const names[] = {"Range",           "If-Range",        "Accept",
                                        "Accept-Encoding", "Accept-Language", "User-Agent"};
    for (size_t i = 0; i < SY_COUNT(names); i++)
        if (sy_same_name(name, names[i]))
            return true;
    return false;
}

/* The advice is for later calls: this one, sent afresh, would get a new key. */
void sy_say_why_unsafe(struct sy_buffer *line, const steady_result *result,
                       const struct sy_retry_safety *safety, bool is_work)
{
    if (safety->is_idempotent || safety->dedupes) {
        sy_buffer_append_text(
            line,
            safety->is_idempotent
                ? "Not repeated: it is older than key-retention, and could undo a later write."
                : "Not repeated: the server may have forgotten the key by now (key-retention).");
        return;
    }
    const char *advice = "set server-dedupes if the server honours idempotency keys here";
    if (is_work)
        advice = "set idempotent, or server-dedupes if its key is honoured";
    else if (!result->key)
        advice = "set idempotent if that is harmless, or supply a key that the server honours "
                 "(server-dedupes needs a key)";
    sy_buffer_printf(line, "Not repeated, as %s. For future calls, %s",
                     result->outcome == STEADY_FAILED ? "it is a write that is not known to be safe"
                                                      : "it could be applied twice",
                     advice);
    if (result->attempt_count > 0 && result->attempts[result->attempt_count - 1].status == 503)
        sy_buffer_append_text(line, ", or --rules '503 refused' if this server's 503 is known to "
                                    "mean that nothing was done");
    sy_buffer_append_text(line, ".");
}

void sy_say_outcome(struct sy_buffer *line, const steady_result *result,
                    const struct sy_retry_safety *safety)
{
    if (result->outcome == STEADY_FAILED) {
        const steady_stop stop = result->stop;
        sy_buffer_append_text(line, safety->is_read ? "" : " Nothing was changed.");
        if (stop == STEADY_STOP_CIRCUIT_OPEN || stop == STEADY_STOP_BUDGET ||
            (stop == STEADY_STOP_DEADLINE && result->hint_us >= 0))
            sy_buffer_append_text(line, " Try later.");
        return;
    }
    const bool key_settles = safety->dedupes && !safety->is_fetching_receipt &&
                             result->stop != STEADY_STOP_UNSAFE &&
                             result->stop != STEADY_STOP_PERMANENT;
    sy_buffer_append_text(line, " It may have been applied: check with the server");
    if (key_settles)
        sy_buffer_append_text(line, ", or settle it under the same idempotency key");
    if (result->key)
        sy_buffer_printf(line, " (key %s)", result->key);
    sy_buffer_append_text(line, ".");
}
