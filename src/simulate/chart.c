#include "chart.h"

#include <math.h>

#define WIDTH 800.0
#define HEIGHT 420.0
#define LEFT 76.0
#define RIGHT (WIDTH - 24)
#define TOP 84.0
#define BOTTOM (HEIGHT - 56)
#define MOST_TICKS 8

#define emit(plot, ...) ((void)fprintf((plot)->out, __VA_ARGS__))

/* Told apart also without colour vision. */
static const char *const colours[MOST_SERIES] = {"#d55e00", "#0072b2", "#009e73", "#cc79a7"};

struct plot {
    const struct chart *chart;
    FILE *out;
    double x_end;
    double y_end;
};

static double x_at(const struct plot *plot, double x)
{
    return LEFT + (RIGHT - LEFT) * x / plot->x_end;
}

static double y_at(const struct plot *plot, double y)
{
    return BOTTOM - (BOTTOM - TOP) * y / plot->y_end;
}

/* The smallest of 1, 2, 5, 10, 20 and so on that covers the range in few enough ticks. */
static double tick_step(double range)
{
    const double least = fmax(range / MOST_TICKS, 1);
    const double power = pow(10, floor(log10(least)));
    if (least > 2 * power)
        return least > 5 * power ? 10 * power : 5 * power;
    return least > power ? 2 * power : power;
}

static double highest(const struct chart *chart)
{
    double most = fmax(chart->level, 1);
    for (size_t s = 0; s < chart->series_count; s++)
        for (size_t i = 0; i < chart->point_count; i++)
            most = fmax(most, fmax(chart->series[s].values[i], chart->series[s].highs[i]));
    return most;
}

static void draw_text(const struct plot *plot, double x, double y, const char *style,
                      const char *text)
{
    emit(plot, "<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, style, text);
}

static void draw_number(const struct plot *plot, double x, double y, const char *style,
                        double number)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%.7g", number);
    draw_text(plot, x, y, style, text);
}

static void draw_box(const struct plot *plot, double x, double y, double width, double height,
                     const char *colour, double opacity)
{
    emit(plot, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s' opacity='%g'/>\n", x,
         y, width, height, colour, opacity);
}

static void draw_level(const struct plot *plot, double y, const char *style)
{
    emit(plot, "<path d='M%g %.1fH%g' %s/>\n", LEFT, y_at(plot, y), RIGHT, style);
}

static void draw_frame(const struct plot *plot, double y_step)
{
    const struct chart *chart = plot->chart;
    draw_box(plot, 0, 0, WIDTH, HEIGHT, "#fff", 1);
    draw_text(plot, LEFT, 30, "text-anchor='start' font-size='17' font-weight='bold'",
              chart->title);
    for (size_t s = 0; s < chart->series_count; s++) {
        const double x = LEFT + (RIGHT - LEFT) * (double)s / fmax((double)chart->series_count, 3);
        draw_box(plot, x, 48, 14, 14, colours[s], 1);
        draw_text(plot, x + 20, 60, "text-anchor='start'", chart->series[s].name);
    }
    for (int i = 0; i * y_step <= plot->y_end; i++) {
        draw_level(plot, i * y_step, i > 0 ? "stroke='#e4e4e4'" : "stroke='#555'");
        draw_number(plot, LEFT - 8, y_at(plot, i * y_step) + 4, "text-anchor='end'", i * y_step);
    }
    draw_text(plot, (LEFT + RIGHT) / 2, HEIGHT - 14, "", chart->x_label);
    draw_text(plot, -(TOP + BOTTOM) / 2, 18, "transform='rotate(-90)'", chart->y_label);
}

static void draw_lines(const struct plot *plot)
{
    const struct chart *chart = plot->chart;
    const double step = tick_step(plot->x_end);
    for (int i = 0; i * step <= plot->x_end; i++)
        draw_number(plot, x_at(plot, i * step), BOTTOM + 20, "", i * step);

    const double from = x_at(plot, chart->span_from);
    const double to = x_at(plot, chart->span_to);
    draw_box(plot, from, TOP, to - from, BOTTOM - TOP, "#000", 0.06);
    draw_text(plot, from + 8, TOP + 18, "text-anchor='start'", chart->span_label);
    draw_level(plot, chart->level, "stroke='#555' stroke-dasharray='5 4'");
    draw_text(plot, LEFT + 6, y_at(plot, chart->level) - 6, "text-anchor='start'",
              chart->level_label);

    for (size_t s = 0; s < chart->series_count; s++) {
        emit(
            plot,
            "<polyline fill='none' stroke='%s' stroke-width='2.5' stroke-linejoin='round' points='",
            colours[s]);
        for (size_t i = 0; i < chart->point_count; i++)
            emit(plot, "%.1f,%.1f ", x_at(plot, ((double)i + 0.5) * chart->x_step),
                 y_at(plot, chart->series[s].values[i]));
        emit(plot, "'/>\n");
    }
}

static void draw_bar(const struct plot *plot, size_t s, size_t i)
{
    const struct chart *chart = plot->chart;
    const struct series *series = &chart->series[s];
    const double share = 0.8 / (double)chart->series_count;
    const double x = x_at(plot, (double)i + 0.1 + share * (double)s);
    const double width = 0.9 * (x_at(plot, share) - LEFT);
    const double y = y_at(plot, series->values[i]);
    if (chart->kind == CHART_BARS) {
        draw_box(plot, x, y, width, BOTTOM - y, colours[s], 1);
        draw_number(plot, x + width / 2, y - 5, "", series->values[i]);
    } else if (series->highs[i] > 0) {
        const double top = y_at(plot, series->highs[i]);
        draw_box(plot, x, top, width, y_at(plot, series->lows[i]) - top, colours[s], 0.35);
        draw_box(plot, x, y - 2, width, 4, colours[s], 1);
    }
}

static void draw_groups(const struct plot *plot)
{
    const struct chart *chart = plot->chart;
    const size_t labelled_every = (size_t)tick_step(plot->x_end / 3);
    for (size_t i = 0; i < chart->point_count; i++) {
        const double x = x_at(plot, (double)i + 0.5);
        if (chart->categories[i])
            draw_text(plot, x, BOTTOM + 20, "", chart->categories[i]);
        else if ((chart->first_category + i) % labelled_every == 0)
            draw_number(plot, x, BOTTOM + 20, "", (double)(chart->first_category + i));
        for (size_t s = 0; s < chart->series_count; s++)
            draw_bar(plot, s, i);
    }
}

void chart_draw(const struct chart *chart, FILE *out)
{
    const double most = 1.05 * highest(chart);
    const double y_step = tick_step(most);
    const struct plot plot = {
        .chart = chart,
        .out = out,
        .x_end = (double)chart->point_count * (chart->kind == CHART_LINES ? chart->x_step : 1),
        .y_end = ceil(most / y_step) * y_step,
    };
    emit(&plot,
         "<svg xmlns='http://www.w3.org/2000/svg' width='%g' height='%g' viewBox='0 0 %g %g' "
         "role='img' font-family='sans-serif' font-size='13' fill='#222' text-anchor='middle'>\n"
         "<title>%s</title>\n",
         WIDTH, HEIGHT, WIDTH, HEIGHT, chart->title);
    draw_frame(&plot, y_step);
    if (chart->kind == CHART_LINES)
        draw_lines(&plot);
    else
        draw_groups(&plot);
    emit(&plot, "</svg>\n");
}
