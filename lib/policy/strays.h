/* Tells the refusals of a limit, which come close together, from strays, which come at any pace. */
#ifndef SY_POLICY_STRAYS_H
#define SY_POLICY_STRAYS_H

#include "base/common.h"

/* Shares of what the budget could hold, at which the throttle stops being bold, and yields. */
#define SY_AMPLE_SPARE 0.8
#define SY_SCANT_SPARE 0.5

/* Zeroed, nothing is known. */
struct sy_strays {
    uint64_t refusals;   /* a bit for each start, the latest lowest */
    uint64_t trust;      /* replies accepted since the latest long run of refusals */
    uint64_t yields;     /* to sparse refusals, since the budget last had spare */
    double sparse_per_s; /* the most that was accepted while refusals stayed sparse */
    uint64_t are_many;   /* not 0 if they drain the budget whatever the pace */
};

struct sy_refusal {
    uint64_t age; /* how many attempts started after it */
    double spare;
    double pace_per_s;
    double accepted_per_s; /* 0 if too few replies have come to tell */
    bool is_patient;
};

/* A refusal and its neighbours, less those that pass for strays. */
struct sy_cluster {
    int run;    /* in a row */
    int recent; /* among the 16 starts that end with it */
};

struct sy_cluster sy_strays_weigh(struct sy_strays *strays, const struct sy_refusal *refusal);

#endif
