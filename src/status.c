/* steady status: shows a group's file. */
#include "command.h"
#include "output.h"
#include "say.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CELL_SIZE = 320,
    MOST_COLUMNS = 10
};

struct column {
    const char *heading;
    const char *field;
    void (*show)(const json_t *row, const char *field, char cell[CELL_SIZE]);
};

static double number(const json_t *row, const char *field)
{
    return json_number_value(json_object_get(row, field));
}

static const char *text(const json_t *row, const char *field)
{
    return json_string_value(json_object_get(row, field));
}

static void show_text(const json_t *row, const char *field, char cell[CELL_SIZE])
{
    (void)snprintf(cell, CELL_SIZE, "%s", *text(row, field) ? text(row, field) : "-");
}

static void show_count(const json_t *row, const char *field, char cell[CELL_SIZE])
{
    (void)snprintf(cell, CELL_SIZE, "%.0f", number(row, field));
}

static void show_circuit(const json_t *row, const char *field, char cell[CELL_SIZE])
{
    if (strcmp(text(row, field), "open") == 0)
        (void)snprintf(cell, CELL_SIZE, "open, probe in %.1fs", number(row, "open_for_ms") / 1000);
    else
        (void)snprintf(cell, CELL_SIZE, "%s",
                       strcmp(text(row, field), "closed") == 0 ? "closed" : "half open");
}

/* Rounded down, so that 1.0 can pay for a retry. */
static void show_budget(const json_t *row, const char *field, char cell[CELL_SIZE])
{
    const uint64_t tenths = (uint64_t)(number(row, field) * 10 + 1e-6);
    (void)snprintf(cell, CELL_SIZE, "%.1f", (double)tenths / 10);
}

static void show_throttle(const json_t *row, const char *field, char cell[CELL_SIZE])
{
    const double rate_per_s = number(row, field);
    const double held_s = number(row, "held_for_ms") / 1000;
    int length = held_s > 0 ? snprintf(cell, CELL_SIZE, "held %.1fs", held_s) : 0;
    if (rate_per_s > 0)
        length += snprintf(cell + length, CELL_SIZE - (size_t)length, "%s%.*g/s",
                           length > 0 ? ", then " : "", rate_per_s < 100 ? 3 : 6, rate_per_s);
    if (length == 0)
        (void)snprintf(cell, CELL_SIZE, "-");
}

static void show_idle(const json_t *row, const char *field, char cell[CELL_SIZE])
{
    const json_int_t idle_s = json_integer_value(json_object_get(row, field));
    const json_int_t unit_s = idle_s < 120 ? 1 : 60;
    if (idle_s < 7200)
        (void)snprintf(cell, CELL_SIZE, "%lld%c", idle_s / unit_s, unit_s == 1 ? 's' : 'm');
    else
        (void)snprintf(cell, CELL_SIZE, "%lldh", idle_s / 3600);
}

static void show_mean(const json_t *row, const char *field, char cell[CELL_SIZE])
{
    if (number(row, "calls") > 0)
        (void)snprintf(cell, CELL_SIZE, "%.1fms", number(row, field) / number(row, "calls"));
    else
        (void)snprintf(cell, CELL_SIZE, "-");
}

static const struct column origin_columns[MOST_COLUMNS] = {
    {"ORIGIN", "origin", show_text},           {"SCOPE", "scope", show_text},
    {"CIRCUIT", "circuit", show_circuit},      {"BUDGET", "budget_tokens", show_budget},
    {"THROTTLE", "rate_per_s", show_throttle}, {"IDLE", "idle_s", show_idle},
};

static const struct column service_columns[MOST_COLUMNS] = {
    {"SERVICE", "service", show_text},      {"CALLS", "calls", show_count},
    {"FAILED", "failed", show_count},       {"UNKNOWN", "unknown", show_count},
    {"RETRIES", "retries", show_count},     {"HEDGES", "hedges", show_count},
    {"EXHAUSTED", "exhausted", show_count}, {"MEAN", "elapsed_ms", show_mean},
};

/* Fills the cell of a line, of which the first has the headings. Returns its width. */
static int fill_cell(const struct column *column, const json_t *rows, size_t line,
                     char cell[CELL_SIZE])
{
    if (line == 0)
        (void)snprintf(cell, CELL_SIZE, "%s", column->heading);
    else
        column->show(json_array_get(rows, line - 1), column->field, cell);
    int characters = 0;
    for (const char *at = cell; *at; at++)
        characters += ((unsigned char)*at & 0xC0U) != 0x80;
    return characters;
}

static void print_table(const struct column *columns, const json_t *rows)
{
    char cell[CELL_SIZE];
    int widths[MOST_COLUMNS] = {0};
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        for (size_t i = 0; columns[i].heading; i++) {
            const int width = fill_cell(&columns[i], rows, line, cell);
            widths[i] = width > widths[i] ? width : widths[i];
        }
    }
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        for (size_t i = 0; columns[i].heading; i++) {
            const int padding = widths[i] - fill_cell(&columns[i], rows, line, cell) + 2;
            if (columns[i + 1].heading)
                printf("%s%*s", cell, padding, "");
            else
                puts(cell);
        }
    }
}

static bool print_for_a_person(steady_group *group)
{
    json_t *status = steady_group_status(group);
    if (!status)
        return false;
    const json_t *origins = json_object_get(status, "origins");
    const json_t *services = json_object_get(status, "services");
    if (json_array_size(origins) + json_array_size(services) == 0) {
        puts("No call has been made in this group yet.");
    } else {
        print_table(origin_columns, origins);
        puts("");
        print_table(service_columns, services);
    }
    json_decref(status);
    return true;
}

static bool print_and_free(char *page, const char *ending)
{
    if (!page)
        return false;
    printf("%s%s", page, ending);
    free(page);
    return true;
}

static bool print_json(steady_group *group)
{
    json_t *status = steady_group_status(group);
    const bool printed = status && print_and_free(steady_json_dump(status, NULL), "\n");
    json_decref(status);
    return printed;
}

static int run(struct arguments *arguments)
{
    const bool wants_json = flag_is_on(arguments, "json");
    const bool wants_metrics = flag_is_on(arguments, "prometheus");
    if (wants_json && wants_metrics) {
        complain("choose one of --json and --prometheus");
        return EXIT_USAGE;
    }
    steady_error *error = NULL;
    steady_group *group = steady_group_open(arguments->operands[0], false, &error);
    if (!group) {
        complain_of(error);
        return EXIT_USAGE;
    }
    bool printed = false;
    if (wants_metrics)
        printed = print_and_free(steady_group_metrics(group), "");
    else
        printed = wants_json ? print_json(group) : print_for_a_person(group);
    steady_group_free(group);
    if (printed)
        return finish_printing();
    complain_no_memory();
    return EXIT_FAILED;
}

static const struct flag flags[] = {
    {"json", .help = "Print one JSON object instead of the tables."},
    {"prometheus", .help = "Print the group's metrics as Prometheus text instead."},
    {0},
};

const struct command status_command = {
    .name = "status",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Show the state of a group.",
    .description = "FILE is what the group's members were given as --group. The first table has "
                   "each origin's circuit, the retries that its budget could pay for now, and its "
                   "rate limit. The second counts each service's calls since the file was made or "
                   "the machine started.",
    .flags = flags,
    .run = run,
};
