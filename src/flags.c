#include "flags.h"

#include "say.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct kept_text {
    struct kept_text *next;
    char text[];
};

bool flag_is_negatable(const struct flag *flag)
{
    return !flag->value && !flag->preset && strncmp(flag->name, "no-", 3) != 0;
}

bool set_option(struct arguments *arguments, const char *name, const char *value)
{
    return steady_options_set(arguments->options, name, value) ||
           complain("%s", steady_options_error(arguments->options));
}

void hide_argument(char *argument)
{
    memset(argument, '*', strlen(argument));
}

bool option_is_on(const struct arguments *arguments, const char *option)
{
    char value[8] = "";
    steady_options_get(arguments->options, option, value, sizeof value);
    return strcmp(value, "true") == 0;
}

bool imply_option(struct arguments *arguments, const char *name, const char *value)
{
    return steady_options_is_set(arguments->options, name) || set_option(arguments, name, value);
}

bool set_flag(struct arguments *arguments, const char *name, const char *value)
{
    struct given_flag *given =
        reallocarray(arguments->given, arguments->given_count + 1, sizeof *given);
    if (!given)
        return complain_no_memory();
    arguments->given = given;
    given[arguments->given_count++] = (struct given_flag){name, value};
    return true;
}

char *keep_text(struct arguments *arguments, const char *first, const char *separator,
                const char *second)
{
    struct kept_text *kept =
        malloc(sizeof *kept + strlen(first) + strlen(separator) + strlen(second) + 1);
    if (!kept) {
        complain_no_memory();
        return NULL;
    }
    kept->next = arguments->kept;
    arguments->kept = kept;
    stpcpy(stpcpy(stpcpy(kept->text, first), separator), second);
    return kept->text;
}

void arguments_free(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->header_count; i++)
        free(arguments->headers[i].name);
    free(arguments->headers);
    for (struct kept_text *next = NULL; arguments->kept; arguments->kept = next) {
        next = arguments->kept->next;
        free(arguments->kept);
    }
    free(arguments->operands);
    free(arguments->given);
    steady_options_free(arguments->options);
}

const char *flag_value(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->given_count; i > 0; i--)
        if (strcmp(arguments->given[i - 1].name, name) == 0)
            return arguments->given[i - 1].value;
    return NULL;
}

size_t flag_count(const struct arguments *arguments, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < arguments->given_count; i++)
        count += strcmp(arguments->given[i].name, name) == 0 ? 1 : 0;
    return count;
}

bool flag_is_on(const struct arguments *arguments, const char *name)
{
    const char *value = flag_value(arguments, name);
    return value && strcmp(value, "true") == 0;
}

bool is_listed(const char *list, const char *word, size_t length)
{
    for (; *list; list += strspn(list, " ")) {
        const size_t fixed = strcspn(list, " *");
        if ((list[fixed] == '*' ? fixed <= length : fixed == length) &&
            strncmp(list, word, fixed) == 0)
            return true;
        list += strcspn(list, " ");
    }
    return false;
}

bool is_zero(const char *text)
{
    return strchr(text, '0') && !text[strspn(text, "0.")];
}

bool parse_number(const char *name, const char *text, int64_t min, int64_t max, int64_t *number)
{
    char *end = NULL;
    errno = 0;
    const intmax_t parsed = strtoimax(text, &end, 10);
    if (end == text || *end || errno || parsed < min || parsed > max)
        return complain("--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%.60s\"",
                        name, min, max, text);
    *number = parsed;
    return true;
}

bool flag_number(const struct arguments *arguments, const char *name, int64_t min, int64_t max,
                 int64_t *number)
{
    const char *text = flag_value(arguments, name);
    return !text || parse_number(name, text, min, max, number);
}
