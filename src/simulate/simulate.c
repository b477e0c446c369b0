/* steady simulate: shows what a policy does, by running real clients on a fake clock. */
#include "../command.h"
#include "../output.h"
#include "../say.h"
#include "scenario.h"

#include <stdlib.h>
#include <string.h>

enum {
    CELL_SIZE = 32
};

static const struct scenario {
    const char *name;
    bool (*run)(struct simulation *simulation);
} scenarios[] = {{"delays", simulate_delays},
                 {"herd", simulate_herd},
                 {"lab", simulate_lab},
                 {"limits", simulate_limits}};

static int format_cell(const json_t *value, char cell[CELL_SIZE])
{
    if (json_is_string(value))
        return snprintf(cell, CELL_SIZE, "%s", json_string_value(value));
    return snprintf(cell, CELL_SIZE, "%.*f", json_is_real(value) ? 1 : 0, json_number_value(value));
}

static int column_width(const json_t *rows, const char *name)
{
    int width = (int)strlen(name);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        char cell[CELL_SIZE];
        const int length = format_cell(json_object_get(json_array_get(rows, i), name), cell);
        width = length > width ? length : width;
    }
    return width;
}

/* Text goes to the left and numbers to the right. Lists are for programs, and are left out. */
static void print_line(const json_t *rows, json_t *row, bool is_heading)
{
    const char *gap = "";
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(row, name, value) {
        if (json_is_array(value))
            continue;
        char cell[CELL_SIZE];
        format_cell(value, cell);
        const int width = column_width(rows, name);
        printf("%s%*s", gap, json_is_string(value) ? -width : width, is_heading ? name : cell);
        gap = "  ";
    }
    putchar('\n');
}

static void print_table(const json_t *rows)
{
    print_line(rows, json_array_get(rows, 0), true);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_line(rows, json_array_get(rows, i), false);
}

static bool print_findings(const struct simulation *simulation)
{
    if (!flag_is_on(simulation->arguments, "json")) {
        print_table(simulation->rows);
        if (json_array_size(simulation->timeline) > 0) {
            putchar('\n');
            print_table(simulation->timeline);
        }
        return true;
    }
    for (size_t i = 0; i < json_array_size(simulation->rows); i++) {
        char *line = steady_json_dump(json_array_get(simulation->rows, i), NULL);
        if (!line)
            return complain_no_memory();
        puts(line);
        free(line);
    }
    return true;
}

static bool write_chart(const struct chart *chart, struct output *output)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return complain_no_memory();
    chart_draw(chart, stream);
    const bool is_whole = !ferror(stream);
    const bool written = fclose(stream) == 0 && is_whole && text
                             ? output_write(output, text, length)
                             : complain_no_memory();
    free(text);
    return written;
}

/* NULL after a complaint. */
static const struct scenario *choose_scenario(const struct arguments *arguments)
{
    const struct scenario *chosen = NULL;
    for (size_t i = 0; i < COUNT(scenarios); i++)
        if (strcmp(scenarios[i].name, arguments->operands[0]) == 0)
            chosen = &scenarios[i];
    if (!chosen)
        complain("no scenario is called \"%s\": use delays, herd, lab or limits",
                 arguments->operands[0]);
    else if (steady_options_is_set(arguments->options, "group"))
        complain("--group cannot be simulated: a fake clock must not reach a real group");
    else if (chosen->run != simulate_lab && chosen->run != simulate_limits &&
             flag_value(arguments, "runs"))
        complain("--runs is for lab and limits only");
    else if (flag_value(arguments, chosen->run == simulate_limits ? "clients" : "limiter"))
        complain("--limiter is for limits only, and --clients for the others");
    else
        return chosen;
    return NULL;
}

static int present(const struct simulation *simulation, struct output *svg)
{
    const bool chart_takes_stdout = svg->path && is_standard_output(svg->path);
    if (!write_chart(&simulation->chart, svg) ||
        (!chart_takes_stdout && !print_findings(simulation)))
        return EXIT_FAILED;
    return finish_printing();
}

static int run(struct arguments *arguments)
{
    struct simulation simulation = {
        .arguments = arguments, .seed = 1, .rows = json_array(), .timeline = json_array()};
    struct output svg = {0};
    const struct scenario *scenario = choose_scenario(arguments);
    int status = EXIT_USAGE;
    if (scenario && flag_number(arguments, "seed", 0, UINT32_MAX, &simulation.seed) &&
        output_open(&svg, flag_value(arguments, "svg"), OUTPUT_REPLACE) &&
        scenario->run(&simulation))
        status = present(&simulation, &svg);
    output_close(&svg);
    json_decref(simulation.rows);
    json_decref(simulation.timeline);
    return status;
}

static const struct flag flags[] = {
    {"clients", 0, "N", .help = "How many clients take part: 1000, or 50 in lab."},
    {"runs", 0, "N", .help = "How many runs to take the median of: 30 in lab, and 3 in limits."},
    {"limiter", 0, "TEXT", .help = "In limits, only the limiters whose name holds this."},
    {"seed", 0, "N", .help = "The same seed gives the same output.", .initial = "1"},
    {"json", 0, NULL, .help = "Print JSON Lines instead of a table."},
    {"svg", 0, "FILE", .help = "Also draw a chart. With -, print the chart alone."},
    {0},
};

const struct command simulate_command = {
    .name = "simulate",
    .operands = "delays|herd|lab|limits",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Show what a policy does before it ships.",
    .description =
        "Runs real clients with the given options against a simulated server, on a fake clock. "
        "Nothing is sent.\n"
        "delays: the wait before each attempt, for each jitter. Unless they are set, calls make "
        "8 attempts and have no deadline.\n"
        "herd: the load on a server that fails for 2 s, from clients that retry naively, from "
        "clients with these options, and from the same clients in one group.\n"
        "lab: the attempts and 100 ms slots that clients need when only one can win each slot. "
        "Unless they are set, the backoff is from 1 to 32 slots, and there is no budget, attempt "
        "limit or deadline.\n"
        "limits: the rows lost, extra requests and time of a batch under many kinds of rate limit "
        "that it is not told about.",
    .words = "delays herd lab limits",
    .flags = flags,
    .shares = SHARES_OPTIONS,
    .run = run,
};
