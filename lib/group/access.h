/* Using an origin's guard. Each function takes the group's lock and gives it back. */
#ifndef SY_GROUP_ACCESS_H
#define SY_GROUP_ACCESS_H

#include "group/group.h"

/* Names a guard. The text is borrowed, and row starts zeroed. */
struct sy_guard_ref {
    steady_group *group;
    const char *origin;
    const char *scope; /* "" for none */
    struct sy_row_ref row;
};

/* As sy_guard_admit. */
struct sy_admission sy_group_admit(struct sy_guard_ref *ref, const struct sy_guard_rules *rules,
                                   const struct sy_demand *demand, int64_t now_us,
                                   struct sy_ticket *ticket);

/* As sy_guard_record, and returns what then stands in a new attempt's way. */
struct sy_admission sy_group_record(struct sy_guard_ref *ref, const struct sy_guard_rules *rules,
                                    const struct sy_ticket *ticket,
                                    const struct sy_observation *observation, int64_t now_us,
                                    double random);

/* What the budget holds. */
double sy_group_tokens(struct sy_guard_ref *ref, const struct sy_guard_rules *rules,
                       int64_t now_us);

/* As sy_guard_pay and sy_guard_refund. */
bool sy_group_pay(struct sy_guard_ref *ref, const struct sy_guard_rules *rules, int64_t now_us);
void sy_group_refund(struct sy_guard_ref *ref, const struct sy_guard_rules *rules, int64_t now_us);

/* For a first attempt that another guard admitted. */
void sy_group_earn(struct sy_guard_ref *ref, const struct sy_guard_rules *rules, int64_t now_us);

/* As sy_guard_hedge_delay_us. */
int64_t sy_group_usual_latency_us(struct sy_guard_ref *ref, int64_t now_us);

#endif
