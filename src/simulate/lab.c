/* lab: clients that each need one success, from a server that grants one per slot. */
#include "../say.h"
#include "scenario.h"

#include <math.h>

enum {
    USUAL_CLIENTS = 50,
    MOST_CLIENTS = 500,
    USUAL_RUNS = 30,
    MOST_RUNS = 1000,
    SLOT_MS = 100
};

static const struct setting defaults[] = {
    {"base-delay", "100ms"},           {"max-delay", "3200ms"},
    {"max-attempts", UNLIMITED_COUNT}, {"budget-reserve", UNLIMITED_COUNT},
    {"deadline", UNLIMITED_TIME},      {0}};

#define ALONE(...) {{"throttle", "false"}, __VA_ARGS__}, false

static const struct policy {
    const char *name;
    struct setting overrides[4];
    bool is_one_group;
} policies[] = {
    {"immediate", ALONE({"jitter", "none"}, {"base-delay", "0"})},
    {"exponential", ALONE({"jitter", "none"})},
    {"full", ALONE({"jitter", "full"})},
    {"equal", ALONE({"jitter", "equal"})},
    {"decorrelated", ALONE({"jitter", "decorrelated"})},
    {"group", {{0}}, true},
};

struct server {
    struct world world;
    size_t attempts;
    int64_t slots; /* up to the latest that was won */
};

/* A slot's first request wins it, and all of its requests are answered when it ends. */
static void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)request;
    struct server *server = user;
    const double now_ms = steady_mock_now_ms(server->world.mock);
    const int64_t slot = (int64_t)(now_ms / SLOT_MS) + 1;
    steady_mock_step_reply(step, slot > server->slots ? 200 : 429, NULL, 0);
    steady_mock_step_delay_ms(step, (double)slot * SLOT_MS - now_ms);
    server->slots = slot;
    server->attempts++;
}

static bool run_once(const struct simulation *simulation, const struct policy *policy,
                     size_t clients, size_t run, struct server *server)
{
    const struct world_plan plan = {.seed = (uint64_t)simulation->seed * MOST_RUNS + run,
                                    .client_count = clients,
                                    .is_one_group = policy->is_one_group,
                                    .defaults = defaults,
                                    .overrides = policy->overrides,
                                    .serve = serve,
                                    .user = server};
    if (world_open(&server->world, simulation->arguments->options, &plan))
        for (size_t i = 0; i < clients; i++)
            world_call(&server->world, i);
    world_close(&server->world);
    return world_check(&server->world);
}

static bool measure(struct simulation *simulation, const struct policy *policy, size_t clients,
                    size_t runs)
{
    double attempts[MOST_RUNS];
    double slots[MOST_RUNS];
    size_t fewest_succeeded = clients;
    for (size_t run = 0; run < runs; run++) {
        struct server server = {0};
        if (!run_once(simulation, policy, clients, run, &server))
            return false;
        attempts[run] = (double)server.attempts;
        slots[run] = (double)server.slots;
        if (server.world.succeeded < fewest_succeeded)
            fewest_succeeded = server.world.succeeded;
    }
    const json_int_t median_attempts = llround(sort_for_median(attempts, runs));
    const json_int_t median_slots = llround(sort_for_median(slots, runs));
    struct chart *chart = &simulation->chart;
    chart->categories[chart->point_count] = policy->name;
    chart->series[0].values[chart->point_count] = (double)median_attempts;
    chart->series[1].values[chart->point_count++] = (double)median_slots;
    return add_row(simulation->rows,
                   json_pack("{ss sI sI si}", "policy", policy->name, "attempts", median_attempts,
                             "slots", median_slots, "succeeded", (int)fewest_succeeded));
}

bool simulate_lab(struct simulation *simulation)
{
    int64_t clients = USUAL_CLIENTS;
    int64_t runs = USUAL_RUNS;
    if (!flag_number(simulation->arguments, "clients", 1, MOST_CLIENTS, &clients) ||
        !flag_number(simulation->arguments, "runs", 1, MOST_RUNS, &runs))
        return false;
    struct chart *chart = &simulation->chart;
    *chart =
        (struct chart){.kind = CHART_BARS,
                       .x_label = "policy",
                       .y_label = "median count (lower is better)",
                       .series = {{.name = "attempts"}, {.name = "slots until the last success"}},
                       .series_count = 2};
    (void)snprintf(chart->title, sizeof chart->title,
                   "%d clients each need one success, and one wins per slot", (int)clients);
    for (size_t i = 0; i < COUNT(policies); i++)
        if (!measure(simulation, &policies[i], (size_t)clients, (size_t)runs))
            return false;
    return true;
}
