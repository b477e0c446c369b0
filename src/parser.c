/* Turns the words of a command line, and of the files that -K names, into arguments. */
#include "config.h"
#include "curl_options.h"
#include "input.h"
#include "refusals.h"
#include "say.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPERAND = 1,      /* getopt's code for an argument that is no flag */
    FIRST_CODE = 256, /* a long flag's code is this plus its index */
    FIRST_NEGATED_CODE = FIRST_CODE + MAX_FLAGS,
    MAX_CONFIG_DEPTH = 5
};

/* A command's flags in the form that getopt_long takes. */
struct parser {
    struct flag_list flag_list;
    struct option words[2 * MAX_FLAGS + 1];
    char negations[MAX_FLAGS][FLAG_NAME_SIZE];
    char letters[2 * MAX_FLAGS + 3];
    const char *config; /* a file that -K has just named */
    int config_depth;
};

static void parser_init(struct parser *parser, const struct command *command)
{
    parser->config = NULL;
    parser->config_depth = 0;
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
    if (!flag->option)
        return set_flag(arguments, flag->name, text);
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
static bool handle_code(struct arguments *arguments, struct parser *parser, int code,
                        const char *argument)
{
    if (code == OPERAND) {
        if (parser->config_depth > 0)
            return complain("a value follows a flag that takes none");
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
    if (flag->letter == 'K') {
        parser->config = optarg;
        return true;
    }
    return apply_flag(arguments, flag, optarg, code >= FIRST_NEGATED_CODE);
}

static int parse_words(struct arguments *arguments, struct parser *parser, int count, char **words);

/* NOLINTNEXTLINE(misc-no-recursion): MAX_CONFIG_DEPTH bounds it */
static bool parse_config_line(struct arguments *arguments, struct parser *parser, char *line)
{
    struct config_line parts;
    if (!config_split(line, &parts))
        return false;
    if (!parts.name)
        return true;
    const bool is_long = parts.name[0] != '-' || parts.name[1] == '-';
    char *words[4] = {line, keep_text(arguments, parts.name[0] == '-' ? "" : "--", "", parts.name)};
    if (words[1] && parts.value)
        words[is_long ? 1 : 2] = is_long ? keep_text(arguments, words[1], "=", parts.value)
                                         : keep_text(arguments, "", "", parts.value);
    const int count = parts.value && !is_long ? 3 : 2;
    return words[count - 1] && parse_words(arguments, parser, count, words) == count;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_CONFIG_DEPTH bounds it */
static bool parse_config(struct arguments *arguments, struct parser *parser)
{
    const char *path = parser->config;
    parser->config = NULL;
    if (parser->config_depth == MAX_CONFIG_DEPTH)
        return complain("files of flags nest deeper than %d", MAX_CONFIG_DEPTH);
    char *text = read_text(path);
    bool is_good = text != NULL;
    parser->config_depth++;
    char *rest = text;
    for (size_t number = 1; is_good && rest; number++) {
        char place[PATH_MAX];
        (void)snprintf(place, sizeof place, "%s, line %zu", input_name(path), number);
        const char *outer = complain_at(place);
        is_good = parse_config_line(arguments, parser, next_line(&rest));
        complain_at(outer);
    }
    parser->config_depth--;
    free(text);
    return is_good;
}

/* Reads from the second word on. Returns where the flags end, or -1 after a complaint. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_CONFIG_DEPTH bounds it */
static int parse_words(struct arguments *arguments, struct parser *parser, int count, char **words)
{
    int skipped = 0;
    optind = 0; /* which makes getopt start afresh */
    for (;;) {
        const char *word = words[skipped + (optind ? optind : 1)];
        const int code =
            getopt_long(count - skipped, words + skipped, parser->letters, parser->words, NULL);
        if (code == -1)
            return skipped + optind;
        if (!handle_code(arguments, parser, code, word))
            return -1;
        if (parser->config) {
            skipped += optind - 1;
            if (!parse_config(arguments, parser))
                return -1;
            optind = 0;
        }
    }
}

bool arguments_parse(struct arguments *arguments, const struct command *command, int argc,
                     char **argv)
{
    *arguments = (struct arguments){
        .options = steady_options_new(),
        .operands = calloc((size_t)argc, sizeof *arguments->operands),
    };
    steady_options_set(arguments->options, "user-agent", "steady/" STEADY_VERSION);
    if (steady_options_error(arguments->options) || !arguments->operands)
        return complain_no_memory();

    struct parser parser;
    parser_init(&parser, command);
    const int end = parse_words(arguments, &parser, argc, argv);
    if (end < 0)
        return false;
    for (int i = end; i < argc; i++)
        arguments->operands[arguments->operand_count++] = argv[i];
    return flag_is_on(arguments, "help") || imply_curl_options(arguments, command);
}
