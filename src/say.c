#include "say.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_SIZE = 4096
};

static const char erase_line[] = "\r\033[K";
static bool is_passing_line_shown;
static FILE *diverted;
static const char *current_place;

void say_into(FILE *stream)
{
    diverted = stream;
}

const char *complain_at(const char *place)
{
    const char *earlier = current_place;
    current_place = place;
    return earlier;
}

/* One write for the line, so that processes that share a log do not interleave. */
__attribute__((format(printf, 2, 0))) static void write_line(const char *prefix, const char *format,
                                                             va_list values, const char *cause,
                                                             bool is_passing)
{
    char line[LINE_SIZE];
    const int used = current_place ? snprintf(line, sizeof line, "%.1000s: ", current_place) : 0;
    if (used < 0 || vsnprintf(line + used, sizeof line - (size_t)used, format, values) < 0)
        return;
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = *at == '\t' ? ' ' : '?';
    (void)fprintf(diverted ? diverted : stderr, "%s%s%s%s%s%s",
                  is_passing_line_shown ? erase_line : "", prefix, line, cause ? ": " : "",
                  cause ? cause : "", is_passing ? "" : "\n");
    is_passing_line_shown = is_passing;
}

void say(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_line("", format, values, NULL, false);
    va_end(values);
}

bool complain(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_line("steady: ", format, values, NULL, false);
    va_end(values);
    return false;
}

bool complain_errno(const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list values;
    va_start(values, format);
    write_line("steady: ", format, values, cause, false);
    va_end(values);
    return false;
}

bool complain_no_memory(void)
{
    return complain("out of memory");
}

bool complain_of(steady_error *error)
{
    complain("%s", steady_error_message(error));
    steady_error_free(error);
    return false;
}

void say_in_passing(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_line("", format, values, NULL, true);
    va_end(values);
}

void say_no_more(void)
{
    if (is_passing_line_shown)
        (void)fputs(erase_line, diverted ? diverted : stderr);
    is_passing_line_shown = false;
}
