#include "limiter.h"

#include <math.h>
#include <stdlib.h>

/* The mock's clock counts microseconds, which must not leave a caller just short of a time. */
#define SLACK_MS 0.002
#define SLACK_CALLS 1e-6

// clang-format off
const struct limit limits[] = {
    /* name                   kind             calls period burst latency  rows  later after */
    {"fixed 1/s",             FIXED_WINDOW,        1,     1,    0,     50,   500,    0,  0},
    {"fixed 20/s",            FIXED_WINDOW,       20,     1,    0,     50,   500,    0,  0},
    {"fixed 200/s",           FIXED_WINDOW,      200,     1,    0,     50,  2000,    0,  0},
    {"fixed 5000/s",          FIXED_WINDOW,     5000,     1,    0,      5, 30000,    0,  0},
    {"fixed 100/10s",         FIXED_WINDOW,      100,    10,    0,    300,  1000,    0,  0},
    {"fixed 20/m",            FIXED_WINDOW,       20,    60,    0,    500,   500,    0,  0},
    {"fixed 200/m",           FIXED_WINDOW,      200,    60,    0,    100,   700,    0,  0},
    {"fixed 1200/h",          FIXED_WINDOW,     1200,  3600,    0,    100,  4000,    0,  0},
    {"sliding 20/s",          SLIDING_WINDOW,     20,     1,    0,     50,   500,    0,  0},
    {"sliding 500/s",         SLIDING_WINDOW,    500,     1,    0,     20,  5000,    0,  0},
    {"sliding 20/m",          SLIDING_WINDOW,     20,    60,    0,    500,   500,    0,  0},
    {"sliding 1200/h",        SLIDING_WINDOW,   1200,  3600,    0,    100,  4000,    0,  0},
    {"bucket 20/m of 5",      BUCKET,             20,    60,    5,    500,   500,    0,  0},
    {"bucket 2/s of 40",      BUCKET,              2,     1,   40,    200,   500,    0,  0},
    {"bucket 10/s of 1",      BUCKET,             10,     1,    1,     50,   500,    0,  0},
    {"bucket 100/s of 100",   BUCKET,            100,     1,  100,    100,  2000,    0,  0},
    {"bucket 200/s of 20",    BUCKET,            200,     1,   20,     20,  2000,    0,  0},
    {"bucket 200/s of 200",   BUCKET,            200,     1,  200,      1,  2000,    0,  0},
    {"bucket 5000/s of 500",  BUCKET,           5000,     1,  500,      5, 30000,    0,  0},
    {"1 at a time",           CONCURRENCY_CAP,     1,     0,    0,    500,   500,    0,  0},
    {"5 at a time",           CONCURRENCY_CAP,     5,     0,    0,    100,   500,    0,  0},
    {"25 at a time",          CONCURRENCY_CAP,    25,     0,    0,  15000,  1000,    0,  0},
    {"fixed 10 to 200/s",     FIXED_WINDOW,       10,     1,    0,     20,  3000,  200, 10},
    {"fixed 200 to 20/s",     FIXED_WINDOW,      200,     1,    0,     20,  1500,   20,  5},
    {"bucket 20 to 100/s",    BUCKET,             20,     1,   10,     50,  2000,  100, 20},
    {"bucket 100 to 10/s",    BUCKET,            100,     1,   10,     50,  1500,   10, 10},
    {"20 to 4 at a time",     CONCURRENCY_CAP,    20,     0,    0,    200,  1500,    4, 10},
    {"short, fixed 20/s",     FIXED_WINDOW,       20,     1,    0,      1,   100,    0,  0},
    {"short, fixed 20/m",     FIXED_WINDOW,       20,    60,    0,    500,    60,    0,  0},
    {"short, 1 at a time",    CONCURRENCY_CAP,     1,     0,    0,    500,    20,    0,  0},
};
// clang-format on

const size_t limit_count = sizeof limits / sizeof *limits;

static double period_ms(const struct limiter *limiter)
{
    return limiter->limit->period_s * 1000.0;
}

static int calls_at(const struct limit *limit, double now_ms)
{
    const bool is_later = limit->later_calls && now_ms >= limit->later_after_s * 1000.0;
    return is_later ? limit->later_calls : limit->calls;
}

static double window_end_ms(const struct limiter *limiter)
{
    const double windows = (limiter->seen_ms + limiter->phase_ms + SLACK_MS) / period_ms(limiter);
    return (floor(windows) + 1) * period_ms(limiter) - limiter->phase_ms;
}

bool limiter_open(struct limiter *limiter, const struct limit *limit, double phase)
{
    *limiter = (struct limiter){.limit = limit,
                                .phase_ms = phase * limit->period_s * 1000,
                                .ends_ms = calloc((size_t)limit->rows, sizeof(double))};
    return limiter->ends_ms != NULL;
}

void limiter_close(struct limiter *limiter)
{
    free(limiter->ends_ms);
}

int limiter_room(struct limiter *limiter, double now_ms)
{
    const struct limit *limit = limiter->limit;
    const int calls = calls_at(limit, now_ms);
    const double passed_ms = now_ms - limiter->seen_ms;
    limiter->seen_ms = now_ms;
    if (limit->kind == BUCKET) {
        limiter->used = fmax(limiter->used - passed_ms * calls / period_ms(limiter), 0);
        return (int)(limit->burst - limiter->used + SLACK_CALLS);
    }
    while (limiter->first < limiter->count && limiter->ends_ms[limiter->first] <= now_ms + SLACK_MS)
        limiter->first++;
    return (int)fmax(calls - (double)(limiter->count - limiter->first), 0);
}

void limiter_take(struct limiter *limiter, double work_ms)
{
    const enum limiter_kind kind = limiter->limit->kind;
    limiter->used++;
    if (kind == BUCKET || limiter->count == (size_t)limiter->limit->rows)
        return;
    const double end_ms = kind == FIXED_WINDOW     ? window_end_ms(limiter)
                          : kind == SLIDING_WINDOW ? limiter->seen_ms + period_ms(limiter)
                                                   : limiter->seen_ms + work_ms;
    size_t at = limiter->count++;
    for (; at > limiter->first && limiter->ends_ms[at - 1] > end_ms; at--)
        limiter->ends_ms[at] = limiter->ends_ms[at - 1];
    limiter->ends_ms[at] = end_ms;
}

double limiter_reset_ms(const struct limiter *limiter)
{
    if (limiter->limit->kind == BUCKET) {
        const double part = limiter->used - ceil(limiter->used - SLACK_CALLS) + 1;
        return part * period_ms(limiter) / calls_at(limiter->limit, limiter->seen_ms);
    }
    return limiter->first < limiter->count ? limiter->ends_ms[limiter->first] - limiter->seen_ms
                                           : 0;
}

/* Every call takes the mean time, so the callers' own bound is a sliding window of that length. */
double limiter_ideal_ms(const struct limit *limit, double phase, int concurrency)
{
    const struct limit width = {.kind = CONCURRENCY_CAP, .calls = concurrency, .rows = limit->rows};
    struct limiter server = {0};
    struct limiter caller = {0};
    const bool is_open = limiter_open(&server, limit, phase) && limiter_open(&caller, &width, 0);
    double now_ms = 0;
    for (int sent = 0; is_open && sent < limit->rows;) {
        if (limiter_room(&server, now_ms) == 0) {
            now_ms += limiter_reset_ms(&server);
        } else if (limiter_room(&caller, now_ms) == 0) {
            now_ms += limiter_reset_ms(&caller);
        } else {
            limiter_take(&server, limit->latency_ms);
            limiter_take(&caller, limit->latency_ms);
            sent++;
        }
    }
    limiter_close(&server);
    limiter_close(&caller);
    return is_open ? now_ms + limit->latency_ms : -1;
}
