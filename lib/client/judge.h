/* Gathering an ended attempt's facts for the policy, the history and those who watch. */
#ifndef SY_CLIENT_JUDGE_H
#define SY_CLIENT_JUDGE_H

#include "client/flight.h"

struct sy_ending {
    int64_t now_us;
    int64_t hint_us;
    steady_fault fault;
    struct sy_classification judgement;
    struct sy_observation observation;
};

/* Also keeps a complete reply, and any doubt about a write, in the call. The classifier is asked
 * only about an attempt that ran its course. */
struct sy_ending sy_attempt_judge(struct sy_flight *flight, bool ran_its_course);

#endif
