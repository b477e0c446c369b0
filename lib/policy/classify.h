/* What one attempt's facts mean: for another attempt, for the server, and for the origin. */
#ifndef SY_POLICY_CLASSIFY_H
#define SY_POLICY_CLASSIFY_H

#include "base/headers.h"
#include "policy/guard.h"
#include "policy/rules.h"

#include <steady/result.h>
#include <steady/work.h>

/* What is known of a call, whichever attempt is judged. */
struct sy_retry_safety {
    bool is_read;
    bool accepts_not_modified; /* a GET or HEAD */
    bool is_idempotent;
    bool dedupes; /* it carries a key that the server honours */
    bool has_callers_key;
    bool has_another_endpoint; /* for its next attempt */
    bool is_fetching_receipt;  /* a write that was answered 303, and now makes the GET */
};

struct sy_attempt_facts {
    bool sent;
    bool has_hint;
    bool quota_is_spent; /* and the reply says until when */
    int status;          /* 0 if no head arrived */
    steady_fault fault;
    const steady_headers *headers;
    const struct sy_buffer *body; /* NULL unless it arrived whole */
    bool body_is_encoded;         /* and could not be decoded */
    steady_class callers_verdict; /* from the classifier */
};

enum sy_retryability {
    SY_SUCCESS,
    SY_TRANSIENT,
    SY_PERMANENT
};

enum sy_effect {
    SY_REFUSED,       /* unsent or turned away unread, so it is safe to repeat */
    SY_REJECTED,      /* answered, and changed nothing */
    SY_MAYBE_APPLIED, /* this attempt, or another holder of its key, may have changed something */
    SY_NEVER_APPLIED  /* the server's word on the key: no attempt changed anything */
};

struct sy_classification {
    enum sy_retryability retryability;
    enum sy_effect effect;
    enum sy_health health;
    bool pushed_back;
    bool is_replayed; /* an error that the server had stored */
};

struct sy_classification sy_classify(const struct sy_rules *rules,
                                     const struct sy_retry_safety *safety,
                                     const struct sy_attempt_facts *facts);
struct sy_classification sy_classify_work(steady_work_status status, steady_class callers_verdict);

/* Whether the call may have been applied, after one more attempt. The doubt sticks. */
bool sy_may_be_applied(bool before, enum sy_effect effect);

steady_outcome sy_outcome(const struct sy_retry_safety *safety, steady_stop stop,
                          bool may_be_applied);

#endif
