#include "policy/classify.h"

#include "base/text.h"

#include <steady/json.h>

enum condition {
    ALWAYS,
    SAYS_WHEN, /* with a hint, or a spent quota and its reset */
    HAS_CALLERS_KEY
};

/* The first row that matches counts. Any other status is a success or is permanent. A gateway can
 * send each of the transient ones after the server behind it has acted. */
static const struct default_rule {
    int first_status;
    int last_status;
    enum condition condition;
    steady_class verdict;
} default_rules[] = {
    {403, 403, SAYS_WHEN, STEADY_CLASS_REFUSED},       {408, 408, ALWAYS, STEADY_CLASS_TRANSIENT},
    {409, 409, HAS_CALLERS_KEY, STEADY_CLASS_UNKNOWN}, /* an earlier process may hold the key */
    {425, 425, ALWAYS, STEADY_CLASS_REFUSED},          {429, 429, ALWAYS, STEADY_CLASS_REFUSED},
    {499, 500, ALWAYS, STEADY_CLASS_TRANSIENT},        {502, 504, ALWAYS, STEADY_CLASS_TRANSIENT},
    {520, 524, ALWAYS, STEADY_CLASS_TRANSIENT},        {529, 529, ALWAYS, STEADY_CLASS_TRANSIENT},
};

static const struct {
    enum sy_retryability retryability;
    enum sy_health health;
} faults[] = {
    [STEADY_FAULT_INVALID] = {SY_PERMANENT, SY_HEALTH_UNKNOWN},
    [STEADY_FAULT_NO_MEMORY] = {SY_PERMANENT, SY_HEALTH_UNKNOWN},
    [STEADY_FAULT_LOCAL] = {SY_PERMANENT, SY_HEALTH_UNKNOWN},
    [STEADY_FAULT_RESOLVE] = {SY_TRANSIENT, SY_HEALTH_FAILED},
    [STEADY_FAULT_CONNECT] = {SY_TRANSIENT, SY_HEALTH_FAILED},
    [STEADY_FAULT_TLS] = {SY_PERMANENT, SY_HEALTH_FAILED},
    [STEADY_FAULT_LOST] = {SY_TRANSIENT, SY_HEALTH_FAILED},
    [STEADY_FAULT_TIMEOUT] = {SY_TRANSIENT, SY_HEALTH_FAILED},
    [STEADY_FAULT_TRUNCATED] = {SY_TRANSIENT, SY_HEALTH_FAILED},
    [STEADY_FAULT_MALFORMED] = {SY_PERMANENT, SY_HEALTH_FAILED},
    [STEADY_FAULT_TOO_LARGE] = {SY_PERMANENT, SY_HEALTH_UNKNOWN},
    [STEADY_FAULT_CANCELLED] = {SY_PERMANENT, SY_HEALTH_UNKNOWN},
    [STEADY_FAULT_WORK] = {SY_PERMANENT, SY_HEALTH_UNKNOWN},
};

/* Transient and permanent leave the effect alone, so they never remove a doubt. */
static void apply(struct sy_classification *attempt, steady_class verdict)
{
    if (verdict == STEADY_CLASS_DEFAULT)
        return;
    const bool may_help = verdict == STEADY_CLASS_TRANSIENT || verdict == STEADY_CLASS_REFUSED ||
                          verdict == STEADY_CLASS_IN_FLIGHT;
    attempt->retryability = may_help ? SY_TRANSIENT : SY_PERMANENT;
    if (sy_verdict_leaves_doubt(verdict))
        attempt->effect = SY_MAYBE_APPLIED;
    if (verdict == STEADY_CLASS_DECLINED)
        attempt->effect = SY_NEVER_APPLIED;
    if (verdict == STEADY_CLASS_REFUSED) {
        attempt->effect = SY_REFUSED;
        attempt->pushed_back = true;
    }
}

static steady_class default_verdict(const struct sy_rules *rules,
                                    const struct sy_retry_safety *safety,
                                    const struct sy_attempt_facts *facts)
{
    const bool carries_key = !safety->is_fetching_receipt;
    if (facts->status == rules->in_flight_status && safety->dedupes && carries_key)
        return STEADY_CLASS_IN_FLIGHT;
    const bool holds[] = {
        [ALWAYS] = true,
        [SAYS_WHEN] = facts->has_hint || facts->quota_is_spent,
        [HAS_CALLERS_KEY] = safety->has_callers_key && carries_key,
    };
    for (size_t i = 0; i < SY_COUNT(default_rules); i++) {
        const struct default_rule *rule = &default_rules[i];
        if (facts->status >= rule->first_status && facts->status <= rule->last_status &&
            holds[rule->condition])
            return rule->verdict;
    }
    return STEADY_CLASS_PERMANENT;
}

static steady_class read_flag(const steady_headers *headers, const char *name)
{
    const char *value = steady_headers_get(headers, name);
    if (value && sy_same_name(value, "true"))
        return STEADY_CLASS_TRANSIENT;
    return value && sy_same_name(value, "false") ? STEADY_CLASS_PERMANENT : STEADY_CLASS_DEFAULT;
}

/* An error's meaning by default, and then by its hint headers. */
static struct sy_classification classify_error(const struct sy_rules *rules,
                                               const struct sy_retry_safety *safety,
                                               const struct sy_attempt_facts *facts)
{
    const int status = facts->status;
    const steady_class verdict = default_verdict(rules, safety, facts);
    const bool is_client_error = status / 100 == 4 && verdict != STEADY_CLASS_TRANSIENT;
    struct sy_classification attempt = {
        .effect =
            is_client_error || status == 307 || status == 308 ? SY_REJECTED : SY_MAYBE_APPLIED,
        .health = status < 500 ? SY_HEALTH_ANSWERED : SY_HEALTH_FAILED,
        .pushed_back = (status == 503 || status == 529) && facts->has_hint,
        .is_replayed = read_flag(facts->headers, rules->replayed_header) == STEADY_CLASS_TRANSIENT,
    };
    apply(&attempt, verdict);
    if (facts->fault != STEADY_FAULT_NONE)
        attempt.retryability = SY_TRANSIENT;
    /* A gateway in front of the provider speaks the common header. */
    apply(&attempt, read_flag(facts->headers, "X-Should-Retry"));
    apply(&attempt, read_flag(facts->headers, rules->should_retry_header));
    if (attempt.is_replayed)
        apply(&attempt, is_client_error ? STEADY_CLASS_DECLINED : STEADY_CLASS_UNKNOWN);
    return attempt;
}

static bool is_success(const struct sy_retry_safety *safety, int status)
{
    return status / 100 == 2 || (status == 304 && safety->accepts_not_modified);
}

/* JSON that a closing connection may have cut short unseen. */
static bool seems_cut(const struct sy_attempt_facts *facts)
{
    const struct sy_buffer *body = facts->body;
    return body && *sy_buffer_text(body) == '{' &&
           (facts->status >= 400 || !(steady_headers_get(facts->headers, "Content-Length") ||
                                      steady_headers_get(facts->headers, "Transfer-Encoding"))) &&
           steady_json_read(sy_buffer_text(body), body->length, NULL).type == STEADY_JSON_NONE;
}

/* A 2xx is no success while a rule that could object to it cannot be read. */
static steady_class rules_verdict(const struct sy_rules *rules,
                                  const struct sy_attempt_facts *facts)
{
    const bool is_unreadable =
        sy_rules_need_body(rules, facts->status) && (facts->body_is_encoded || seems_cut(facts));
    if (is_unreadable && facts->status / 100 == 2)
        return facts->body_is_encoded ? STEADY_CLASS_UNKNOWN : STEADY_CLASS_IN_FLIGHT;
    return sy_rules_match(rules, facts->status, is_unreadable ? NULL : facts->body);
}

struct sy_classification sy_classify(const struct sy_rules *rules,
                                     const struct sy_retry_safety *safety,
                                     const struct sy_attempt_facts *facts)
{
    const steady_fault fault = facts->fault;
    const bool has_status = facts->status != 0 && fault != STEADY_FAULT_MALFORMED;
    struct sy_classification attempt = {
        .retryability = fault == STEADY_FAULT_NONE ? SY_SUCCESS : SY_TRANSIENT,
        .effect = facts->sent || has_status ? SY_MAYBE_APPLIED : SY_REFUSED,
        .health = SY_HEALTH_ANSWERED,
    };
    if (has_status && !is_success(safety, facts->status))
        attempt = classify_error(rules, safety, facts);
    if (rules->retries_all_errors && attempt.retryability == SY_PERMANENT)
        attempt.retryability = SY_TRANSIENT;

    steady_class verdict = has_status ? rules_verdict(rules, facts) : STEADY_CLASS_DEFAULT;
    if (facts->callers_verdict == STEADY_CLASS_DEFAULT || sy_verdict_leaves_doubt(verdict))
        apply(&attempt, verdict);
    /* A wall that waiting will not lift, such as an unpaid bill, is no reason to slow down. */
    if (verdict != STEADY_CLASS_DEFAULT && attempt.retryability == SY_PERMANENT)
        attempt.pushed_back = false;

    if (fault != STEADY_FAULT_NONE) {
        attempt.health = faults[fault].health;
        const bool may_help = (rules->retries_all_errors && attempt.health == SY_HEALTH_FAILED) ||
                              (fault == STEADY_FAULT_TLS && safety->has_another_endpoint);
        if (faults[fault].retryability == SY_PERMANENT && !may_help)
            attempt.retryability = SY_PERMANENT;
    }
    if (facts->callers_verdict != STEADY_CLASS_DEFAULT) {
        verdict = facts->callers_verdict;
        apply(&attempt, verdict);
    }
    /* What is proof enough for "failed" lets a write be repeated, if the caller asks for that. A
     * 401 stays as it is, to get a fresh token. */
    if (verdict == STEADY_CLASS_TRANSIENT && attempt.effect == SY_REJECTED && facts->status != 401)
        attempt.effect = SY_REFUSED;
    /* The write was made, whatever is said of its receipt. */
    if (safety->is_fetching_receipt && attempt.effect == SY_NEVER_APPLIED)
        attempt.effect = SY_REJECTED;
    return attempt;
}

struct sy_classification sy_classify_work(steady_work_status status, steady_class callers_verdict)
{
    static const struct sy_classification classifications[] = {
        [STEADY_WORK_DONE] = {SY_SUCCESS, SY_MAYBE_APPLIED, .health = SY_HEALTH_ANSWERED},
        [STEADY_WORK_RETRY] = {SY_TRANSIENT, SY_REFUSED, .health = SY_HEALTH_FAILED},
        [STEADY_WORK_FAILED] = {SY_PERMANENT, SY_REFUSED, .health = SY_HEALTH_ANSWERED},
        [STEADY_WORK_UNKNOWN] = {SY_TRANSIENT, SY_MAYBE_APPLIED, .health = SY_HEALTH_FAILED},
    };
    struct sy_classification attempt =
        classifications[(size_t)status < SY_COUNT(classifications) ? status : STEADY_WORK_UNKNOWN];
    apply(&attempt, callers_verdict);
    return attempt;
}

bool sy_may_be_applied(bool before, enum sy_effect effect)
{
    return effect == SY_MAYBE_APPLIED || (before && effect != SY_NEVER_APPLIED);
}

steady_outcome sy_outcome(const struct sy_retry_safety *safety, steady_stop stop,
                          bool may_be_applied)
{
    if (stop == STEADY_STOP_DONE)
        return STEADY_SUCCEEDED;
    return may_be_applied && !safety->is_read ? STEADY_UNKNOWN : STEADY_FAILED;
}
