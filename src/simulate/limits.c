/* limits: a batch against each of the usual rate limiters, none of which it is told about. */
#include "../say.h"
#include "limiter.h"
#include "scenario.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_RUNS = 3,
    MOST_RUNS = 100,
    RIVALS = 3,
    STRAY_PERCENT = 2,
    FIRST_AHEAD = 32,
    MOST_AHEAD = 512,
    CONCURRENCY = 64,
    LONG_BATCH_ROWS = 500,
    SLOWEST_REFUSAL_MS = 200
};

enum hints {
    NO_HINTS,
    RETRY_AFTER,
    QUOTA,
    HINT_KINDS
};

enum company {
    ALONE,
    STRAYS,
    GROUPS,
    COMPANY_KINDS
};

static const char *const hint_names[] = {"none", "retry-after", "quota"};
static const char *const company_names[] = {"alone", "strays", "3-groups"};

static const struct setting batch_defaults[] = {
    {"concurrency", "auto"}, {"deadline-includes-queue", "false"}, {"wait-for-ready", "true"}, {0}};

struct trial {
    const struct limit *limit;
    enum hints hints;
    enum company company;
};

struct server {
    struct world world;
    struct trial trial;
    struct limiter limiter;
    unsigned short random[3];
    double refusal_share; /* of the latency that a refusal takes */
    double ended_ms;
    struct batch {
        struct server *server;
        size_t client;
        int rows_left;
        int pending;
        int ended;
    } batches[RIVALS];
};

/* What some runs cost. */
struct costs {
    size_t rows, lost, requests;
    double *ratios; /* of the time taken to the ideal */
    size_t count;
};

static void add_header(steady_mock_step *step, const char *name, double value, int decimals)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%.*f", decimals, value);
    steady_mock_step_header(step, name, text);
}

static void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)request;
    struct server *server = user;
    const struct trial *trial = &server->trial;
    const double work_ms = trial->limit->latency_ms * (0.5 + erand48(server->random));
    const int room = limiter_room(&server->limiter, steady_mock_now_ms(server->world.mock));
    const bool is_stray = trial->company == STRAYS && erand48(server->random) * 100 < STRAY_PERCENT;
    const bool accepts = room > 0 && !is_stray;
    if (accepts)
        limiter_take(&server->limiter, work_ms);
    steady_mock_step_reply(step, accepts ? 200 : 429, NULL, 0);
    steady_mock_step_delay_ms(
        step, accepts ? work_ms : fmin(work_ms, SLOWEST_REFUSAL_MS) * server->refusal_share);

    const double reset_ms = ceil(limiter_reset_ms(&server->limiter));
    const bool knows_when = !is_stray && trial->limit->kind != CONCURRENCY_CAP;
    if (!accepts && trial->hints != NO_HINTS)
        add_header(step, "Retry-After", knows_when ? ceil(reset_ms / 1000) : 1, 0);
    if (trial->hints == QUOTA) {
        add_header(step, "RateLimit-Remaining", room - accepts, 0);
        add_header(step, "RateLimit-Reset", reset_ms / 1000, 3);
    }
}

static void on_row_end(const steady_result *result, void *user);

/* The client sees only so many rows ahead, as in `steady batch`. */
static void submit_rows(void *user)
{
    struct batch *batch = user;
    const int ahead = (int)fmin(FIRST_AHEAD + batch->ended, MOST_AHEAD);
    for (; batch->rows_left > 0 && batch->pending < CONCURRENCY + fmin(ahead, batch->rows_left);
         batch->rows_left--, batch->pending++)
        world_submit(&batch->server->world, batch->client, on_row_end, batch);
}

static void on_row_end(const steady_result *result, void *user)
{
    struct batch *batch = user;
    world_count(result, &batch->server->world);
    batch->server->ended_ms = steady_mock_now_ms(batch->server->world.mock);
    batch->pending--;
    batch->ended++;
    submit_rows(batch);
}

static void add_run(struct costs *costs, const struct costs *run)
{
    costs->rows += run->rows;
    costs->lost += run->lost;
    costs->requests += run->requests;
    memcpy(costs->ratios + costs->count, run->ratios, run->count * sizeof *run->ratios);
    costs->count += run->count;
}

static bool run_once(const struct simulation *simulation, struct trial trial, size_t run,
                     struct costs *costs)
{
    const uint64_t seed = (uint64_t)simulation->seed * MOST_RUNS + run;
    const uint64_t mixed = seed * UINT64_C(0x9e3779b97f4a7c15);
    struct server server = {.trial = trial,
                            .random = {(unsigned short)(mixed >> 16U),
                                       (unsigned short)(mixed >> 32U),
                                       (unsigned short)(mixed >> 48U)}};
    const int batches = trial.company == GROUPS ? RIVALS : 1;
    const double phase = erand48(server.random);
    const double ideal_ms = limiter_ideal_ms(trial.limit, phase, CONCURRENCY * batches);
    if (ideal_ms < 0 || !limiter_open(&server.limiter, trial.limit, phase))
        return complain_no_memory();
    server.refusal_share = 0.1 + 0.9 * erand48(server.random);
    const struct world_plan plan = {.seed = seed,
                                    .client_count = (size_t)batches,
                                    .method = "POST",
                                    .defaults = batch_defaults,
                                    .serve = serve,
                                    .user = &server};
    size_t requests = 0;
    if (world_open(&server.world, simulation->arguments->options, &plan)) {
        for (int i = 0; i < batches; i++) {
            server.batches[i] =
                (struct batch){&server, (size_t)i, (trial.limit->rows + i) / batches, 0, 0};
            world_schedule(&server.world, i * erand48(server.random) * trial.limit->latency_ms,
                           submit_rows, &server.batches[i]);
        }
        steady_mock_run(server.world.mock);
        requests = steady_mock_request_count(server.world.mock);
    }
    world_close(&server.world);
    limiter_close(&server.limiter);
    const size_t rows = (size_t)trial.limit->rows;
    double ratio = server.ended_ms / ideal_ms;
    const struct costs own = {rows, rows - server.world.succeeded, requests, &ratio, 1};
    add_run(costs, &own);
    return world_check(&server.world);
}

static bool report(struct simulation *simulation, const char *limiter, const char *hints,
                   const char *company, struct costs *costs)
{
    const double median = sort_for_median(costs->ratios, costs->count);
    const double extra = (double)costs->requests / (double)costs->rows - 1;
    return add_row(simulation->rows,
                   json_pack("{ss ss ss sI sI sf sI sI}", "limiter", limiter, "hints", hints,
                             "company", company, "rows", (json_int_t)costs->rows, "lost",
                             (json_int_t)costs->lost, "extra_percent", round(extra * 1000) / 10,
                             "median_percent", llround(median * 100), "worst_percent",
                             llround(costs->ratios[costs->count - 1] * 100)));
}

/* totals has one element for each company, and then one for all. */
static bool measure(struct simulation *simulation, struct trial trial, size_t runs,
                    struct costs *totals)
{
    double ratios[MOST_RUNS];
    struct costs costs = {.ratios = ratios};
    for (size_t run = 0; run < runs; run++)
        if (!run_once(simulation, trial, run, &costs))
            return false;
    if (trial.limit->rows >= LONG_BATCH_ROWS) {
        add_run(&totals[trial.company], &costs);
        add_run(&totals[COMPANY_KINDS], &costs);
    }
    return report(simulation, trial.limit->name, hint_names[trial.hints],
                  company_names[trial.company], &costs);
}

static bool measure_all(struct simulation *simulation, size_t runs, struct costs *totals)
{
    const char *chosen = flag_value(simulation->arguments, "limiter");
    for (const struct limit *limit = limits; limit < limits + limit_count; limit++) {
        const enum hints last = limit->kind == CONCURRENCY_CAP ? RETRY_AFTER : QUOTA;
        if (chosen && !strstr(limit->name, chosen))
            continue;
        for (enum company company = ALONE; company < COMPANY_KINDS; company++)
            for (enum hints hints = NO_HINTS; hints <= last; hints++)
                if (!measure(simulation, (struct trial){limit, hints, company}, runs, totals))
                    return false;
    }
    return json_array_size(simulation->rows) > 0 ||
           complain("no limiter has \"%s\" in its name", chosen);
}

static bool report_totals(struct simulation *simulation, struct costs *totals)
{
    struct chart *chart = &simulation->chart;
    *chart = (struct chart){.kind = CHART_BARS,
                            .title = "Batches of 500 rows or more under unknown limits",
                            .x_label = "company",
                            .y_label = "percent of the ideal time",
                            .series = {{.name = "median"}},
                            .series_count = 1};
    for (size_t i = 0; i <= COMPANY_KINDS && totals[i].count > 0; i++) {
        const char *company = i < COMPANY_KINDS ? company_names[i] : "any";
        if (!report(simulation, "all of 500 rows or more", "any", company, &totals[i]))
            return false;
        chart->categories[chart->point_count] = company;
        chart->series[0].values[chart->point_count++] =
            100 * sort_for_median(totals[i].ratios, totals[i].count);
    }
    return true;
}

bool simulate_limits(struct simulation *simulation)
{
    int64_t runs = USUAL_RUNS;
    if (!flag_number(simulation->arguments, "runs", 1, MOST_RUNS, &runs))
        return false;
    const size_t most = limit_count * HINT_KINDS * COMPANY_KINDS * (size_t)runs;
    double *ratios = calloc((COMPANY_KINDS + 1) * most, sizeof *ratios);
    if (!ratios)
        return complain_no_memory();
    struct costs totals[COMPANY_KINDS + 1];
    for (size_t i = 0; i < COUNT(totals); i++)
        totals[i] = (struct costs){.ratios = ratios + i * most};
    const bool is_done =
        measure_all(simulation, (size_t)runs, totals) && report_totals(simulation, totals);
    free(ratios);
    return is_done;
}
