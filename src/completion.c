/* steady completion: a script for bash, made from the same tables as the parser. */
#include "command.h"
#include "output.h"

#include <stdio.h>
#include <string.h>

static const char opening[] =
    "# Completion for steady. Made by \"steady completion\".\n"
    "_steady() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command='' flags='' words='' files=''\n"
    "    ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}\n"
    "    if [[ $word == = ]]; then\n"
    "        word=''\n"
    "    elif [[ $previous == = ]]; then\n"
    "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    case $command in\n";

static const char closing[] = "    esac\n"
                              "    [[ $word == -* ]] && words=$flags files=''\n"
                              "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                              "    if [[ $files && ${#COMPREPLY[@]} == 0 ]]; then\n"
                              "        compopt -o default 2>/dev/null\n"
                              "    fi\n"
                              "    return 0\n"
                              "}\n"
                              "complete -F _steady steady\n";

/* In "DURATION|auto|none", the words in lower case are choices. */
static void print_choices(const char *value)
{
    while (*value) {
        const size_t length = strcspn(value, "|");
        if (strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789.-") == length)
            printf(" %.*s", (int)length, value);
        value += length + (value[length] ? 1 : 0);
    }
}

static void print_value_case(const struct flag *flag)
{
    printf("        --%s", flag->name);
    if (flag->letter)
        printf(" | -%c", flag->letter);
    printf(") words='");
    print_choices(flag->value);
    printf("'%s ;;\n",
           strstr(flag->value, "FILE") || strstr(flag->value, "PATH") ? " files=1" : "");
}

static void print_operand_case(const struct command *command)
{
    if (command->name) {
        printf("        *) words='%s' files=1 ;;\n", command->words ? command->words : "");
        return;
    }
    printf("        *) ((COMP_CWORD == 1)) && words='");
    for (size_t i = 1; commands[i]; i++)
        printf(" %s", commands[i]->name);
    puts("' ;;");
}

static void print_command_case(const struct command *command)
{
    struct flag_list flag_list;
    list_flags(&flag_list, command);
    printf("    %s)\n        flags='", command->name ? command->name : "*");
    for (size_t i = 0; i < flag_list.count; i++) {
        const struct flag *flag = &flag_list.flags[i];
        printf(" --%s", flag->name);
        if (flag->initial && flag_is_negatable(flag))
            printf(" --no-%s", flag->name);
    }
    puts("'\n        case $previous in");
    for (size_t i = 0; i < flag_list.count; i++)
        if (flag_list.flags[i].value)
            print_value_case(&flag_list.flags[i]);
    print_operand_case(command);
    puts("        esac\n        ;;");
}

static int run(struct arguments *arguments)
{
    (void)arguments;
    printf("%s", opening);
    for (size_t i = 1; commands[i]; i++)
        print_command_case(commands[i]);
    print_command_case(&call_command);
    printf("%s", closing);
    return finish_printing();
}

const struct command completion_command = {
    .name = "completion",
    .operands = "",
    .summary = "Print the completion script for bash.",
    .run = run,
};
