#include "attempt/clock.h"

#include "attempt/flow.h"

#define AUTO_IDLE_US (30 * SY_SECOND)

static int64_t due_us(const struct sy_attempt *attempt)
{
    return sy_min(attempt->ends_us, attempt->idle_ends_us);
}

/* A timer that is early is left alone, since every piece of a body puts it off. */
static void arm(struct sy_attempt *attempt)
{
    if (!sy_heap_holds(&attempt->timer.node) || attempt->timer.node.key > due_us(attempt))
        sy_timer_set(attempt->loop, &attempt->timer, due_us(attempt));
}

static void on_timer(struct sy_timer *timer)
{
    struct sy_attempt *attempt = SY_OWNER(timer, struct sy_attempt, timer);
    const int64_t now_us = sy_loop_now_us(attempt->loop);
    if (now_us < due_us(attempt)) {
        arm(attempt);
        return;
    }
    sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TIMEOUT, "%s",
                     now_us >= attempt->ends_us ? "no reply within attempt-timeout"
                                                : "the body stood still for idle-timeout");
    attempt->callbacks->on_end(attempt);
}

void sy_attempt_start_clock(struct sy_attempt *attempt, int64_t now_us)
{
    attempt->ends_us = sy_add(now_us, attempt->plan->settings->attempt_timeout_us);
    attempt->idle_ends_us = SY_NEVER;
    attempt->timer.fire = on_timer;
    arm(attempt);
}

static int64_t idle_timeout_us(const struct sy_settings *settings, bool stops_deadline)
{
    if (settings->idle_timeout_us != SY_AUTO)
        return settings->idle_timeout_us;
    return stops_deadline || settings->deadline_us == SY_NEVER ? AUTO_IDLE_US : SY_NEVER;
}

void sy_attempt_pause_clock(struct sy_attempt *attempt)
{
    attempt->is_paused = attempt->was_paused = true;
    attempt->idle_ends_us = SY_NEVER;
}

void sy_attempt_note_movement(struct sy_attempt *attempt, bool is_streamed)
{
    const struct sy_settings *settings = attempt->plan->settings;
    if (attempt->is_streaming && sy_flow_is_paused(attempt))
        sy_attempt_pause_clock(attempt);
    const bool stops_deadline =
        settings->deadline_us == SY_AUTO && (is_streamed || !settings->deadline_includes_bodies);
    const int64_t idle_us = idle_timeout_us(settings, stops_deadline);
    if (!stops_deadline && idle_us == SY_NEVER)
        return;
    const int64_t now_us = sy_loop_now_us(attempt->loop);
    attempt->idle_ends_us = attempt->is_paused ? SY_NEVER : sy_add(now_us, idle_us);
    arm(attempt);
    if (stops_deadline && !attempt->stops_deadline) {
        attempt->stops_deadline = true;
        attempt->callbacks->on_body(attempt, true, now_us);
    }
}

void sy_attempt_end_body(struct sy_attempt *attempt)
{
    attempt->idle_ends_us = SY_NEVER;
    if (attempt->stops_deadline) {
        attempt->stops_deadline = false;
        attempt->callbacks->on_body(attempt, false, sy_loop_now_us(attempt->loop));
    }
}

void sy_attempt_set_deadline(struct sy_attempt *attempt, const struct sy_call_facts *call)
{
    attempt->call.deadline_us = call->deadline_us;
    attempt->call.start_by_us = call->start_by_us;
    attempt->exchange.send_by_us = sy_send_by_us(&attempt->call);
}

bool sy_attempt_was_stalled(const struct sy_attempt *attempt, int64_t now_us)
{
    return attempt->is_started && attempt->exchange.fault == STEADY_FAULT_TIMEOUT &&
           now_us - SY_STALL_US > sy_min(attempt->ends_us, attempt->call.deadline_us);
}
