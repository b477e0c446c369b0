/* Whole clients and a modelled server, over the mock. Each test has its process, and one fleet. */
#ifndef TESTS_FLEET_FLEET_H
#define TESTS_FLEET_FLEET_H

#include "guard/limiter.h"
#include "support/test.h"

#include <steady/steady.h>

#define GOOD_URL "http://good.test/"
#define DOWN_URL "http://down.test/"   /* always answers 503 */
#define HUNG_URL "http://hung.test/"   /* never answers */
#define MOVED_URL "http://moved.test/" /* redirects to GOOD_URL, and is not counted */

/* The options of `steady batch`. */
#define BATCH "concurrency=auto wait-for-ready=true deadline-includes-queue=false "

enum {
    MOST_NOTED = 32768
};

/* How GOOD_URL behaves, and what all three saw. */
struct model {
    double latency_ms; /* give or take a fifth */
    int slow_percent;  /* these take 200 ms more */
    int stray_percent; /* these get a 429 */
    double down_from_ms;
    double down_to_ms;
    struct limiter limiter; /* none if its rate is 0 */
    const char *retry_after;
    bool announces_quota;

    size_t requests;
    size_t refusals;
    double arrivals_ms[MOST_NOTED];
};

/* How some calls ended. */
struct tally {
    size_t calls;
    size_t succeeded;
    size_t attempts;
    size_t stops[STEADY_STOP_CANCELLED + 1];
    double last_end_ms;
    double elapsed_ms[MOST_NOTED];
};

extern struct model server;
extern struct tally tally;
extern struct tally others; /* for a second kind of call */

steady_mock *fleet_mock(void);
double now_ms(void);

/* A client with options like "rate=5/s breaker=false", lent until the test ends. All of a test's
 * clients are in one group. */
steady_client *new_client(const char *settings);

/* Submits calls at once. scope may be NULL. */
void submit(steady_client *client, const char *method, const char *url, const char *scope,
            size_t count, struct tally *into);

/* Submits GETs of GOOD_URL evenly for a time, counted in tally. */
void offer(steady_client *client, double per_s, double duration_ms);

/* Runs until every call has ended. */
void settle(void);

/* The requests that arrived in a span of time. */
size_t arrivals_between(double from_ms, double to_ms);

#endif
