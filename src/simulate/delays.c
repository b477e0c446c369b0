/* delays: how long calls wait before each attempt, against a server that always fails. */
#include "../say.h"
#include "scenario.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_CALLS = 1000,
    MOST_CALLS = 100000,
    MOST_ATTEMPTS = 100
};

static const char *const jitters[] = {"none", "full", "equal", "decorrelated"};

/* The waits before one attempt. */
struct tally {
    size_t calls;
    double least_ms;
    double total_ms;
    double most_ms;
};

static void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)request;
    (void)user;
    steady_mock_step_reply(step, 503, NULL, 0);
}

static void watch(const steady_event *event, void *user)
{
    if (steady_event_kind(event) != STEADY_EVENT_ATTEMPT_STARTED)
        return;
    const steady_attempt *attempt = steady_event_attempt(event);
    struct tally *tally = (struct tally *)user + steady_attempt_number(attempt);
    const double waited_ms = steady_attempt_waited_ms(attempt);
    tally->least_ms = tally->calls++ > 0 ? fmin(tally->least_ms, waited_ms) : waited_ms;
    tally->most_ms = fmax(tally->most_ms, waited_ms);
    tally->total_ms += waited_ms;
}

static double to_tenths(double value)
{
    return round(value * 10) / 10;
}

static bool report(struct simulation *simulation, const char *jitter, const struct tally *tallies)
{
    struct chart *chart = &simulation->chart;
    struct series *series = &chart->series[chart->series_count++];
    series->name = jitter;
    for (size_t i = 0; i + 2 <= MOST_ATTEMPTS && tallies[i + 2].calls > 0; i++) {
        const struct tally *tally = &tallies[i + 2];
        series->lows[i] = to_tenths(tally->least_ms);
        series->values[i] = to_tenths(tally->total_ms / (double)tally->calls);
        series->highs[i] = to_tenths(tally->most_ms);
        chart->point_count = i < chart->point_count ? chart->point_count : i + 1;
        if (!add_row(simulation->rows,
                     json_pack("{ss si si sf sf sf}", "jitter", jitter, "attempt", (int)i + 2,
                               "calls", (int)tally->calls, "min_ms", series->lows[i], "mean_ms",
                               series->values[i], "max_ms", series->highs[i])))
            return false;
    }
    return true;
}

static bool measure(struct simulation *simulation, const char *jitter, int64_t calls)
{
    static const struct setting defaults[] = {
        {"max-attempts", "8"}, {"deadline", UNLIMITED_TIME}, {0}};
    /* Nothing but the backoff may delay or refuse an attempt. */
    const struct setting overrides[] = {{"jitter", jitter},   {"budget-reserve", UNLIMITED_COUNT},
                                        {"breaker", "false"}, {"rate", "none"},
                                        {"hedge", "none"},    {0}};
    struct tally tallies[MOST_ATTEMPTS + 1] = {0};
    const struct world_plan plan = {.seed = (uint64_t)simulation->seed,
                                    .client_count = 1,
                                    .defaults = defaults,
                                    .overrides = overrides,
                                    .serve = serve,
                                    .watch = watch,
                                    .user = tallies};
    struct world world;
    if (world_open(&world, simulation->arguments->options, &plan))
        for (int64_t i = 0; i < calls; i++) {
            world_call(&world, 0);
            steady_mock_run(world.mock);
        }
    world_close(&world);
    return world_check(&world) && report(simulation, jitter, tallies);
}

bool simulate_delays(struct simulation *simulation)
{
    const steady_options *options = simulation->arguments->options;
    char attempts[32];
    char chosen[32];
    steady_options_get(options, "max-attempts", attempts, sizeof attempts);
    steady_options_get(options, "jitter", chosen, sizeof chosen);
    int64_t calls = USUAL_CALLS;
    int64_t attempt_count = 0;
    if (!parse_number("max-attempts", attempts, 2, MOST_ATTEMPTS, &attempt_count) ||
        !flag_number(simulation->arguments, "clients", 1, MOST_CALLS, &calls))
        return false;

    simulation->chart = (struct chart){.kind = CHART_RANGES,
                                       .title = "The wait before each attempt: range and mean",
                                       .x_label = "attempt",
                                       .y_label = "milliseconds",
                                       .first_category = 2};
    const bool shows_all = !steady_options_is_set(options, "jitter");
    for (size_t i = 0; i < COUNT(jitters); i++)
        if ((shows_all || strcmp(jitters[i], chosen) == 0) &&
            !measure(simulation, jitters[i], calls))
            return false;
    return json_array_size(simulation->rows) > 0 || complain("no retry fits in the deadline");
}
