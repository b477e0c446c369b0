#include "help.h"

#include "output.h"

#include <stdio.h>
#include <string.h>

enum {
    WIDTH = 80,
    HELP_COLUMN = 30
};

void format_flag(const struct flag *flag, char text[FLAG_TEXT_SIZE])
{
    const char short_form[] = {'-', flag->letter, ',', ' ', '\0'};
    (void)snprintf(text, FLAG_TEXT_SIZE, "%s--%s%s%s%s", flag->letter ? short_form : "",
                   flag->initial && flag_is_negatable(flag) ? "[no-]" : "", flag->name,
                   flag->value ? " " : "", flag->value ? flag->value : "");
}

void explain_flag(const struct flag *flag, char text[FLAG_TEXT_SIZE])
{
    const char *initial = flag->initial;
    if (initial && !flag->value)
        initial = strcmp(initial, "true") == 0 ? "on" : NULL;
    if (initial && strcmp(initial, "none") != 0)
        (void)snprintf(text, FLAG_TEXT_SIZE, "%s Default: %s.", flag->help, initial);
    else
        (void)snprintf(text, FLAG_TEXT_SIZE, "%s", flag->help);
}

void format_usage(const struct command *command, char text[FLAG_TEXT_SIZE])
{
    const bool has_flags = command->flags || command->shares != SHARES_HELP;
    (void)snprintf(text, FLAG_TEXT_SIZE, "steady%s%s%s%s%s", command->name ? " " : "",
                   command->name ? command->name : "", has_flags ? " [flags]" : "",
                   *command->operands ? " " : "", command->operands);
}

/* Prints up to the end of the text's line, starting at the indent, and returns what follows. */
static const char *print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text && *text != '\n'; text += strspn(text, " ")) {
        const int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length >= WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
    return *text ? text + 1 : text;
}

static void print_entry(const char *term, const char *text)
{
    int column = printf("  ");
    for (int length = 0; *term; term += length) {
        length = (int)strcspn(term, "|");
        length += term[length] == '|';
        if (column + length > WIDTH)
            column = printf("\n%*s", HELP_COLUMN / 2, "") - 1;
        column += printf("%.*s", length, term);
    }
    if (column + 2 > HELP_COLUMN)
        printf("\n%*s", HELP_COLUMN, "");
    else
        printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(text, HELP_COLUMN);
}

static void print_description(const char *text)
{
    for (bool was_verbatim = false; text && *text;) {
        const bool is_verbatim = *text == ' ';
        if (!is_verbatim || !was_verbatim)
            putchar('\n');
        if (is_verbatim) {
            const size_t length = strcspn(text, "\n");
            printf("%.*s\n", (int)length, text);
            text += length + (text[length] ? 1 : 0);
        } else {
            text = print_wrapped(text, 0);
        }
        was_verbatim = is_verbatim;
    }
}

int print_help(const struct command *command)
{
    char term[FLAG_TEXT_SIZE];
    char text[FLAG_TEXT_SIZE];
    format_usage(command, term);
    printf("Usage: %s\n\n", term);
    print_wrapped(command->summary, 0);
    print_description(command->description);
    if (!command->name) {
        printf("\nSubcommands, each with its own --help:\n");
        for (size_t i = 1; commands[i]; i++)
            print_entry(commands[i]->name, commands[i]->summary);
    }
    struct flag_list flag_list;
    list_flags(&flag_list, command);
    for (size_t i = 0; i < flag_list.count; i++) {
        const struct flag *flag = &flag_list.flags[i];
        if (flag->topic || i == 0)
            printf("\n%s:\n", flag->topic ? flag->topic : "Flags");
        format_flag(flag, term);
        explain_flag(flag, text);
        print_entry(term, text);
    }
    return finish_printing();
}

int print_version(void)
{
    printf("steady %s\n%s\n", steady_version(), steady_transport_version());
    return finish_printing();
}
