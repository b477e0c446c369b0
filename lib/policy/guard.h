/* What protects one origin: its budget, breaker and throttle, asked as one. */
#ifndef SY_POLICY_GUARD_H
#define SY_POLICY_GUARD_H

#include "policy/breaker.h"
#include "policy/budget.h"
#include "policy/latency.h"
#include "policy/quota.h"
#include "policy/throttle.h"

/* Zeroed, it is new. It holds only fixed-width numbers, as it may live in a group's file. */
struct sy_guard {
    struct sy_budget budget;
    struct sy_breaker breaker;
    struct sy_throttle throttle;
    struct sy_allowance allowance;
    struct sy_latency latency;
    int64_t down_since_us; /* the first failure or push-back since a reply was accepted, or 0 */

    /* The latest admission's rules, for those who only look. */
    int64_t budget_reserve;
    uint64_t known_per_megasecond;
};

struct sy_guard_rules {
    double budget_ratio;
    int64_t budget_reserve;
    double rate_per_s; /* a known limit, or 0 */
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

enum sy_verdict {
    SY_ADMITTED,
    SY_PACED,        /* ask again at until_us */
    SY_HELD,         /* nothing goes before until_us */
    SY_CIRCUIT_OPEN, /* ask again at until_us: the cool-down's end, or soon if a probe is out */
    SY_NO_BUDGET
};

struct sy_admission {
    enum sy_verdict verdict;
    int64_t until_us;
    int64_t down_since_us; /* when open or held: since when no attempt has been accepted */
};

/* Goes with an admitted attempt, and comes back with its end. */
struct sy_ticket {
    int64_t started_us;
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
 * fills the ticket. If the attempt is the probe, its slot frees itself at expires_us. */
struct sy_admission sy_guard_admit(struct sy_guard *guard, const struct sy_guard_rules *rules,
                                   enum sy_purpose purpose, int64_t now_us, int64_t expires_us,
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
