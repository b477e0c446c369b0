#include "scenario.h"

#include "../say.h"

#include <stdlib.h>

static bool spoil(struct world *world, const char *problem)
{
    if (!world->problem[0])
        (void)snprintf(world->problem, sizeof world->problem, "%s", problem);
    return false;
}

static void apply(steady_options *options, const struct setting *settings, bool overrides)
{
    for (; settings && settings->name; settings++)
        if (overrides || !steady_options_is_set(options, settings->name))
            steady_options_set(options, settings->name, settings->value);
}

static bool add_clients(struct world *world, steady_options *options, const struct world_plan *plan)
{
    apply(options, plan->defaults, false);
    apply(options, plan->overrides, true);
    steady_options_set(options, "anonymous", "true"); /* or a token would be fetched */
    steady_mock_set_handler(world->mock, plan->serve, plan->user);
    steady_options_set_mock(options, world->mock);
    if (plan->watch)
        steady_options_set_event_callback(options, plan->watch, plan->user);
    if (plan->is_one_group) {
        steady_group *group = steady_group_new();
        if (!group)
            return spoil(world, "out of memory");
        steady_options_set_group(options, group);
        steady_group_free(group);
    }
    for (; world->client_count < plan->client_count; world->client_count++) {
        steady_error *error = NULL;
        world->clients[world->client_count] = steady_client_new(options, &error);
        if (error) {
            spoil(world, steady_error_message(error));
            steady_error_free(error);
            return false;
        }
    }
    return true;
}

bool world_open(struct world *world, const steady_options *options, const struct world_plan *plan)
{
    *world = (struct world){
        .mock = steady_mock_new(plan->seed),
        .request = steady_request_new(plan->method ? plan->method : "GET", "http://server.test/"),
        .clients = calloc(plan->client_count, sizeof(steady_client *)),
    };
    steady_options *own = steady_options_copy(options);
    const bool is_open =
        world->mock && world->request && world->clients && !steady_options_error(own)
            ? add_clients(world, own, plan)
            : spoil(world, "out of memory");
    steady_options_free(own);
    return is_open;
}

void world_count(const steady_result *result, void *user)
{
    struct world *world = user;
    const steady_fault fault = steady_result_fault(result);
    if (fault == STEADY_FAULT_INVALID || fault == STEADY_FAULT_NO_MEMORY)
        spoil(world, steady_result_message(result));
    if (steady_result_outcome(result) == STEADY_SUCCEEDED)
        world->succeeded++;
    else
        world->failed++;
}

void world_schedule(struct world *world, double delay_ms, void (*run)(void *user), void *user)
{
    if (!steady_mock_schedule(world->mock, delay_ms, run, user))
        spoil(world, "out of memory");
}

void world_call(struct world *world, size_t client)
{
    world_submit(world, client, world_count, world);
}

void world_submit(struct world *world, size_t client, steady_done_fn *done, void *user)
{
    if (!steady_client_submit(world->clients[client], world->request, done, user))
        spoil(world, "a call was refused: memory or --max-calls ran out");
}

void world_close(struct world *world)
{
    if (!world->problem[0])
        steady_mock_run(world->mock);
    for (size_t i = 0; i < world->client_count; i++)
        steady_client_free(world->clients[i]);
    free(world->clients);
    steady_request_free(world->request);
    steady_mock_free(world->mock);
}

bool world_check(const struct world *world)
{
    return !world->problem[0] || complain("%s", world->problem);
}

bool add_row(json_t *rows, json_t *row)
{
    return json_array_append_new(rows, row) == 0 || complain_no_memory();
}

static int compare(const void *a, const void *b)
{
    const double left = *(const double *)a;
    const double right = *(const double *)b;
    return (left > right) - (left < right);
}

double sort_for_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
