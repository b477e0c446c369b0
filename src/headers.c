#include "headers.h"

#include "input.h"
#include "say.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_HEADERS = 1000
};

static const char blanks[] = " \t";

/* The name and the value share one allocation. */
static bool add(struct arguments *arguments, const char *name, size_t name_length,
                const char *value)
{
    if (arguments->header_count == MAX_HEADERS)
        return complain("there are more than %d headers", MAX_HEADERS);
    struct header *headers =
        reallocarray(arguments->headers, arguments->header_count + 1, sizeof *headers);
    if (!headers)
        return complain_no_memory();
    arguments->headers = headers;
    char *both = NULL;
    if (asprintf(&both, "%.*s:%s", (int)name_length, name, value ? value : "") < 0)
        return complain_no_memory();
    both[name_length] = '\0';
    headers[arguments->header_count++] =
        (struct header){both, value ? both + name_length + 1 : NULL};
    return true;
}

/* A bad line is not shown, since it may be a secret without its name. */
static bool add_line(struct arguments *arguments, char *line, const char *path, size_t number)
{
    if (!line[strspn(line, blanks)])
        return true;
    const size_t name_length = strcspn(line, ":;");
    const char separator = line[name_length];
    char *value = line + name_length + (separator ? 1 : 0);
    value += strspn(value, blanks);
    if (name_length == 0 || !separator || (separator == ';' && *value))
        return path
                   ? complain("%s, line %zu: a header must look like \"Name: value\"", path, number)
                   : complain("-H takes a header that looks like \"Name: value\"");
    if (!add(arguments, line, name_length, separator == ':' && !*value ? NULL : value))
        return false;
    if (steady_name_is_secret(arguments->headers[arguments->header_count - 1].name))
        hide_argument(value);
    return true;
}

bool apply_header(struct arguments *arguments, const struct flag *flag, char *value)
{
    (void)flag;
    if (*value != '@')
        return add_line(arguments, value, NULL, 0);
    char *text = read_text(value + 1);
    bool is_good = text != NULL;
    char *rest = text;
    for (size_t number = 1; is_good && rest; number++) {
        is_good = add_line(arguments, next_line(&rest), input_name(value + 1), number);
    }
    free(text);
    return is_good;
}

bool apply_header_from_environment(struct arguments *arguments, const struct flag *flag,
                                   char *value)
{
    const char *equals = strchr(value, '=');
    if (!equals)
        return complain("--%s takes %s", flag->name, flag->value);
    const char *text = read_variable(flag->name, equals + 1);
    return text && add(arguments, value, (size_t)(equals - value), text);
}

static struct header *find(const struct arguments *arguments, const char *name)
{
    for (size_t i = 0; i < arguments->header_count; i++)
        if (strcasecmp(arguments->headers[i].name, name) == 0)
            return &arguments->headers[i];
    return NULL;
}

static bool replace(struct arguments *arguments, const char *name, const char *value)
{
    if (!add(arguments, name, strlen(name), value))
        return false;
    struct header *first = find(arguments, name);
    if (first != &arguments->headers[arguments->header_count - 1]) {
        free(first->name);
        *first = arguments->headers[--arguments->header_count];
    }
    return true;
}

bool apply_referer(struct arguments *arguments, const struct flag *flag, char *value)
{
    /* In curl, ";auto" after a referer is an instruction. No referer follows our redirects. */
    (void)flag;
    char *instruction = strstr(value, ";auto");
    if (instruction)
        *instruction = '\0';
    return replace(arguments, "Referer", *value ? value : NULL);
}

bool apply_cookie(struct arguments *arguments, const struct flag *flag, char *value)
{
    if (!strchr(value, '='))
        return complain("--%s takes %s; cookie files are not read", flag->name, flag->value);
    const struct header *earlier = find(arguments, "Cookie");
    const bool follows = earlier && earlier->value;
    char *all = NULL;
    if (asprintf(&all, "%s%s%s", follows ? earlier->value : "", follows ? "; " : "", value) < 0)
        return complain_no_memory();
    hide_argument(value);
    const bool is_set = replace(arguments, "Cookie", all);
    free(all);
    return is_set;
}

void add_headers_to_request(const struct arguments *arguments, steady_request *request)
{
    for (size_t i = 0; i < arguments->header_count; i++) {
        const struct header *header = &arguments->headers[i];
        if (header->value && find(arguments, header->name) != header)
            steady_request_add_header(request, header->name, header->value);
        else
            steady_request_set_header(request, header->name, header->value);
    }
}

bool add_headers_to_options(const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->header_count; i++) {
        const struct header *header = &arguments->headers[i];
        if (!steady_options_set_header(arguments->options, header->name, header->value))
            return complain("%s", steady_options_error(arguments->options));
        if (find(arguments, header->name) != header)
            return complain("the header %s is given twice; join its values", header->name);
    }
    return true;
}
