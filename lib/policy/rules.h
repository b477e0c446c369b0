/* What a server's replies mean, as data: "STATUS [MEMBER=VALUE] VERDICT", with ";" between. */
#ifndef SY_POLICY_RULES_H
#define SY_POLICY_RULES_H

#include "base/buffer.h"

#include <steady/options.h>

/* All that the options say of replies. */
struct sy_rules {
    const char *callers; /* these two are valid lists, or NULL */
    const char *profiles;
    const char *should_retry_header;
    const char *replayed_header;
    int64_t in_flight_status;
    bool retries_all_errors;
};

/* False with an error that quotes the first bad rule. */
bool sy_rules_check(const char *list, steady_error **error);

/* The verdict of the first rule that matches, the caller's before the profile's, or
 * STEADY_CLASS_DEFAULT. body is NULL if it did not arrive whole. */
steady_class sy_rules_match(const struct sy_rules *rules, int status, const struct sy_buffer *body);

/* Whether a rule looks into the body of a reply with this status. */
bool sy_rules_need_body(const struct sy_rules *rules, int status);

static inline bool sy_verdict_leaves_doubt(steady_class verdict)
{
    return verdict == STEADY_CLASS_IN_FLIGHT || verdict == STEADY_CLASS_UNKNOWN;
}

#endif
