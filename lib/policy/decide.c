#include "policy/decide.h"

static bool is_safe(const struct sy_retry_input *input, int64_t retry_at_us)
{
    const struct sy_call_facts *call = &input->call;
    if (!input->streams_repeat)
        return false;
    if (call->may_be_applied)
        return sy_is_repeatable(&call->safety, call->key_expires_us, retry_at_us);
    /* With nothing applied, it no longer matters when the server forgets the key. */
    return input->classification.effect == SY_REFUSED ||
           sy_is_repeatable(&call->safety, SY_NEVER, input->now_us);
}

static struct sy_decision plan_wait(const struct sy_retry_input *input)
{
    const struct sy_call_facts *call = &input->call;
    struct sy_decision plan = {.retries = true, .reason = STEADY_WAIT_BACKOFF};
    plan.backoff_us = input->goes_on
                          ? sy_backoff_us(&input->backoff, 0, 0, input->random)
                          : sy_backoff_us(&input->backoff, input->attempts + input->refusals - 1,
                                          call->backoff_us, input->random);
    plan.wait_us = sy_max(plan.backoff_us, input->least_wait_us);
    /* An attempt that ran beside this one may have been asked for a longer wait. */
    const int64_t left_us = call->not_before_us - input->now_us;
    const int64_t hint_us = sy_max(input->hint_us, left_us > 0 ? left_us : -1);
    plan.is_asked = call->is_patient && (hint_us >= 0 || input->classification.pushed_back);
    if (hint_us < 0)
        return plan;
    /* Jitter alone must not push a wait that fits past the deadline, nor add minutes to an hour. */
    const int64_t slack_us = plan.is_asked
                                 ? 2 * SY_SECOND
                                 : sy_span_us(sy_add(input->now_us, hint_us), call->start_by_us);
    const int64_t hinted_us =
        sy_min(sy_hinted_wait_us(hint_us, input->random), sy_add(hint_us, slack_us / 2));
    if (hinted_us > plan.wait_us) {
        plan.wait_us = hinted_us;
        plan.reason = STEADY_WAIT_RETRY_AFTER;
    }
    return plan;
}

/* The latest start of the retry. Waits that a patient call leaves out do not use up its deadline.
 */
static int64_t latest_start_us(const struct sy_retry_input *input, const struct sy_decision *retry)
{
    struct sy_call_facts call = input->call;
    const int64_t counted_us = retry->is_asked ? 0 : retry->wait_us;
    if (!call.is_patient || sy_add(input->now_us, counted_us) > call.start_by_us)
        return call.start_by_us;
    if (input->hint_us > input->max_wait_us)
        return input->now_us;
    sy_call_stop_deadline(&call, input->now_us);
    return call.start_by_us;
}

static struct sy_decision stop(steady_stop why)
{
    return (struct sy_decision){.stop = why};
}

/* Asked last, so that only a retry which passed every other gate pays. */
static struct sy_decision pay_for(struct sy_decision retry, const struct sy_retry_input *input)
{
    const bool may_wait = input->wait_for_ready && input->budget_may_grow;
    retry.is_paid = !(may_wait && input->budget_is_owed) && input->pay(input);
    return retry.is_paid || may_wait ? retry : stop(STEADY_STOP_BUDGET);
}

struct sy_decision sy_decide(const struct sy_retry_input *input)
{
    if (input->classification.retryability == SY_SUCCESS)
        return stop(STEADY_STOP_DONE);
    if (input->was_cancelled)
        return stop(STEADY_STOP_CANCELLED);
    if ((input->renews_token || input->was_stalled) && input->streams_repeat)
        return (struct sy_decision){.retries = true, .is_free = true};
    if (input->was_cut_off)
        return stop(STEADY_STOP_DEADLINE);

    /* Useful? */
    if (input->classification.retryability == SY_PERMANENT || input->was_told_no)
        return stop(STEADY_STOP_PERMANENT);

    /* Safe? */
    const struct sy_decision retry = plan_wait(input);
    const int64_t retry_at_us = sy_add(input->now_us, retry.wait_us);
    const int64_t start_by_us = latest_start_us(input, &retry);
    const bool is_in_time = retry_at_us <= start_by_us && retry_at_us != SY_NEVER;
    if (!is_safe(input, is_in_time ? retry_at_us : input->now_us))
        return stop(STEADY_STOP_UNSAFE);

    if (input->attempts >= input->max_attempts && !input->goes_on && !input->is_forgiven)
        return stop(STEADY_STOP_ATTEMPTS);

    /* In time? An origin that is held, or whose circuit we would wait for, lengthens the wait. */
    const bool is_shut_out = input->obstacle.verdict == SY_CIRCUIT_OPEN && !input->wait_for_ready;
    if (input->is_in_outage)
        return stop(input->obstacle.verdict == SY_CIRCUIT_OPEN ? STEADY_STOP_CIRCUIT_OPEN
                                                               : STEADY_STOP_DEADLINE);
    if (!is_in_time || (!is_shut_out && input->obstacle.until_us > start_by_us))
        return stop(STEADY_STOP_DEADLINE);

    if (!input->goes_on && sy_add(input->now_us, sy_max(input->hint_us, 0)) > input->retry_by_us)
        return stop(STEADY_STOP_DEADLINE);

    if (is_shut_out)
        return stop(STEADY_STOP_CIRCUIT_OPEN);
    /* Affordable? */
    return input->goes_on ? retry : pay_for(retry, input);
}
