/* Charts, drawn as SVG. */
#ifndef COMMAND_SIMULATE_CHART_H
#define COMMAND_SIMULATE_CHART_H

#include <stddef.h>
#include <stdio.h>

enum {
    MOST_SERIES = 4,
    MOST_POINTS = 200
};

enum chart_kind {
    CHART_LINES,  /* a point's x is its index times x_step */
    CHART_BARS,   /* a group of bars for each category */
    CHART_RANGES, /* as bars, but from low to high, with a mark at the value */
};

/* Values are not negative. */
struct series {
    const char *name;
    double values[MOST_POINTS];
    double lows[MOST_POINTS];
    double highs[MOST_POINTS];
};

/* Text is written as it is, so it must be the program's own and free of markup. */
struct chart {
    enum chart_kind kind;
    char title[128];
    const char *x_label;
    const char *y_label;
    struct series series[MOST_SERIES];
    size_t series_count;
    size_t point_count;

    const char *categories[MOST_POINTS]; /* NULL for a number: first_category plus the index */
    size_t first_category;

    /* For lines. */
    double x_step;
    const char *span_label; /* a shaded stretch of x */
    double span_from;
    double span_to;
    const char *level_label; /* a dashed level of y */
    double level;
};

/* The caller checks the stream for errors. */
void chart_draw(const struct chart *chart, FILE *out);

#endif
