/* herd: the load on a server that stops for two seconds, and then has little room to spare. */
#include "../say.h"
#include "scenario.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    USUAL_CLIENTS = 1000,
    FEWEST_CLIENTS = 10,
    MOST_CLIENTS = 200000,

    CALL_EVERY_MS = 2000,
    CALLS_END_MS = 5000,
    PAUSE_FROM_MS = 500,
    PAUSE_TO_MS = 2500,
    REPLY_MS = 10,
    CAPACITY_TIMES_LOAD = 2,

    TICK_MS = 100,
    TICKS_PER_S = 1000 / TICK_MS,
    TICKS = CALLS_END_MS / TICK_MS,
    TICKS_PER_LINE = 5
};

/* These heed nothing that a group holds, so they are given one to save memory. */
static const struct setting naive[] = {{"base-delay", "500ms"},
                                       {"max-delay", "500ms"},
                                       {"jitter", "none"},
                                       {"max-attempts", UNLIMITED_COUNT},
                                       {"budget-reserve", UNLIMITED_COUNT},
                                       {"breaker", "false"},
                                       {"rate", "none"},
                                       {"hedge", "none"},
                                       {0}};

static const struct policy {
    const char *name;
    const char *legend;
    const struct setting *overrides;
    bool is_one_group;
} policies[] = {
    {"naive", "naive: retry every 500 ms", naive, true},
    {"steady", "steady, each client alone", NULL, false},
    {"group", "steady, in one group", NULL, true},
};

struct server {
    const steady_options *options;
    struct world_plan plan;
    struct world world;
    size_t capacity; /* per tick */
    size_t tick;
    size_t arrivals; /* in that tick */
    size_t peak;
    size_t requests;
    size_t overloaded_ticks;
    double *load_per_s;
};

static void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)request;
    struct server *server = user;
    const double now_ms = steady_mock_now_ms(server->world.mock);
    const size_t tick = (size_t)(now_ms / TICK_MS);
    server->arrivals = tick == server->tick ? server->arrivals + 1 : 1;
    server->tick = tick;
    server->requests++;
    server->overloaded_ticks += server->arrivals == server->capacity + 1;
    if (server->arrivals > server->peak)
        server->peak = server->arrivals;
    if (tick < TICKS)
        server->load_per_s[tick] += TICKS_PER_S;

    steady_mock_step_delay_ms(step, REPLY_MS);
    if ((now_ms >= PAUSE_FROM_MS && now_ms < PAUSE_TO_MS) || server->arrivals > server->capacity)
        steady_mock_step_reply(step, 503, NULL, 0);
}

/* The clients call in turn, at random moments that are the same for every policy. */
static void make_calls(struct world *world, uint64_t seed)
{
    unsigned short random[] = {(unsigned short)(seed >> 32U), (unsigned short)(seed >> 16U),
                               (unsigned short)seed};
    const double mean_gap_ms = CALL_EVERY_MS / (double)world->client_count;
    double at_ms = 0;
    for (size_t call = 0;; call++) {
        at_ms -= mean_gap_ms * log(1 - erand48(random));
        if (at_ms >= CALLS_END_MS)
            return;
        steady_mock_advance_ms(world->mock, at_ms - steady_mock_now_ms(world->mock));
        world_call(world, call % world->client_count);
    }
}

static json_t *describe(const struct policy *policy, const struct server *server)
{
    json_t *load = json_array();
    for (size_t tick = 0; tick < TICKS; tick++)
        if (json_array_append_new(load, json_integer((json_int_t)server->load_per_s[tick])) != 0) {
            json_decref(load);
            return NULL;
        }
    return json_pack("{ss sI sI sI sI sI so}", "policy", policy->name, "requests",
                     (json_int_t)server->requests, "peak_per_s",
                     (json_int_t)server->peak * TICKS_PER_S, "overloaded_ms",
                     (json_int_t)server->overloaded_ticks * TICK_MS, "succeeded",
                     (json_int_t)server->world.succeeded, "failed",
                     (json_int_t)server->world.failed, "load_per_s", load);
}

static void *run_policy(void *user)
{
    struct server *server = user;
    if (world_open(&server->world, server->options, &server->plan))
        make_calls(&server->world, server->plan.seed);
    world_close(&server->world);
    return NULL;
}

/* The policies share nothing, so they run side by side if threads can be had. */
static bool measure(struct simulation *simulation, size_t clients, size_t capacity)
{
    struct server servers[COUNT(policies)];
    pthread_t threads[COUNT(policies)];
    bool has_thread[COUNT(policies)];
    for (size_t i = 0; i < COUNT(policies); i++) {
        struct series *series = &simulation->chart.series[simulation->chart.series_count++];
        series->name = policies[i].legend;
        servers[i] = (struct server){.options = simulation->arguments->options,
                                     .plan = {.seed = (uint64_t)simulation->seed,
                                              .client_count = clients,
                                              .is_one_group = policies[i].is_one_group,
                                              .overrides = policies[i].overrides,
                                              .serve = serve,
                                              .user = &servers[i]},
                                     .capacity = capacity,
                                     .load_per_s = series->values};
        has_thread[i] = pthread_create(&threads[i], NULL, run_policy, &servers[i]) == 0;
    }
    bool is_sound = true;
    for (size_t i = 0; i < COUNT(policies); i++) {
        if (has_thread[i])
            pthread_join(threads[i], NULL);
        else
            run_policy(&servers[i]);
        is_sound = is_sound && world_check(&servers[i].world) &&
                   add_row(simulation->rows, describe(&policies[i], &servers[i]));
    }
    return is_sound;
}

static json_int_t mean_per_s(const struct series *series, size_t first_tick)
{
    double total = 0;
    for (size_t tick = first_tick; tick < first_tick + TICKS_PER_LINE; tick++)
        total += series->values[tick];
    return llround(total / TICKS_PER_LINE);
}

static bool fill_timeline(struct simulation *simulation)
{
    const struct series *series = simulation->chart.series;
    for (size_t tick = 0; tick < TICKS; tick += TICKS_PER_LINE)
        if (!add_row(simulation->timeline,
                     json_pack("{si sI sI sI}", "from_ms", (int)tick * TICK_MS, "naive_per_s",
                               mean_per_s(&series[0], tick), "steady_per_s",
                               mean_per_s(&series[1], tick), "group_per_s",
                               mean_per_s(&series[2], tick))))
            return false;
    return true;
}

bool simulate_herd(struct simulation *simulation)
{
    int64_t clients = USUAL_CLIENTS;
    if (!flag_number(simulation->arguments, "clients", FEWEST_CLIENTS, MOST_CLIENTS, &clients))
        return false;
    const size_t capacity = (size_t)clients * CAPACITY_TIMES_LOAD * TICK_MS / CALL_EVERY_MS;
    struct chart *chart = &simulation->chart;
    *chart = (struct chart){.kind = CHART_LINES,
                            .x_label = "seconds",
                            .y_label = "requests per second",
                            .point_count = TICKS,
                            .x_step = TICK_MS / 1000.0,
                            .span_label = "the server answers 503",
                            .span_from = PAUSE_FROM_MS / 1000.0,
                            .span_to = PAUSE_TO_MS / 1000.0,
                            .level_label = "capacity",
                            .level = (double)capacity * TICKS_PER_S};
    (void)snprintf(chart->title, sizeof chart->title,
                   "Load on a server when %d clients meet a 2 s pause", (int)clients);
    return measure(simulation, (size_t)clients, capacity) && fill_timeline(simulation);
}
