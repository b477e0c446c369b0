#include "journal/record.h"

_Static_assert(STEADY_SUCCEEDED == 0 && STEADY_FAILED == 1 && STEADY_UNKNOWN == 2,
               "outcomes are stored by number");

#define EACH_NUMBER(apply)                                \
    apply(IS_FINISHED, bool, is_finished);                \
    apply(IS_FINAL, bool, is_final);                      \
    apply(IS_ACKNOWLEDGED, bool, is_acknowledged);        \
    apply(IS_LEASED, bool, is_leased);                    \
    apply(WAS_RESOLVED, bool, was_resolved);              \
    apply(KEY_IS_GENERATED, bool, key_is_generated);      \
    apply(NUMBER, int64_t, number);                       \
    apply(REVISION, int64_t, revision);                   \
    apply(SENDER, int64_t, sender);                       \
    apply(OUTCOME, steady_outcome, outcome);              \
    apply(STATUS, int, status);                           \
    apply(KEY_SCOPE, int64_t, key_scope);                 \
    apply(RUNS, int64_t, runs);                           \
    apply(ATTEMPTS, int64_t, attempts);                   \
    apply(ROUNDS, int64_t, rounds);                       \
    apply(RETRIED_MS, int64_t, retried_ms);               \
    apply(DUE_MS, int64_t, due_in_ms);                    \
    apply(CREATED_MS, int64_t, created_ms);               \
    apply(UPDATED_MS, int64_t, updated_ms);               \
    apply(SENT_MS, int64_t, first_sent.wall_ms);          \
    apply(SENT_UPTIME_MS, int64_t, first_sent.uptime_ms); \
    apply(SENT_BOOT, int64_t, first_sent.boot)

#define GET(name, type, field) numbers[SY_FIELD_##name] = record->field
#define SET(name, type, field) record->field = (type)numbers[SY_FIELD_##name]

void sy_record_get_numbers(const struct sy_record *record, int64_t numbers[SY_NUMBER_COUNT])
{
    EACH_NUMBER(GET);
}

void sy_record_set_numbers(struct sy_record *record, const int64_t numbers[SY_NUMBER_COUNT])
{
    EACH_NUMBER(SET);
}

struct sy_record sy_record_copy(const struct sy_record *record)
{
    for (size_t i = 0; i < SY_BLOB_COUNT; i++)
        sy_blob_retain(record->blobs[i]);
    return *record;
}

void sy_record_clear(struct sy_record *record)
{
    for (size_t i = 0; i < SY_BLOB_COUNT; i++)
        sy_blob_release(record->blobs[i]);
    *record = (struct sy_record){0};
}

struct sy_record sy_record_take(struct sy_record *record)
{
    const struct sy_record taken = *record;
    *record = (struct sy_record){0};
    return taken;
}

steady_plan sy_record_plan(const struct sy_record *record, enum sy_resend resend)
{
    const bool is_due = !record->is_finished || resend == SY_RESEND_ALL_BUT_SUCCEEDED ||
                        (resend == SY_RESEND_DEAD_LETTERS && !record->is_final);
    if (record->outcome == STEADY_SUCCEEDED || record->sender == SY_CANCELLED_IN_SQL || !is_due)
        return STEADY_PLAN_STORED;
    return record->outcome == STEADY_UNKNOWN ? STEADY_PLAN_REPLAY : STEADY_PLAN_SEND;
}

/* News of a charge always wins, and the server's own reply is better news than a person's. Anything
 * else is true only while nobody has sent or resolved the call since. A result whose commit went
 * unanswered may have been acknowledged meanwhile, and is not news again. */
bool sy_record_prevails(const struct sy_record *ours, int64_t sender,
                        const struct sy_record *theirs)
{
    if (theirs->outcome == STEADY_SUCCEEDED)
        return ours->outcome == STEADY_SUCCEEDED && ours->status != 0 && theirs->status == 0;
    if (theirs->is_acknowledged && ours->is_finished && theirs->runs == ours->runs &&
        theirs->outcome == ours->outcome && theirs->status == ours->status)
        return false;
    return ours->outcome == STEADY_SUCCEEDED || (sender != 0 && theirs->sender == sender);
}
