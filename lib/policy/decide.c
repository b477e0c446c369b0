#include "policy/decide.h"

bool sy_is_repeatable(const struct sy_retry_safety *terms, int64_t key_expires_us, int64_t at_us)
{
    return terms->is_idempotent || terms->is_fetching_receipt ||
           (terms->dedupes && at_us < key_expires_us);
}

static bool is_safe(const struct sy_situation *call, int64_t retry_at_us)
{
    if (!call->streams_repeat)
        return false;
    if (call->may_be_applied)
        return sy_is_repeatable(&call->terms, call->key_expires_us, retry_at_us);
    /* With nothing applied, it no longer matters when the server forgets the key. */
    return call->judgement.effect == SY_REFUSED ||
           sy_is_repeatable(&call->terms, SY_NEVER, call->now_us);
}

static struct sy_decision plan_wait(const struct sy_situation *call)
{
    struct sy_decision plan = {.retries = true, .reason = STEADY_WAIT_BACKOFF};
    plan.backoff_us =
        sy_backoff_us(&call->backoff, call->attempts - 1, call->previous_backoff_us, call->random);
    plan.wait_us = plan.backoff_us;
    if (call->hint_us < 0)
        return plan;
    /* Jitter alone must not push a wait that fits past the deadline. */
    const int64_t slack_us = sy_max(call->start_by_us - sy_add(call->now_us, call->hint_us), 0);
    const int64_t hinted_us =
        sy_min(sy_hinted_wait_us(call->hint_us, call->random), sy_add(call->hint_us, slack_us / 2));
    if (hinted_us > plan.wait_us) {
        plan.wait_us = hinted_us;
        plan.reason = STEADY_WAIT_RETRY_AFTER;
    }
    return plan;
}

static struct sy_decision stop(steady_stop why)
{
    return (struct sy_decision){.stop = why};
}

struct sy_decision sy_decide(const struct sy_situation *call, struct sy_guard *guard,
                             const struct sy_guard_rules *rules)
{
    if (call->judgement.retryability == SY_SUCCESS)
        return stop(STEADY_STOP_DONE);
    if (call->was_cut_off)
        return stop(STEADY_STOP_DEADLINE);

    /* Useful? */
    if (call->judgement.retryability == SY_PERMANENT)
        return stop(STEADY_STOP_PERMANENT);

    /* Safe? */
    struct sy_decision retry = plan_wait(call);
    const int64_t retry_at_us = sy_add(call->now_us, retry.wait_us);
    const bool is_in_time = retry_at_us <= call->start_by_us && retry_at_us != SY_NEVER;
    if (!is_safe(call, is_in_time ? retry_at_us : call->now_us))
        return stop(STEADY_STOP_UNSAFE);

    if (call->attempts >= call->max_attempts)
        return stop(STEADY_STOP_ATTEMPTS);

    /* In time? An origin that is held, or whose circuit we would wait for, lengthens the wait. */
    const struct sy_admission obstacle = sy_guard_obstacle(guard, rules, call->now_us);
    const bool is_shut_out = obstacle.verdict == SY_CIRCUIT_OPEN && !rules->wait_for_ready;
    if (!is_in_time || (!is_shut_out && obstacle.until_us > call->start_by_us))
        return stop(STEADY_STOP_DEADLINE);

    if (is_shut_out)
        return stop(STEADY_STOP_CIRCUIT_OPEN);

    /* Affordable? Asked last, so that only a retry which passed every other gate pays. */
    const bool may_wait = rules->wait_for_ready && call->budget_may_grow;
    retry.is_paid = !(may_wait && call->budget_is_owed) && sy_guard_pay(guard, rules, call->now_us);
    return retry.is_paid || may_wait ? retry : stop(STEADY_STOP_BUDGET);
}
