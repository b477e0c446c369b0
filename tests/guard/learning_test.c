/* The throttle against servers whose limit it is not told. A refused call is simply sent again. */
#include "guard/limiter.h"
#include "guard/origin.h"

enum {
    CONCURRENCY = 32
};

struct trial {
    struct limiter limiter;
    int64_t hint_ms;
    int stray_percent;
    int calls;
    int64_t latency_us;
};

struct cost {
    int requests;
    double elapsed_s;
};

struct flight {
    struct sy_ticket ticket;
    bool accepted;
};

static struct cost run(struct trial trial)
{
    struct origin origin = new_origin();
    origin.now_us += (int64_t)test_random_below(SY_SECOND);
    const int64_t began_us = origin.now_us;
    struct flight flights[CONCURRENCY];
    int started = 0;
    int ended = 0;
    for (int done = 0; done < trial.calls;) {
        int64_t next_us = SY_NEVER;
        if (started - ended < sy_min(CONCURRENCY, trial.calls - done)) {
            struct flight *flight = &flights[started % CONCURRENCY];
            const struct sy_admission admission = ask(&origin, SY_PAID_ATTEMPT, &flight->ticket);
            next_us = admission.until_us;
            if (admission.verdict == SY_ADMITTED) {
                flight->accepted = (int)test_random_below(100) >= trial.stray_percent &&
                                   limiter_accepts(&trial.limiter, sy_to_ms(origin.now_us));
                started++;
            }
        }
        const struct flight *oldest = &flights[ended % CONCURRENCY];
        const int64_t reply_us =
            ended < started ? oldest->ticket.started_us + trial.latency_us : SY_NEVER;
        origin.now_us = sy_min(next_us, reply_us);
        if (reply_us <= next_us) {
            finish(&origin, oldest->ticket,
                   oldest->accepted ? ACCEPTED : pushed_back(trial.hint_ms));
            done += oldest->accepted;
            ended++;
        }
    }
    return (struct cost){started, sy_to_ms(origin.now_us - began_us) / 1000};
}

static const struct {
    double per_s;
    double burst;
    int64_t hint_ms;
} limits[] = {
    {20, 0, -1},  {20, 0, 1000},  {20, 2, -1},    {20, 2, 1000},    {20, 20, -1},
    {200, 0, -1}, {200, 0, 1000}, {200, 20, -1},  {200, 20, 1000},  {200, 200, 1000},
    {900, 0, -1}, {900, 0, 1000}, {900, 100, -1}, {900, 100, 1000},
};

static void assert_learnt(int row, int stray_percent, double most_slowdown, double most_traffic)
{
    const int calls = (int)limits[row].per_s * 60;
    const struct cost cost = run((struct trial){
        .limiter = {.per_s = limits[row].per_s, .burst = limits[row].burst},
        .hint_ms = limits[row].hint_ms,
        .stray_percent = stray_percent,
        .calls = calls,
        .latency_us = 500 + (int64_t)test_random_below(20000),
    });
    ck_assert_double_le(cost.elapsed_s, most_slowdown * 60);
    ck_assert_double_le(cost.requests, most_traffic * calls);
}

TEST_EACH(an_unknown_limit_is_learnt, limits)
{
    assert_learnt(row, 0, 1.4, 1.1);
}

TEST_EACH(a_limit_is_also_learnt_among_stray_refusals, limits)
{
    assert_learnt(row, 2, 1.5, 1.3);
}

static const struct {
    int percent;
    int64_t hint_ms;
    double most_slowdown;
} strays[] = {{1, 1000, 1.15}, {2, -1, 1.15},  {2, 1000, 1.15},
              {5, -1, 1.5},    {5, 1000, 1.5}, {10, 1000, 2}};

TEST_EACH(random_stray_refusals_do_not_cripple_a_healthy_origin, strays)
{
    const struct trial trial = {.limiter.per_s = 1e9,
                                .hint_ms = strays[row].hint_ms,
                                .stray_percent = strays[row].percent,
                                .calls = 64000,
                                .latency_us = 50 * SY_MILLISECOND};
    const struct cost cost = run(trial);
    const double unthrottled_s = 0.05 * cost.requests / CONCURRENCY;
    ck_assert_double_le(cost.elapsed_s, strays[row].most_slowdown * unthrottled_s);
}
