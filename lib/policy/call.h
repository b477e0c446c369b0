/* What the policy knows of a call, between its attempts and during them. */
#ifndef SY_POLICY_CALL_H
#define SY_POLICY_CALL_H

#include "policy/classify.h"

#define SY_AUTO_DEADLINE_US (30 * SY_SECOND)

struct sy_call_facts {
    struct sy_retry_safety safety;
    bool may_be_applied;
    bool has_started;       /* an attempt */
    bool is_patient;        /* its deadline stands still while it waits for its origin */
    bool is_counting;       /* its deadline */
    int64_t span_us;        /* the whole deadline */
    int64_t left_us;        /* of that, when it last stopped counting */
    int64_t runs_out_us;    /* while it counts */
    int64_t limit_us;       /* the request's own deadline, which never stands still */
    int64_t min_attempt_us; /* the option; negative for its default */
    int64_t deadline_us;    /* as things stand */
    int64_t start_by_us;    /* the last moment at which an attempt is worth starting */
    int64_t key_expires_us; /* when the server may forget the key */
    int64_t not_before_us;  /* the end of a backoff, or of a wait that was asked for */
    int64_t backoff_us;     /* the latest */
};

/* Whether a call that may have been applied can be sent again at this time. */
static inline bool sy_is_repeatable(const struct sy_retry_safety *safety, int64_t key_expires_us,
                                    int64_t at_us)
{
    return safety->is_idempotent || safety->is_fetching_receipt ||
           (safety->dedupes && at_us < key_expires_us);
}

/* Whether only its key makes the call safe to send: it would not be once the key had expired. */
static inline bool sy_rests_on_key(const struct sy_call_facts *call)
{
    return call->may_be_applied && !sy_is_repeatable(&call->safety, 0, 0);
}

/* The last moment at which sending is still both useful and safe. */
static inline int64_t sy_send_by_us(const struct sy_call_facts *call)
{
    return sy_rests_on_key(call) ? sy_min(call->start_by_us, call->key_expires_us)
                                 : call->start_by_us;
}

/* The deadline counts from now on, stands still, or stands still with all of it left. */
void sy_call_start_deadline(struct sy_call_facts *call, int64_t now_us);
void sy_call_stop_deadline(struct sy_call_facts *call, int64_t now_us);
void sy_call_renew_deadline(struct sy_call_facts *call, int64_t now_us);

/* Leaves a wait that is about to begin out of a deadline that counts. */
void sy_call_put_off_deadline(struct sy_call_facts *call, int64_t wait_us, int64_t now_us);

/* A 303 says that the write has been made. From here on only the GET for its receipt is repeated.
 */
void sy_call_turn_to_receipt(struct sy_call_facts *call);

/* How long a silent attempt runs alone: a third of the deadline, if repeating is safe. */
int64_t sy_call_silence_us(const struct sy_call_facts *call, int64_t now_us);

/* Whether one of two attempts that run side by side has made the other needless. A write's refusal
 * has not: the other may yet be applied. */
bool sy_call_is_settled_by(const struct sy_call_facts *call,
                           const struct sy_classification *attempt);

#endif
