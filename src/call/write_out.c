#include "write_out.h"

#include "../input.h"
#include "../say.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_SIZE = 256
};

enum item {
    ITEM_CHARACTER,
    ITEM_VARIABLE,
    ITEM_HEADER
};

/* Moves past the format's next item, and gives its character or name. */
static enum item next_item(const char **format, char text[NAME_SIZE])
{
    static const char letters[] = "nrt";
    const char *at = *format;
    const bool is_header = strncmp(at, "%header{", 8) == 0;
    const char *end = is_header || strncmp(at, "%{", 2) == 0 ? strchr(at, '}') : NULL;
    if (end) {
        const char *name = strchr(at, '{') + 1;
        (void)snprintf(text, NAME_SIZE, "%.*s", (int)(end - name), name);
        *format = end + 1;
        return is_header ? ITEM_HEADER : ITEM_VARIABLE;
    }
    const char *letter = at[0] == '\\' && at[1] ? strchr(letters, at[1]) : NULL;
    const bool keeps_both = !letter && at[0] == '\\' && at[1] == '\\';
    (void)snprintf(text, NAME_SIZE, "%.*s", keeps_both ? 2 : 1,
                   letter ? &"\n\r\t"[letter - letters] : at);
    *format += letter || keeps_both || strncmp(at, "%%", 2) == 0 ? 2 : 1;
    return ITEM_CHARACTER;
}

static bool is_known(const char *name)
{
    return is_listed("json header_json onerror stderr stdout", name, strlen(name)) ||
           variable_exists(name);
}

/* As in curl, a file's line breaks are not part of the format. */
static const char *read_format(struct arguments *arguments, const char *path)
{
    char *text = read_text(path);
    if (!text)
        return NULL;
    char *out = text;
    for (const char *in = text; *in; in++)
        if (*in != '\r' && *in != '\n')
            *out++ = *in;
    *out = '\0';
    const char *format = keep_text(arguments, text, "", "");
    free(text);
    return format;
}

bool write_out_prepare(struct arguments *arguments, const char **format)
{
    *format = flag_value(arguments, "write-out");
    if (*format && **format == '@' && !(*format = read_format(arguments, *format + 1)))
        return false;
    for (const char *rest = *format; rest && *rest;) {
        char name[NAME_SIZE];
        if (strncmp(rest, "%output{", 8) == 0 || strncmp(rest, "%time{", 6) == 0)
            return complain("-w has no %.*s}; use the shell's > or date",
                            (int)strcspn(rest, "{") + 1, rest);
        if (next_item(&rest, name) == ITEM_VARIABLE && !is_known(name))
            return complain("-w has no variable %%{%s}; -w '%%{json}' shows those that it has",
                            name);
    }
    return true;
}

static bool print_json(FILE *stream, const json_t *value)
{
    char *text = value ? steady_json_dump(value, NULL) : NULL;
    const bool is_printed = text && fputs(text, stream) >= 0;
    free(text);
    return is_printed;
}

static bool print_variable(FILE *stream, const char *name, const json_t *variables,
                           const steady_result *result)
{
    if (strcmp(name, "json") == 0)
        return print_json(stream, variables);
    if (strcmp(name, "header_json") == 0) {
        json_t *headers = headers_as_json(steady_result_headers(result));
        const bool is_printed = print_json(stream, headers);
        json_decref(headers);
        return is_printed;
    }
    const json_t *value = json_object_get(variables, name);
    if (json_is_integer(value))
        return fprintf(stream, "%0*" JSON_INTEGER_FORMAT, strstr(name, "_code") ? 3 : 1,
                       json_integer_value(value)) >= 0;
    if (json_is_real(value))
        return fprintf(stream, "%.6f", json_real_value(value)) >= 0;
    return !json_is_string(value) || fputs(json_string_value(value), stream) >= 0;
}

bool write_out(const char *format, const steady_result *result, const struct transfer *transfer)
{
    json_t *variables = variables_of(result, transfer);
    if (!variables)
        return complain_no_memory();
    FILE *stream = stdout;
    bool is_good = true;
    while (is_good && *format) {
        char text[NAME_SIZE];
        const enum item item = next_item(&format, text);
        if (item != ITEM_VARIABLE) {
            const char *value = item == ITEM_HEADER ? steady_result_header(result, text) : text;
            is_good = !value || fputs(value, stream) >= 0;
        } else if (strcmp(text, "onerror") == 0) {
            format = transfer->exit_status == 0 ? "" : format;
        } else if (strcmp(text, "stderr") == 0 || strcmp(text, "stdout") == 0) {
            is_good = fflush(stream) == 0;
            stream = strcmp(text, "stderr") == 0 ? stderr : stdout;
        } else {
            is_good = print_variable(stream, text, variables, result);
        }
    }
    json_decref(variables);
    return (is_good && fflush(stream) == 0) || complain_errno("cannot print the text of -w");
}
