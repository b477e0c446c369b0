/* Which of a service's endpoints an attempt goes to. A set of endpoints has a bit for each. */
#ifndef SY_POLICY_BALANCE_H
#define SY_POLICY_BALANCE_H

#include "policy/admission.h"

enum {
    SY_MOST_ENDPOINTS = 32
};

enum sy_balance {
    SY_BALANCE_FIRST,
    SY_BALANCE_LEAST_BUSY
};

/* What a call has learnt of its endpoints. Zeroed, it has tried none. */
struct sy_endpoint_history {
    uint32_t tried;
    uint32_t asked_to_wait; /* by a hint, until then */
    int64_t asked_until_us;
    uint32_t latest; /* an index */
};

/* Where its next attempt may go, and would rather not. */
struct sy_endpoint_wish {
    uint32_t allowed;
    uint32_t tried;
    enum sy_balance balance;
};

static inline uint32_t sy_all_endpoints(size_t count)
{
    return (uint32_t)((UINT64_C(1) << count) - 1);
}

/* Whether the next attempt must go where the latest did: only there is its key or receipt known.
 * is_beside tells of an attempt that still runs. */
bool sy_stays_with_endpoint(const struct sy_call_facts *call, bool is_beside, bool share_keys);

uint32_t sy_allowed_endpoints(const struct sy_endpoint_history *history, size_t count, bool stays,
                              int64_t now_us);

/* Notes an attempt's start. */
void sy_note_endpoint(struct sy_endpoint_history *history, size_t count, size_t index);

/* Has the next attempt go to this one, if it is well. */
void sy_prefer_endpoint(struct sy_endpoint_history *history, size_t count, size_t index);

/* Notes that the latest endpoint gave a hint, and returns the wait that binds the call: none, if it
 * can go to another. */
int64_t sy_note_endpoint_hint(struct sy_endpoint_history *history, size_t count, bool stays,
                              int64_t hint_us, int64_t now_us);

/* Whether it keeps failing. Now and then, one first attempt is let through to find out. */
bool sy_is_passed_over(const struct sy_origin_facts *endpoint, bool is_first_attempt,
                       int64_t now_us);

/* The lower, the sooner an endpoint is asked. Of equals, the earlier in the list is. */
int64_t sy_endpoint_rank(const struct sy_origin_facts *endpoint,
                         const struct sy_endpoint_wish *wish, size_t index, int64_t now_us);

/* Whether a refusal sends an attempt on to the next endpoint, rather than have it wait. */
bool sy_tries_next_endpoint(enum sy_verdict verdict, enum sy_balance balance,
                            bool next_is_passed_over);

/* Whether one refusal is easier to wait out than another. */
bool sy_is_milder(const struct sy_admission *one, const struct sy_admission *other);

#endif
