/* Each line of the input is NAME=VALUE. No client is made, so no value is ever acted on. */
#include "fuzz/fuzz.h"
#include "options/settings.h"

#include <stdlib.h>
#include <string.h>

/* For the caller to free(). */
static char *value_of(const steady_options *options, const char *name)
{
    const size_t size = steady_options_get(options, name, NULL, 0) + 1;
    char *text = malloc(size);
    require(text && steady_options_get(options, name, text, size) == strlen(text));
    return text;
}

static void require_value(const steady_options *options, const char *name, const char *expected)
{
    char *found = value_of(options, name);
    require(strcmp(found, expected) == 0);
    free(found);
}

static void check_setting(steady_options *options, const char *name, const char *value)
{
    char *before = value_of(options, name);
    if (steady_options_set(options, name, value)) {
        char *shown = value_of(options, name);
        steady_options *copy = steady_options_copy(options);
        require(steady_options_is_set(copy, name));
        require_value(copy, name, shown);
        require(steady_options_set(copy, name, shown));
        require_value(copy, name, shown);
        steady_options_free(copy);
        free(shown);
    } else {
        require(steady_options_error(options) && sy_is_printable(steady_options_error(options)));
        require_value(options, name, before);
    }
    free(before);
}

/* A second way to match an endpoint: segment by segment. It cuts up its arguments. */
static bool has_same_segments(char *pattern, char *path)
{
    while (pattern && path) {
        const char *wanted = strsep(&pattern, "/");
        const char *found = strsep(&path, "/");
        if (strcmp(wanted, "*") == 0)
            return true;
        if (*wanted == '{' ? !*found : strcmp(wanted, found) != 0)
            return false;
    }
    return !pattern && !path;
}

/* A false match would repeat a write that the server does not dedupe. */
static void check_endpoints(char *list, const char *target)
{
    const bool matches = sy_endpoints_match(list, "POST", target);
    bool is_listed = false;
    char *rest = NULL;
    for (const char *method = strtok_r(list, ", \t", &rest); method;
         method = strtok_r(NULL, ", \t", &rest)) {
        char *pattern = strtok_r(NULL, ", \t", &rest);
        char *path = strndup(target, strcspn(target, "?"));
        require(pattern && *pattern == '/');
        is_listed = is_listed || (strcmp(method, "POST") == 0 && has_same_segments(pattern, path));
        free(path);
    }
    require(matches == is_listed);
}

void fuzz_options(struct input input)
{
    steady_options *options = steady_options_new();
    while (*input.text) {
        char *line = fuzz_take_line(&input.text);
        if (*line == '/') {
            char *list = value_of(options, "dedupe-endpoints");
            check_endpoints(list, line);
            free(list);
        } else {
            char *value = line;
            const char *name = strsep(&value, "=");
            check_setting(options, name, value);
        }
        free(line);
    }
    steady_options_free(options);
}
