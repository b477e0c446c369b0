#include "guard/origin.h"

#define SAYS(state)                                                               \
    {                                                                             \
        .health = (state), .hint_us = -1, .quota.remaining = -1, .latency_us = -1 \
    }

const struct sy_observation ACCEPTED = SAYS(SY_HEALTH_ANSWERED);
const struct sy_observation FAILED = SAYS(SY_HEALTH_FAILED);
const struct sy_observation CANCELLED = SAYS(SY_HEALTH_UNKNOWN);

struct sy_observation pushed_back(int64_t hint_ms)
{
    struct sy_observation observation = ACCEPTED;
    observation.pushed_back = true;
    observation.hint_us = hint_ms * SY_MILLISECOND;
    return observation;
}

struct origin new_origin(void)
{
    return (struct origin){
        .rules = {.budget_ratio = 0.1, .budget_reserve = 10, .breaker = true, .throttle = true},
        .now_us = 1000 * SY_SECOND,
        .random = 0.5,
    };
}

void pass_ms(struct origin *origin, int64_t duration_ms)
{
    origin->now_us += duration_ms * SY_MILLISECOND;
}

struct sy_admission ask(struct origin *origin, enum sy_purpose purpose, struct sy_ticket *ticket)
{
    struct sy_ticket unused;
    origin->demand.purpose = purpose;
    origin->demand.expires_us = origin->now_us + ATTEMPT_LIMIT_US;
    return sy_guard_admit(&origin->guard, &origin->rules, &origin->demand, origin->now_us,
                          ticket ? ticket : &unused);
}

struct sy_ticket start(struct origin *origin)
{
    struct sy_ticket ticket;
    require(ask(origin, SY_FIRST_ATTEMPT, &ticket).verdict == SY_ADMITTED);
    return ticket;
}

struct sy_ticket start_in_turn(struct origin *origin)
{
    for (;;) {
        struct sy_ticket ticket;
        const struct sy_admission admission = ask(origin, SY_FIRST_ATTEMPT, &ticket);
        if (admission.verdict == SY_ADMITTED)
            return ticket;
        require(admission.until_us > origin->now_us);
        origin->now_us = admission.until_us;
    }
}

int start_all(struct origin *origin)
{
    int started = 0;
    while (started < 1000 && ask(origin, SY_FIRST_ATTEMPT, NULL).verdict == SY_ADMITTED)
        started++;
    return started;
}

void finish(struct origin *origin, struct sy_ticket ticket, struct sy_observation observation)
{
    sy_guard_record(&origin->guard, &origin->rules, &ticket, &observation, origin->now_us,
                    origin->random);
}

void attempts(struct origin *origin, int count, struct sy_observation observation, int64_t each_ms)
{
    for (int i = 0; i < count; i++) {
        const struct sy_ticket ticket = start_in_turn(origin);
        pass_ms(origin, each_ms);
        finish(origin, ticket, observation);
    }
}

struct sy_guard_view view(const struct origin *origin)
{
    return sy_guard_view(&origin->guard, origin->now_us);
}
