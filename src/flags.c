#include "flags.h"

#include "advice.h"
#include "say.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPERAND = 1,      /* getopt's code for an argument that is no flag */
    FIRST_CODE = 256, /* a long flag's code is this plus its index */
    FIRST_NEGATED_CODE = FIRST_CODE + MAX_FLAGS
};

/* A command's flags in the form that getopt_long takes. */
struct parser {
    struct flag_list flag_list;
    struct option words[2 * MAX_FLAGS + 1];
    char negations[MAX_FLAGS][FLAG_NAME_SIZE];
    char letters[2 * MAX_FLAGS + 3];
};

bool flag_is_negatable(const struct flag *flag)
{
    return !flag->value && !flag->preset && strncmp(flag->name, "no-", 3) != 0;
}

static void parser_init(struct parser *parser, const struct command *command)
{
    list_flags(&parser->flag_list, command);
    struct option *word = parser->words;
    char *letter = stpcpy(parser->letters, "-:");
    for (int i = 0; (size_t)i < parser->flag_list.count; i++) {
        const struct flag *flag = &parser->flag_list.flags[i];
        const int of_switch = flag->option && !flag->preset ? optional_argument : no_argument;
        *word++ = (struct option){flag->name, flag->value ? required_argument : of_switch, NULL,
                                  FIRST_CODE + i};
        if (flag_is_negatable(flag)) {
            (void)snprintf(parser->negations[i], FLAG_NAME_SIZE, "no-%s", flag->name);
            *word++ =
                (struct option){parser->negations[i], no_argument, NULL, FIRST_NEGATED_CODE + i};
        }
        if (flag->letter)
            *letter++ = flag->letter;
        if (flag->letter && flag->value)
            *letter++ = ':';
    }
    *word = (struct option){0};
    *letter = '\0';
}

static const struct flag *flag_of(const struct flag_list *flag_list, int code)
{
    if (code >= FIRST_CODE)
        return &flag_list->flags[(code - FIRST_CODE) % MAX_FLAGS];
    for (size_t i = 0; code && i < flag_list->count; i++)
        if (flag_list->flags[i].letter == code)
            return &flag_list->flags[i];
    return NULL;
}

/* getopt takes abbreviations, but "--server" must not come to mean "--server-dedupes". */
static bool is_spelt_out(const struct parser *parser, const char *argument)
{
    const size_t length = strcspn(argument + 2, "=");
    for (const struct option *word = parser->words; word->name; word++)
        if (strlen(word->name) == length && memcmp(word->name, argument + 2, length) == 0)
            return true;
    return false;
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

static bool is_secret_option(const char *name)
{
    for (size_t i = 0; i < steady_option_count(); i++)
        if (strcmp(steady_option_describe(i, STEADY_OPTION_NAME), name) == 0)
            return steady_option_is_secret(i);
    return false;
}

static bool apply_flag(struct arguments *arguments, const struct flag *flag, char *value,
                       bool is_negated)
{
    if (flag->apply)
        return flag->apply(arguments, flag, value);
    const char *text = value ? value : flag->preset;
    if (!text)
        text = is_negated ? "false" : "true";
    if (!flag->option) {
        arguments->given[arguments->given_count++] = (struct given_flag){flag->name, text};
        return true;
    }
    const bool is_set = set_option(arguments, flag->option, text);
    if (value && is_secret_option(flag->option))
        hide_argument(value);
    return is_set;
}

static bool is_flag(const struct parser *parser, const char *text)
{
    if (text[0] != '-' || !text[1])
        return false;
    return text[1] == '-' ? is_spelt_out(parser, text)
                          : !text[2] && flag_of(&parser->flag_list, text[1]);
}

/* argument is the one in which getopt found this code. */
static bool handle_code(struct arguments *arguments, const struct parser *parser, int code,
                        const char *argument)
{
    if (code == OPERAND) {
        arguments->operands[arguments->operand_count++] = argument;
        return true;
    }
    if (argument[1] == '-' && !is_spelt_out(parser, argument))
        return refuse_flag(argument, strcspn(argument, "=: "));
    const bool is_misused = code == '?' || code == ':';
    const struct flag *flag = flag_of(&parser->flag_list, is_misused ? optopt : code);
    if (!flag)
        return refuse_flag((const char[]){'-', (char)optopt, '\0'}, 2);
    if (is_misused)
        return complain("--%s takes %s", flag->name, flag->value ? flag->value : "no value");
    /* With "--idempotency-key $UNSET -s", every order would go out under the key "-s". */
    if (optarg && argument[1] == '-' && !strchr(argument, '=') && is_flag(parser, optarg))
        return complain("--%s takes %s, but a flag follows it", flag->name, flag->value);
    return apply_flag(arguments, flag, optarg, code >= FIRST_NEGATED_CODE);
}

bool arguments_parse(struct arguments *arguments, const struct command *command, int argc,
                     char **argv)
{
    /* Every character could be a flag, as in -siv. */
    size_t characters = 1;
    for (int i = 1; i < argc; i++)
        characters += argv[i][0] == '-' ? strlen(argv[i]) : 0;
    *arguments = (struct arguments){
        .options = steady_options_new(),
        .given = calloc(characters, sizeof *arguments->given),
        .operands = calloc((size_t)argc, sizeof *arguments->operands),
    };
    steady_options_set(arguments->options, "user-agent", "steady/" STEADY_VERSION);
    if (steady_options_error(arguments->options) || !arguments->given || !arguments->operands)
        return complain_no_memory();

    struct parser parser;
    parser_init(&parser, command);
    for (;;) {
        const char *argument = argv[optind];
        const int code = getopt_long(argc, argv, parser.letters, parser.words, NULL);
        if (code == -1)
            break;
        if (!handle_code(arguments, &parser, code, argument))
            return false;
    }
    while (optind < argc)
        arguments->operands[arguments->operand_count++] = argv[optind++];
    return true;
}

void arguments_free(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->header_count; i++)
        free(arguments->headers[i].name);
    free(arguments->headers);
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
