#include "policy/classify.h"
#include "support/test.h"

static const struct sy_retry_safety plain = {0};
static const struct sy_retry_safety get = {
    .is_read = true, .accepts_not_modified = true, .is_idempotent = true};
static const struct sy_retry_safety deduped = {.dedupes = true};
static const struct sy_retry_safety own_key = {.has_callers_key = true};
static const struct sy_retry_safety receipt = {.dedupes = true, .is_fetching_receipt = true};

/* An attempt, sent unless it says otherwise, and the options that judge it. */
struct given {
    int status;
    steady_fault fault;
    bool is_unsent;
    bool has_hint;
    bool quota_is_spent;
    const char *should_retry;
    const char *replayed;
    const char *body;
    const char *rules;
    const char *profiles;
    steady_class classifier;
    bool retries_all;
};

static struct sy_classification classify(const struct sy_retry_safety *safety, struct given given)
{
    const struct sy_rules rules = {given.rules, given.profiles,   "Retry-Me", "Was-Replayed",
                                   409,         given.retries_all};
    steady_headers headers = {0};
    struct sy_buffer body = {0};
    if (given.should_retry)
        sy_headers_add(&headers, "Retry-Me", given.should_retry);
    if (given.replayed)
        sy_headers_add(&headers, "Was-Replayed", given.replayed);
    sy_buffer_append_text(&body, given.body ? given.body : "");
    const struct sy_attempt_facts facts = {.sent = !given.is_unsent,
                                           .has_hint = given.has_hint,
                                           .quota_is_spent = given.quota_is_spent,
                                           .status = given.status,
                                           .fault = given.fault,
                                           .headers = &headers,
                                           .body = given.fault ? NULL : &body,
                                           .callers_verdict = given.classifier};
    const struct sy_classification attempt = sy_classify(&rules, safety, &facts);
    sy_headers_free(&headers);
    sy_buffer_free(&body);
    return attempt;
}

#define CUT .fault = STEADY_FAULT_TRUNCATED
#define BUSY .body = "{\"code\":704}"

static const struct {
    const struct sy_retry_safety *safety;
    struct given given;
    enum sy_retryability retryability;
    enum sy_effect effect;
} cases[] = {
    {&plain, {.status = 200}, SY_SUCCESS, SY_MAYBE_APPLIED},
    {&plain, {.status = 299}, SY_SUCCESS, SY_MAYBE_APPLIED},
    {&get, {.status = 304}, SY_SUCCESS, SY_MAYBE_APPLIED},
    {&plain, {.status = 304}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 302}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 307}, SY_PERMANENT, SY_REJECTED},
    {&plain, {.status = 308}, SY_PERMANENT, SY_REJECTED},
    {&plain, {.status = 400}, SY_PERMANENT, SY_REJECTED},
    {&plain, {.status = 403}, SY_PERMANENT, SY_REJECTED},
    {&plain, {.status = 403, .has_hint = true}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.status = 403, .quota_is_spent = true}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.status = 408}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 425}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.status = 429}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.status = 499}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 500, .has_hint = true}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 501}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 502}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 503}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 503, .has_hint = true}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 504}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 520}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 524}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 525}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 529, .has_hint = true}, SY_TRANSIENT, SY_MAYBE_APPLIED},

    /* Faults. */
    {&plain, {.is_unsent = true, .fault = STEADY_FAULT_RESOLVE}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.is_unsent = true, .fault = STEADY_FAULT_CONNECT}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.is_unsent = true, .fault = STEADY_FAULT_TLS}, SY_PERMANENT, SY_REFUSED},
    {&plain, {.fault = STEADY_FAULT_LOST}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.fault = STEADY_FAULT_TIMEOUT}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.fault = STEADY_FAULT_CANCELLED}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 200, CUT}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 200, .fault = STEADY_FAULT_TOO_LARGE}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 429, CUT}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.status = 429, .fault = STEADY_FAULT_MALFORMED}, SY_PERMANENT, SY_MAYBE_APPLIED},

    /* Keys. */
    {&plain, {.status = 409}, SY_PERMANENT, SY_REJECTED},
    {&deduped, {.status = 409}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&own_key, {.status = 409}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&own_key, {.status = 400}, SY_PERMANENT, SY_REJECTED},
    {&plain, {.status = 402}, SY_PERMANENT, SY_REJECTED},
    {&deduped, {.status = 402}, SY_PERMANENT, SY_REJECTED},
    {&deduped, {.status = 400, .replayed = "true"}, SY_PERMANENT, SY_NEVER_APPLIED},
    {&deduped, {.status = 400, .replayed = "false"}, SY_PERMANENT, SY_REJECTED},
    {&deduped, {.status = 408, .replayed = "true"}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&deduped, {.status = 500, .replayed = "true"}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&receipt, {.status = 409}, SY_PERMANENT, SY_REJECTED},
    {&receipt, {.status = 400, .replayed = "true"}, SY_PERMANENT, SY_REJECTED},
    {&receipt, {.status = 402, .rules = "402 declined"}, SY_PERMANENT, SY_REJECTED},

    /* Verdicts. */
    {&plain, {.status = 503, .rules = "503 refused"}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.status = 501, .rules = "501 transient"}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 404, .rules = "404 transient"}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.status = 500, .rules = "5xx permanent"}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 408, .rules = "4xx permanent"}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&deduped, {.status = 409, .rules = "4xx transient"}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 400, .rules = "400 unknown"}, SY_PERMANENT, SY_MAYBE_APPLIED},
    {&plain,
     {.status = 200, BUSY, .rules = "200 code=704 declined"},
     SY_PERMANENT,
     SY_NEVER_APPLIED},
    {&plain, {.status = 200, BUSY, .rules = "200 code=70 declined"}, SY_SUCCESS, SY_MAYBE_APPLIED},
    {&plain,
     {.status = 422, BUSY, .rules = "422 code=704 in-flight"},
     SY_TRANSIENT,
     SY_MAYBE_APPLIED},
    {&plain,
     {.status = 422, CUT, .rules = "422 code=704 in-flight"},
     SY_TRANSIENT,
     SY_MAYBE_APPLIED},
    {&plain,
     {.status = 422, .body = "{\"co", .rules = "422 code=704 in-flight"},
     SY_TRANSIENT,
     SY_MAYBE_APPLIED},
    {&plain,
     {.status = 422, .body = "<p>", .rules = "422 code=704 in-flight"},
     SY_PERMANENT,
     SY_REJECTED},
    {&plain, {.status = 422, CUT, .rules = "422 code=704 declined"}, SY_TRANSIENT, SY_REJECTED},
    {&plain, {.status = 200, .classifier = STEADY_CLASS_DECLINED}, SY_PERMANENT, SY_NEVER_APPLIED},
    {&plain, {.status = 500, .classifier = STEADY_CLASS_REFUSED}, SY_TRANSIENT, SY_REFUSED},
    {&plain, {.status = 400, .classifier = STEADY_CLASS_IN_FLIGHT}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 429, .classifier = STEADY_CLASS_UNKNOWN}, SY_PERMANENT, SY_MAYBE_APPLIED},

    /* Who may overrule whom. */
    {&get, {.status = 400, .should_retry = "true"}, SY_TRANSIENT, SY_REJECTED},
    {&get, {.status = 429, .should_retry = "false"}, SY_PERMANENT, SY_REFUSED},
    {&get, {.status = 200, .should_retry = "true"}, SY_SUCCESS, SY_MAYBE_APPLIED},
    {&get,
     {.status = 500, .fault = STEADY_FAULT_TOO_LARGE, .should_retry = "true"},
     SY_PERMANENT,
     SY_MAYBE_APPLIED},
    {&get,
     {.status = 500, .replayed = "true", .should_retry = "true"},
     SY_PERMANENT,
     SY_MAYBE_APPLIED},
    {&get,
     {.status = 500, .should_retry = "true", .profiles = "500 permanent"},
     SY_PERMANENT,
     SY_MAYBE_APPLIED},
    {&get,
     {.status = 500, .rules = "5xx transient", .profiles = "500 declined"},
     SY_TRANSIENT,
     SY_MAYBE_APPLIED},
    {&get,
     {.status = 503, .rules = "503 refused", .classifier = STEADY_CLASS_PERMANENT},
     SY_PERMANENT,
     SY_MAYBE_APPLIED},
    {&plain,
     {.status = 422, .profiles = "422 in-flight", .classifier = STEADY_CLASS_PERMANENT},
     SY_PERMANENT,
     SY_MAYBE_APPLIED},
    {&get,
     {.status = 500, .replayed = "true", .classifier = STEADY_CLASS_TRANSIENT},
     SY_TRANSIENT,
     SY_MAYBE_APPLIED},
    {&get, {.status = 200, .classifier = STEADY_CLASS_TRANSIENT}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&get, {.status = 200, .classifier = STEADY_CLASS_PERMANENT}, SY_PERMANENT, SY_MAYBE_APPLIED},

    /* Retrying all errors changes no effect. */
    {&plain, {.status = 404, .retries_all = true}, SY_TRANSIENT, SY_REJECTED},
    {&plain, {.status = 501, .retries_all = true}, SY_TRANSIENT, SY_MAYBE_APPLIED},
    {&plain, {.status = 200, .retries_all = true}, SY_SUCCESS, SY_MAYBE_APPLIED},
    {&plain,
     {.fault = STEADY_FAULT_MALFORMED, .retries_all = true},
     SY_TRANSIENT,
     SY_MAYBE_APPLIED},
    {&plain,
     {.fault = STEADY_FAULT_CANCELLED, .retries_all = true},
     SY_PERMANENT,
     SY_MAYBE_APPLIED},
    {&plain,
     {.status = 402, .profiles = "402 declined", .retries_all = true},
     SY_PERMANENT,
     SY_NEVER_APPLIED},
};

TEST_EACH(an_attempt_has_its_retryability_and_effect, cases)
{
    const struct sy_classification attempt = classify(cases[row].safety, cases[row].given);
    ck_assert_int_eq(attempt.retryability, cases[row].retryability);
    ck_assert_int_eq(attempt.effect, cases[row].effect);
}

TEST(no_header_makes_proof_of_what_a_gateway_can_send)
{
    static const char *const flags[] = {NULL, "true", "false"};
    for (int status = 400; status < 600; status++)
        for (int n = 0; n < 72 && (status == 408 || status >= 499); n++) {
            const struct given given = {.status = status,
                                        .has_hint = n % 2,
                                        .quota_is_spent = n / 2 % 2,
                                        .retries_all = n / 4 % 2,
                                        .should_retry = flags[n / 8 % 3],
                                        .replayed = flags[n / 24]};
            ck_assert_int_eq(classify(&deduped, given).effect, SY_MAYBE_APPLIED);
        }
}

static const struct {
    struct given given;
    enum sy_health health;
    bool pushed_back;
} healths[] = {
    {{.status = 404}, SY_HEALTH_ANSWERED, false},
    {{.status = 429}, SY_HEALTH_ANSWERED, true},
    {{.status = 429, .rules = "429 permanent"}, SY_HEALTH_ANSWERED, false},
    {{.status = 403, .has_hint = true}, SY_HEALTH_ANSWERED, true},
    {{.status = 501}, SY_HEALTH_FAILED, false},
    {{.status = 503}, SY_HEALTH_FAILED, false},
    {{.status = 503, .has_hint = true}, SY_HEALTH_FAILED, true},
    {{.status = 529, .has_hint = true}, SY_HEALTH_FAILED, true},
    {{.status = 502, .has_hint = true}, SY_HEALTH_FAILED, false},
    {{.status = 503, .rules = "503 refused"}, SY_HEALTH_FAILED, true},
    {{.is_unsent = true, .fault = STEADY_FAULT_CONNECT}, SY_HEALTH_FAILED, false},
    {{.is_unsent = true, .fault = STEADY_FAULT_LOCAL}, SY_HEALTH_UNKNOWN, false},
    {{.fault = STEADY_FAULT_CANCELLED}, SY_HEALTH_UNKNOWN, false},
};

TEST_EACH(only_the_origins_own_failures_count_against_it, healths)
{
    const struct sy_classification attempt = classify(&get, healths[row].given);
    ck_assert_int_eq(attempt.health, healths[row].health);
    ck_assert_int_eq(attempt.pushed_back, healths[row].pushed_back);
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
    ck_assert_int_eq(sy_outcome(&plain, STEADY_STOP_DONE, true), STEADY_SUCCEEDED);
    ck_assert_int_eq(sy_outcome(&plain, STEADY_STOP_BUDGET, true), STEADY_UNKNOWN);
    ck_assert_int_eq(sy_outcome(&plain, STEADY_STOP_BUDGET, false), STEADY_FAILED);
    ck_assert_int_eq(sy_outcome(&get, STEADY_STOP_BUDGET, true), STEADY_FAILED);
}
