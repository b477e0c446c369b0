/* What the simulator's scenarios share. Each runs real clients over a mock. */
#ifndef COMMAND_SIMULATE_SCENARIO_H
#define COMMAND_SIMULATE_SCENARIO_H

#include "../flags.h"
#include "chart.h"

#include <jansson.h>

#define UNLIMITED_COUNT "1000000000"
#define UNLIMITED_TIME "8760h"

struct simulation {
    const struct arguments *arguments;
    int64_t seed;
    json_t *rows;     /* the findings, an object each */
    json_t *timeline; /* more rows, for people only: programs find the same in rows */
    struct chart chart;
};

/* Each fills in the findings and the chart. False after a complaint. */
bool simulate_delays(struct simulation *simulation);
bool simulate_herd(struct simulation *simulation);
bool simulate_lab(struct simulation *simulation);
bool simulate_limits(struct simulation *simulation);

/* A list of these ends with {0}. */
struct setting {
    const char *name;
    const char *value;
};

struct world_plan {
    uint64_t seed;
    size_t client_count;
    bool is_one_group;
    const char *method;              /* NULL for GET */
    const struct setting *defaults;  /* under the user's options; may be NULL */
    const struct setting *overrides; /* over them; may be NULL */
    steady_mock_handler_fn *serve;
    steady_event_fn *watch; /* may be NULL */
    void *user;
};

/* A server, its clock and its clients. */
struct world {
    steady_mock *mock;
    steady_request *request;
    steady_client **clients;
    size_t client_count;
    size_t succeeded;
    size_t failed;
    char problem[256]; /* what spoilt the run, or "" */
};

/* False if there is a problem. Close the world either way. Each world may have its own thread. */
bool world_open(struct world *world, const steady_options *options, const struct world_plan *plan);

/* Starts one call on the client at an index. */
void world_call(struct world *world, size_t client);

/* The same, with a completion that passes its result on to world_count. */
void world_submit(struct world *world, size_t client, steady_done_fn *done, void *user);
void world_count(const steady_result *result, void *user);

void world_schedule(struct world *world, double delay_ms, void (*run)(void *user), void *user);

/* Runs every call to its end, and frees all but the counts and the problem. */
void world_close(struct world *world);

/* Complains of a closed world's problem and returns false, if it had one. */
bool world_check(const struct world *world);

/* Appends a new object to a list, and gives it up. False after a complaint, also for NULL. */
bool add_row(json_t *rows, json_t *row);

/* Sorts the values, of which there is at least one, and returns their median. */
double sort_for_median(double *values, size_t count);

#endif
