#include "policy/classify.h"

/* Statuses that are not listed are permanent, and their effect follows from their class. */
static const struct {
    int status;
    enum sy_retryability retryability;
    enum sy_effect effect;
} statuses[] = {
    {307, SY_PERMANENT, SY_REJECTED},      {308, SY_PERMANENT, SY_REJECTED},
    {408, SY_TRANSIENT, SY_REFUSED},       {425, SY_TRANSIENT, SY_REFUSED},
    {429, SY_TRANSIENT, SY_REFUSED},       {500, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {502, SY_TRANSIENT, SY_MAYBE_APPLIED}, {503, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {504, SY_TRANSIENT, SY_MAYBE_APPLIED},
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

static bool is_success(const struct sy_retry_safety *terms, int status)
{
    return status / 100 == 2 || (status == 304 && terms->accepts_not_modified);
}

static struct sy_classification judge_status(const struct sy_retry_safety *terms,
                                             const struct sy_attempt_facts *facts)
{
    const int status = facts->status;
    struct sy_classification judgement = {
        .retryability = is_success(terms, status) ? SY_SUCCESS : SY_PERMANENT,
        .effect = status / 100 == 4 ? SY_REJECTED : SY_MAYBE_APPLIED,
        .health = status < 500 ? SY_HEALTH_ANSWERED : SY_HEALTH_FAILED,
        .pushed_back = status == 429 || (status == 503 && facts->has_hint),
    };
    for (size_t i = 0; i < SY_COUNT(statuses); i++) {
        if (statuses[i].status == status) {
            judgement.retryability = statuses[i].retryability;
            judgement.effect = statuses[i].effect;
        }
    }
    /* A bare 503 is no refusal: proxies send it after the upstream has acted. */
    if (judgement.pushed_back)
        judgement.effect = SY_REFUSED;
    return judgement;
}

/* What a reply says of the key, and so of other attempts too. */
static void heed_key(struct sy_classification *judgement, const struct sy_retry_safety *terms,
                     const struct sy_attempt_facts *facts)
{
    const bool is_in_flight = facts->status == terms->in_flight_status;
    if (facts->is_replayed) {
        judgement->effect = facts->status / 100 == 4 ? SY_NEVER_APPLIED : SY_MAYBE_APPLIED;
    } else if (facts->status == 402 && terms->dedupes) {
        judgement->effect = SY_NEVER_APPLIED;
    } else if (terms->has_callers_key && (is_in_flight || facts->status == 409)) {
        /* An earlier process may hold the key. */
        judgement->effect = SY_MAYBE_APPLIED;
    }
    if (is_in_flight && terms->dedupes && terms->is_repeat)
        judgement->retryability = SY_TRANSIENT;
}

static enum sy_retryability overruled(enum sy_retryability retryability, steady_class word)
{
    if (word == STEADY_CLASS_DEFAULT)
        return retryability;
    return word == STEADY_CLASS_TRANSIENT ? SY_TRANSIENT : SY_PERMANENT;
}

struct sy_classification sy_classify(const struct sy_retry_safety *terms,
                                     const struct sy_attempt_facts *facts)
{
    struct sy_classification judgement = {.effect = facts->sent ? SY_MAYBE_APPLIED : SY_REFUSED};
    const bool has_status = facts->status != 0 && facts->fault != STEADY_FAULT_MALFORMED;
    if (has_status)
        judgement = judge_status(terms, facts);
    const bool is_error_reply = has_status && judgement.retryability != SY_SUCCESS;
    if (is_error_reply && !terms->is_fetching_receipt)
        heed_key(&judgement, terms, facts);

    if (facts->fault != STEADY_FAULT_NONE) {
        judgement.retryability = faults[facts->fault].retryability;
        judgement.health = faults[facts->fault].health;
    }
    const bool is_readable =
        facts->fault == STEADY_FAULT_NONE || judgement.retryability == SY_TRANSIENT;
    if (is_error_reply && is_readable)
        judgement.retryability = facts->is_replayed
                                     ? SY_PERMANENT
                                     : overruled(judgement.retryability, facts->servers_word);
    judgement.retryability = overruled(judgement.retryability, facts->callers_word);
    return judgement;
}

struct sy_classification sy_classify_work(steady_work_status status, steady_class callers_word)
{
    static const struct sy_classification judgements[] = {
        [STEADY_WORK_DONE] = {SY_SUCCESS, SY_MAYBE_APPLIED, SY_HEALTH_ANSWERED, false},
        [STEADY_WORK_RETRY] = {SY_TRANSIENT, SY_REFUSED, SY_HEALTH_FAILED, false},
        [STEADY_WORK_FAILED] = {SY_PERMANENT, SY_REFUSED, SY_HEALTH_ANSWERED, false},
        [STEADY_WORK_UNKNOWN] = {SY_TRANSIENT, SY_MAYBE_APPLIED, SY_HEALTH_FAILED, false},
    };
    struct sy_classification judgement =
        judgements[(size_t)status < SY_COUNT(judgements) ? status : STEADY_WORK_UNKNOWN];
    judgement.retryability = overruled(judgement.retryability, callers_word);
    return judgement;
}

bool sy_may_be_applied(bool before, enum sy_effect effect)
{
    return effect == SY_MAYBE_APPLIED || (before && effect != SY_NEVER_APPLIED);
}

steady_outcome sy_outcome(const struct sy_retry_safety *terms, steady_stop stop,
                          bool may_be_applied)
{
    if (stop == STEADY_STOP_DONE)
        return STEADY_SUCCEEDED;
    return may_be_applied && !terms->is_read ? STEADY_UNKNOWN : STEADY_FAILED;
}
