/* One guard on a fake clock. */
#ifndef TESTS_GUARD_ORIGIN_H
#define TESTS_GUARD_ORIGIN_H

#include "policy/guard.h"
#include "support/test.h"

/* For loops: unlike ck_assert, it costs nothing when it passes. */
#define require(condition) ((condition) ? (void)0 : ck_abort_msg("%s is false", #condition))

#define ATTEMPT_LIMIT_US (5 * SY_SECOND)

struct origin {
    struct sy_guard guard;
    struct sy_guard_rules rules;
    struct sy_demand demand;
    int64_t now_us;
    double random; /* given to every record */
};

extern const struct sy_observation ACCEPTED;
extern const struct sy_observation FAILED;
extern const struct sy_observation CANCELLED;

/* A 429. hint_ms is negative for none. */
struct sy_observation pushed_back(int64_t hint_ms);

/* A new origin under the default options. */
struct origin new_origin(void);

void pass_ms(struct origin *origin, int64_t duration_ms);

/* ticket may be NULL. */
struct sy_admission ask(struct origin *origin, enum sy_purpose purpose, struct sy_ticket *ticket);

/* Starts a first attempt, which must be admitted now. */
struct sy_ticket start(struct origin *origin);

/* Starts a first attempt, moving the clock on until it is admitted. */
struct sy_ticket start_in_turn(struct origin *origin);

/* Starts as many first attempts as are admitted now, up to 1,000, and returns how many. */
int start_all(struct origin *origin);

void finish(struct origin *origin, struct sy_ticket ticket, struct sy_observation observation);

/* Makes attempts one after another, each in its turn and lasting each_ms. */
void attempts(struct origin *origin, int count, struct sy_observation observation, int64_t each_ms);

struct sy_guard_view view(const struct origin *origin);

#endif
