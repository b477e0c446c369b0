/* What protects one origin: its budget, breaker and throttle, asked as one. */
#ifndef SY_POLICY_GUARD_H
#define SY_POLICY_GUARD_H

#include "policy/allowance.h"
#include "policy/breaker.h"
#include "policy/budget.h"
#include "policy/latency.h"
#include "policy/throttle.h"

/* Zeroed, it is new. It holds only fixed-width numbers, as it may live in a group's file. */
struct sy_guard {
    struct sy_budget budget;
    struct sy_breaker breaker;
    struct sy_throttle throttle;
    struct sy_allowance allowance;
    struct sy_latency latency;
    struct sy_window in_flight; /* by their starting second, so a dead process's are forgotten */
    int64_t turn_us;            /* of the latest attempt that was paced */
    int64_t turn_ns;            /* its fraction, which matters at high rates */
    uint64_t is_shared;         /* by unrelated origins, so that only its budget applies */

    /* The latest admission's rules, for those who only look. */
    int64_t budget_reserve;
    uint64_t known_per_megasecond;
};

struct sy_guard_rules {
    double budget_ratio;
    int64_t budget_reserve;
    double rate_per_s;   /* a known limit, or 0 */
    int64_t max_wait_us; /* the longest that a patient call waits out push-back */
    bool is_patient;     /* its deadline stands still while it waits for the origin */
    bool has_auto_deadline;
    bool breaker;
    bool throttle; /* off: push-back and RateLimit are ignored; a known rate still paces */
    bool wait_for_ready;
};

enum sy_purpose {
    SY_FIRST_ATTEMPT, /* earns */
    SY_UNPAID_RETRY,  /* pays on admission */
    SY_PAID_ATTEMPT,  /* a retry that has paid, or a free resend with a fresh token */
    SY_HEDGE          /* pays on admission, and is never the probe */
};

/* An attempt that asks to start, and what its client has for the same origin. */
struct sy_demand {
    enum sy_purpose purpose;
    int64_t expires_us; /* if it is the breaker's probe, its place frees itself then */
    bool is_cautious;   /* the concurrency is "auto" */
    int64_t in_flight;
    int64_t successes;
    int64_t queued_firsts; /* each of which will earn */
    int64_t unpaid_retries;
    const double *shared_tokens; /* of the budget that endpoints share; NULL for the guard's own */
};

enum sy_verdict {
    SY_ADMITTED,
    SY_CROWDED,      /* ask again when an attempt ends, or at until_us */
    SY_PACED,        /* ask again at until_us */
    SY_HELD,         /* nothing goes before until_us */
    SY_CIRCUIT_OPEN, /* ask again at until_us: the cool-down's end, or soon if a probe is out */
    SY_NO_BUDGET
};

struct sy_admission {
    enum sy_verdict verdict;
    int64_t until_us;
    int64_t asked_until_us; /* when held: the end that the origin asked for, however far off */
};

/* Goes with an admitted attempt, and comes back with its end. */
struct sy_ticket {
    struct sy_turn turn;
    uint32_t probe; /* not 0 if this attempt is the breaker's probe */
};

enum sy_health {
    SY_HEALTH_UNKNOWN,  /* cancelled, or a local fault: it says nothing about the origin */
    SY_HEALTH_ANSWERED, /* any status below 500 */
    SY_HEALTH_FAILED    /* a transport fault or a 5xx */
};

struct sy_observation {
    enum sy_health health;
    bool pushed_back; /* a 429, or a 503 with a hint */
    int64_t hint_us;  /* negative if none */
    struct sy_quota quota;
    int64_t latency_us; /* negative unless it should count towards the hedging delay */
};

/* Asks the breaker, the throttle and the budget. Only an admission changes what they hold, and then
 * fills the ticket. */
struct sy_admission sy_guard_admit(struct sy_guard *guard, const struct sy_guard_rules *rules,
                                   const struct sy_demand *demand, int64_t now_us,
                                   struct sy_ticket *ticket);

/* Called once for each ticket. random is uniform in [0, 1). */
void sy_guard_record(struct sy_guard *guard, const struct sy_guard_rules *rules,
                     const struct sy_ticket *ticket, const struct sy_observation *observation,
                     int64_t now_us, double random);

/* What stands in a new attempt's way, without changing anything: SY_CIRCUIT_OPEN while the circuit
 * is not closed (until_us is in the past once a probe may go), else SY_HELD, else SY_ADMITTED. */
struct sy_admission sy_guard_obstacle(const struct sy_guard *guard,
                                      const struct sy_guard_rules *rules, int64_t now_us);

/* Pays for one retry ahead of its wait, or gives that token back if it never starts. */
bool sy_guard_pay(struct sy_guard *guard, const struct sy_guard_rules *rules, int64_t now_us);
void sy_guard_refund(struct sy_guard *guard, const struct sy_guard_rules *rules, int64_t now_us);

/* Whether a new guard would do as well, but for its surplus and its reply times. */
bool sy_guard_is_at_rest(const struct sy_guard *guard, int64_t now_us);

/* For a group that finds the probe's process dead. */
bool sy_guard_is_probing(const struct sy_guard *guard);
void sy_guard_abandon_probe(struct sy_guard *guard);

/* The origin's recent 95th percentile, or SY_NEVER while too few replies have been timed. */
int64_t sy_guard_hedge_delay_us(const struct sy_guard *guard);

/* For metrics and status. */
struct sy_guard_view {
    double tokens;
    enum {
        SY_CLOSED,
        SY_OPEN,
        SY_HALF_OPEN
    } circuit;
    int64_t open_for_us; /* what is left of the cool-down */
    uint64_t openings;
    double pace_per_s;   /* 0 if unpaced */
    int64_t held_for_us; /* what is left of a hold */
    uint64_t cuts;
};

/* Uses the reserve and rate of the latest admission. */
struct sy_guard_view sy_guard_view(const struct sy_guard *guard, int64_t now_us);

#endif
