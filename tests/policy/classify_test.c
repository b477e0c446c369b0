#include "policy/classify.h"
#include "support/test.h"

static const struct sy_retry_safety plain_write = {.in_flight_status = 409};
static const struct sy_retry_safety get = {
    .is_read = true, .accepts_not_modified = true, .is_idempotent = true, .in_flight_status = 409};
static const struct sy_retry_safety deduped = {.dedupes = true, .in_flight_status = 409};
static const struct sy_retry_safety deduped_again = {
    .dedupes = true, .is_repeat = true, .in_flight_status = 409};
static const struct sy_retry_safety plain_again = {.is_repeat = true, .in_flight_status = 409};
static const struct sy_retry_safety own_key = {
    .dedupes = true, .has_callers_key = true, .in_flight_status = 422};
static const struct sy_retry_safety receipt = {.dedupes = true, .is_fetching_receipt = true};

#define SENT(...)                 \
    {                             \
        .sent = true, __VA_ARGS__ \
    }

static const struct {
    const struct sy_retry_safety *terms;
    struct sy_attempt_facts facts;
    enum sy_retryability retryability;
    enum sy_effect effect;
} cases[] = {
    {&plain_write, SENT(.status = 200), SY_SUCCESS, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 299), SY_SUCCESS, SY_MAYBE_APPLIED},
    {&get, SENT(.status = 304), SY_SUCCESS, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 304), SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 302), SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 307), SY_PERMANENT, SY_REJECTED},
    {&plain_write, SENT(.status = 308), SY_PERMANENT, SY_REJECTED},
    {&plain_write, SENT(.status = 400), SY_PERMANENT, SY_REJECTED},
    {&plain_write, SENT(.status = 408), SY_TRANSIENT, SY_REFUSED},
    {&plain_write, SENT(.status = 425), SY_TRANSIENT, SY_REFUSED},
    {&plain_write, SENT(.status = 429), SY_TRANSIENT, SY_REFUSED},
    {&plain_write, SENT(.status = 500, .has_hint = true), SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 501), SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 502), SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 503), SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 503, .has_hint = true), SY_TRANSIENT, SY_REFUSED},
    {&plain_write, SENT(.status = 504), SY_TRANSIENT, SY_MAYBE_APPLIED},

    /* Faults. */
    {&plain_write, {.fault = STEADY_FAULT_RESOLVE}, SY_TRANSIENT, SY_REFUSED},
    {&plain_write, {.fault = STEADY_FAULT_CONNECT}, SY_TRANSIENT, SY_REFUSED},
    {&plain_write, {.fault = STEADY_FAULT_TLS}, SY_PERMANENT, SY_REFUSED},
    {&plain_write, SENT(.fault = STEADY_FAULT_LOST), SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.fault = STEADY_FAULT_TIMEOUT), SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.fault = STEADY_FAULT_CANCELLED), SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 200, .fault = STEADY_FAULT_TRUNCATED), SY_TRANSIENT,
     SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 200, .fault = STEADY_FAULT_TOO_LARGE), SY_PERMANENT,
     SY_MAYBE_APPLIED},
    {&plain_write, SENT(.status = 429, .fault = STEADY_FAULT_TRUNCATED), SY_TRANSIENT, SY_REFUSED},
    {&plain_write, SENT(.status = 429, .fault = STEADY_FAULT_MALFORMED), SY_PERMANENT,
     SY_MAYBE_APPLIED},

    /* Keys. */
    {&deduped, SENT(.status = 409), SY_PERMANENT, SY_REJECTED},
    {&plain_again, SENT(.status = 409), SY_PERMANENT, SY_REJECTED},
    {&deduped_again, SENT(.status = 409), SY_TRANSIENT, SY_REJECTED},
    {&own_key, SENT(.status = 409), SY_PERMANENT, SY_MAYBE_APPLIED},
    {&own_key, SENT(.status = 422), SY_PERMANENT, SY_MAYBE_APPLIED},
    {&own_key, SENT(.status = 400), SY_PERMANENT, SY_REJECTED},
    {&plain_write, SENT(.status = 402), SY_PERMANENT, SY_REJECTED},
    {&deduped, SENT(.status = 402), SY_PERMANENT, SY_NEVER_APPLIED},
    {&receipt, SENT(.status = 402), SY_PERMANENT, SY_REJECTED},
    {&deduped, SENT(.status = 400, .is_replayed = true), SY_PERMANENT, SY_NEVER_APPLIED},
    {&deduped, SENT(.status = 500, .is_replayed = true), SY_PERMANENT, SY_MAYBE_APPLIED},

    /* Who may overrule whom. */
    {&get, SENT(.status = 400, .servers_word = STEADY_CLASS_TRANSIENT), SY_TRANSIENT, SY_REJECTED},
    {&get, SENT(.status = 429, .servers_word = STEADY_CLASS_PERMANENT), SY_PERMANENT, SY_REFUSED},
    {&get, SENT(.status = 200, .servers_word = STEADY_CLASS_TRANSIENT), SY_SUCCESS,
     SY_MAYBE_APPLIED},
    {&get,
     SENT(.status = 500, .fault = STEADY_FAULT_TOO_LARGE, .servers_word = STEADY_CLASS_TRANSIENT),
     SY_PERMANENT, SY_MAYBE_APPLIED},
    {&get, SENT(.status = 500, .is_replayed = true, .servers_word = STEADY_CLASS_TRANSIENT),
     SY_PERMANENT, SY_MAYBE_APPLIED},
    {&get, SENT(.status = 500, .is_replayed = true, .callers_word = STEADY_CLASS_TRANSIENT),
     SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&get, SENT(.status = 200, .callers_word = STEADY_CLASS_TRANSIENT), SY_TRANSIENT,
     SY_MAYBE_APPLIED},
    {&get, SENT(.status = 200, .callers_word = STEADY_CLASS_PERMANENT), SY_PERMANENT,
     SY_MAYBE_APPLIED},
};

TEST_EACH(an_attempt_has_its_retryability_and_effect, cases)
{
    const struct sy_classification judgement = sy_classify(cases[row].terms, &cases[row].facts);
    ck_assert_int_eq(judgement.retryability, cases[row].retryability);
    ck_assert_int_eq(judgement.effect, cases[row].effect);
}

static const struct {
    struct sy_attempt_facts facts;
    enum sy_health health;
    bool pushed_back;
} healths[] = {
    {SENT(.status = 404), SY_HEALTH_ANSWERED, false},
    {SENT(.status = 429), SY_HEALTH_ANSWERED, true},
    {SENT(.status = 501), SY_HEALTH_FAILED, false},
    {SENT(.status = 503), SY_HEALTH_FAILED, false},
    {SENT(.status = 503, .has_hint = true), SY_HEALTH_FAILED, true},
    {{.fault = STEADY_FAULT_CONNECT}, SY_HEALTH_FAILED, false},
    {{.fault = STEADY_FAULT_LOCAL}, SY_HEALTH_UNKNOWN, false},
    {SENT(.fault = STEADY_FAULT_CANCELLED), SY_HEALTH_UNKNOWN, false},
};

TEST_EACH(only_the_origins_own_failures_count_against_it, healths)
{
    const struct sy_classification judgement = sy_classify(&get, &healths[row].facts);
    ck_assert_int_eq(judgement.health, healths[row].health);
    ck_assert_int_eq(judgement.pushed_back, healths[row].pushed_back);
}

TEST(work_that_says_nothing_clear_may_have_been_applied)
{
    ck_assert_int_eq(sy_classify_work(STEADY_WORK_DONE, STEADY_CLASS_DEFAULT).retryability,
                     SY_SUCCESS);
    ck_assert_int_eq(sy_classify_work(STEADY_WORK_RETRY, STEADY_CLASS_DEFAULT).effect, SY_REFUSED);
    ck_assert_int_eq(sy_classify_work(STEADY_WORK_FAILED, STEADY_CLASS_DEFAULT).retryability,
                     SY_PERMANENT);
    ck_assert_int_eq(sy_classify_work(STEADY_WORK_FAILED, STEADY_CLASS_TRANSIENT).retryability,
                     SY_TRANSIENT);
    ck_assert_int_eq(sy_classify_work((steady_work_status)77, STEADY_CLASS_DEFAULT).effect,
                     SY_MAYBE_APPLIED);
}

TEST(doubt_sticks_until_the_server_settles_it)
{
    ck_assert(sy_may_be_applied(false, SY_MAYBE_APPLIED));
    ck_assert(!sy_may_be_applied(false, SY_REJECTED));
    ck_assert(sy_may_be_applied(true, SY_REJECTED));
    ck_assert(sy_may_be_applied(true, SY_REFUSED));
    ck_assert(!sy_may_be_applied(true, SY_NEVER_APPLIED));
}

TEST(only_a_write_is_ever_unknown)
{
    ck_assert_int_eq(sy_outcome(&plain_write, STEADY_STOP_DONE, true), STEADY_SUCCEEDED);
    ck_assert_int_eq(sy_outcome(&plain_write, STEADY_STOP_BUDGET, true), STEADY_UNKNOWN);
    ck_assert_int_eq(sy_outcome(&plain_write, STEADY_STOP_BUDGET, false), STEADY_FAILED);
    ck_assert_int_eq(sy_outcome(&get, STEADY_STOP_BUDGET, true), STEADY_FAILED);
}
